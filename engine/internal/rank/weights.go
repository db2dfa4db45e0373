package rank

import (
	"math"

	"github.com/memstone/memstone/internal/record"
)

// signal is one piece of evidence that a memory answers a query.
type signal int

const (
	meaning    signal = iota // cosine above the background
	standalone               // the same again, for a memory with no conversation to lean on
	words                    // the query's terms that it holds
	identifier               // the query's identifiers that it holds

	nearWords // further terms that the turns around it hold
	reply     // how well the question that it answers matches
	session   // the best match in its session

	speaker // the query names its speaker

	period // it is from, or speaks of, a time that the query names
	dated  // the query asks when, and it names a time

	length    // a longer turn says more
	personal  // the speaker talks of themselves
	names     // it names people, places or titles
	statement // it does not end in a question
	layer     // facts, then notes, then the rest

	signalCount
)

type signals [signalCount]float64

// defaultWeights are in natural log-odds: one point makes a memory e times as
// likely to be the answer. They were fitted to the first four LoCoMo
// conversations, whole and cut into sentences, and to SciFact's training
// queries, then rounded. TestAblation measures each.
var defaultWeights = signals{
	meaning:    0.6,
	standalone: 1.2,
	words:      1.7,
	identifier: 24,

	nearWords: 1.45,
	reply:     0.4,
	session:   0.4,

	speaker: 1.6,

	period: 1.3,
	dated:  1.8,

	length:    1.2,
	personal:  0.6,
	names:     0.7,
	statement: 0.6,
	layer:     0.3,
}

// tuning is all that an ablation can vary.
type tuning struct {
	weights signals
	centre  bool // take the conversation's common ground out of the query
	forms   bool // match irregular forms of the query's words
	gists   bool // take a second look at passages
}

var defaults = tuning{weights: defaultWeights, centre: true, forms: true, gists: true}

// parts weighs a candidate's signals. No part is negative, so that decay, which
// multiplies, can only lower a score.
func (k *ranker) parts(c *candidate) Parts {
	p := Parts{BM25: float64(c.BM25), Decay: c.decay, Repeat: 1}
	if !math.IsNaN(float64(c.Cosine)) {
		p.Cosine = float64(c.Cosine)
	}
	s, w := &c.signals, &k.tuning.weights
	switch k.req.Mode {
	case Vector:
		// Decay takes its share of what lies above the background, since a
		// share of the whole cosine would swamp the differences.
		p.Vector = p.Cosine
		if p.Cosine > 0 {
			p.Decay = 1 - (1-c.decay)*min(1, s[meaning]/p.Cosine)
		}
	case Keyword:
		p.Keyword = p.BM25
	default:
		weigh := func(from, to signal) (sum float64) {
			for i := from; i <= to; i++ {
				sum += w[i] * s[i]
			}
			return sum
		}
		p.Vector = weigh(meaning, standalone)
		p.Keyword = weigh(words, identifier)
		p.Context = weigh(nearWords, session)
		p.Speaker = weigh(speaker, speaker)
		p.Time = weigh(period, dated)
		p.Prior = weigh(length, layer)
	}
	return p
}

// layerOf ranks the kinds for when relevance is close.
func layerOf(kind string) float64 {
	switch kind {
	case record.Fact:
		return 2
	case record.Note:
		return 1
	}
	return 0
}
