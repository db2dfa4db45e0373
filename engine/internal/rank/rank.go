// Package rank decides which memories answer a query, and in what order.
//
// A candidate's score is made of weighted signals (signals.go), times its decay.
// The program in fit/ writes the weights. The steps are in ranker.run.
// Everything is read through store.Reader,
// so every backend ranks alike.
package rank

import (
	"cmp"
	"slices"
	"time"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Mode says what a query is matched by.
type Mode int

// The modes. Vector and Keyword use their one signal and decay, and nothing else.
const (
	Hybrid Mode = iota
	Vector
	Keyword
)

// Request is a query, already embedded.
type Request struct {
	Text   string
	Vector []float32 // unit, or nil
	Mode   Mode
	K      int
	Filter store.Filter
	Now    time.Time                     // in the zone whose days the text speaks of
	Decay  func(kind string) decay.Curve // nil is off
	// MinRelevance drops memories whose cosine and whose share of the query's
	// term weight are both below it.
	MinRelevance float64
	// Rerank asks for the longer list that Result.Rerank then cuts to K.
	Rerank bool
	// PerDocument keeps only the best hit of each document.
	PerDocument bool
	// Why names a memory whose fate Result.Why is to tell.
	Why record.ID
	// Weights replaces Fitted, for the program that fits them.
	Weights *Values
}

// Parts are what a score was made of:
//
//	(Vector + Keyword + Context + Speaker + Time + Prior + Rerank) × Decay × Repeat
type Parts struct {
	Cosine, BM25 float64 // the raw measures

	Vector, Keyword, Context, Speaker, Time, Prior, Rerank float64
	Decay, Repeat                                          float64
}

func (p *Parts) sum() float64 {
	return p.Vector + p.Keyword + p.Context + p.Speaker + p.Time + p.Prior + p.Rerank
}

func (p *Parts) score() float64 { return p.sum() * p.Decay * p.Repeat }

// Hit is a record with its score.
type Hit struct {
	Record *record.Record
	Score  float64
	Parts  Parts
	// Folded counts the equal table rows of other documents that it stands for.
	Folded int
	// Signals holds the measures that a hybrid score was made of, and may be nil.
	Signals *Values

	ref     store.Ref
	isCopy  bool   // it repeats a better hit, numbers and all
	matched uint64 // the query's terms that it holds
	lead    string // the turn that it answers, for the reranker
}

// Result is the outcome of a Request.
type Result struct {
	Hits []Hit
	Why  string

	background float64 // the raw cosine of a memory that is not relevant
	query      *query
	k          int
	subject    record.ID // the memory that Why is about, if it was ranked
}

// DefaultDecay returns the curve of a kind when nothing else is set. The floors
// are high because a score has no true zero: a tenth of it outweighs a matching
// word.
func DefaultDecay(kind string) decay.Curve {
	const day = 24 * time.Hour
	if kind == record.Message {
		return decay.Curve{HalfLife: 30 * day, Floor: 0.96}
	}
	return decay.Curve{HalfLife: 90 * day, Floor: 0.9}
}

// The sizes of the pipeline.
const (
	spare       = 32  // candidates taken from each index beyond those wanted
	maxDepth    = 512 // to which the search widens when copies crowd it
	rerankDepth = 30  // hits that the reranker reads
)

// Rank answers req from r. It calls no model.
func Rank(r store.Reader, req Request) (*Result, error) {
	switch req.Mode {
	case Keyword:
		req.Vector = nil
	case Vector:
		res, err := nearest(r, &req)
		if err != nil {
			return nil, err
		}
		if res != nil {
			return res, nil
		}
	}
	q, err := parseQuery(r, &req)
	if err != nil {
		return nil, err
	}
	want := req.K
	if req.Rerank {
		want = max(want, rerankDepth)
	}
	for depth := req.K + spare; ; depth *= 4 {
		k := ranker{Reader: r, req: &req, query: q, weights: cmp.Or(req.Weights, &Fitted), depth: depth}
		hits, err := k.run(want)
		if err != nil {
			return nil, err
		}
		if !k.needsDeeperSearch(hits) {
			return k.result(hits, want)
		}
	}
}

// needsDeeperSearch reports whether folded rows or copies have left too few distinct
// hits, while the indexes have more to give.
func (k *ranker) needsDeeperSearch(hits []Hit) bool {
	if k.exhausted {
		return false
	}
	if len(hits) < k.req.K && k.folded > 0 {
		return true
	}
	tooFew := k.req.PerDocument && len(hits) < k.req.K
	return k.depth < maxDepth && (tooFew || crowded(hits, k.req.K, isCopy))
}

// ranker is one pass over the store, at one depth.
type ranker struct {
	store.Reader
	req     *Request
	query   *query
	weights *Values
	depth   int // candidates taken from each index

	pool      []*candidate
	byRef     map[store.Ref]*candidate
	exhausted bool // no index has more to give
	talk      bool // the pool holds messages
	folded    int  // table rows folded away

	base         float64            // the background similarity
	named        map[string]float64 // every speaker, with how surely the query means them
	speakerTerms uint64             // the terms that name one
	timeWeight   float64            // how much the query's time narrows the search
}

// run returns at least want hits if the pool has as many, best first.
func (k *ranker) run(want int) ([]Hit, error) {
	if err := k.search(&k.req.Filter, k.depth); err != nil {
		return nil, err
	}
	if k.req.Mode != Hybrid {
		k.plainSignals()
	} else if err := k.hybridSignals(); err != nil {
		return nil, err
	}
	ranked := k.order()
	size := min(k.shortlistSize(want), len(ranked))
	hits, err := k.finish(ranked[:size])
	if err != nil {
		return nil, err
	}
	// If folded rows or repeats have used up the shortlist, the whole pool is read.
	if size < len(ranked) && (len(hits) < want || crowded(hits, k.req.K, isRepeat)) {
		return k.finish(ranked)
	}
	return hits, nil
}

// shortlistSize says how many candidates have their text read, which is the costly
// part. The list is longer where the text can change the order.
func (k *ranker) shortlistSize(want int) int {
	if k.req.Mode == Hybrid {
		return max(want+spare/4, k.req.K+spare*3/4)
	}
	return want + spare/4
}

// finish reads the candidates' records and settles their order.
func (k *ranker) finish(shortlist []*candidate) ([]Hit, error) {
	if err := k.load(shortlist); err != nil {
		return nil, err
	}
	if k.req.Mode == Hybrid {
		k.wordingSignals(shortlist)
		if err := k.weighGists(shortlist); err != nil {
			return nil, err
		}
	}
	hits := make([]Hit, len(shortlist))
	for i, c := range shortlist {
		parts := k.parts(c)
		hits[i] = Hit{Record: c.record, Score: parts.score(), Parts: parts, Signals: &c.signals, ref: c.ref, matched: c.Matched, lead: c.lead}
	}
	if k.req.Mode == Hybrid {
		k.demoteOutdated(hits)
	}
	sortHits(hits)
	hits, k.folded = foldRows(hits)
	if k.req.PerDocument {
		hits = bestOfEachDocument(hits)
	}
	if k.req.Mode == Hybrid {
		demoteRepeats(hits)
	}
	settleConflicts(hits)
	return hits, nil
}

// hybridSignals widens the pool by time and by conversation, and sets every
// signal that needs no text.
func (k *ranker) hybridSignals() error {
	if err := k.searchTimes(); err != nil {
		return err
	}
	if err := k.searchUser(); err != nil {
		return err
	}
	k.findSpeakers()
	k.ownSignals()
	if k.talk {
		if err := k.addNeighbours(); err != nil {
			return err
		}
		if err := k.measureTalk(); err != nil {
			return err
		}
		k.ownSignals()
	}
	k.contextSignals()
	k.roleSignals()
	return nil
}

// order scores the pool by what is known so far, and returns it best first.
func (k *ranker) order() []*candidate {
	best := make([]*candidate, 0, len(k.pool))
	for _, c := range k.pool {
		if k.relevant(c) {
			c.decay = k.decay(c)
			parts := k.parts(c)
			c.score = parts.score()
			best = append(best, c)
		}
	}
	slices.SortFunc(best, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.Confirmed, a.Confirmed), cmp.Compare(b.Seq, a.Seq))
	})
	return best
}

func (k *ranker) relevant(c *candidate) bool {
	least := k.req.MinRelevance
	return least <= 0 || float64(c.Cosine) >= least || k.query.share(c.Matched) >= least
}

// decay counts age up to now, or to the end of the time that the query names.
func (k *ranker) decay(c *candidate) float64 {
	if k.req.Decay == nil || c.Flags&(record.Pinned|record.Undated) != 0 {
		return 1
	}
	end := k.req.Now
	if times := k.query.times; len(times) > 0 && times[len(times)-1].To.Before(end) {
		end = times[len(times)-1].To
	}
	curve := k.req.Decay(c.Kind)
	if c.Flags&record.Passing != 0 && curve.HalfLife > 0 {
		curve = passingDecay
	}
	return curve.Weight(end.Sub(time.UnixMicro(c.Confirmed)))
}

// passingDecay replaces the curve of a passing state, which nothing ever retires.
var passingDecay = decay.Curve{HalfLife: 7 * 24 * time.Hour, Floor: 0.6}

// sortHits puts the best first, and of equals the fresher.
func sortHits(hits []Hit) {
	slices.SortStableFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score),
			cmp.Compare(b.Record.Confirmed, a.Record.Confirmed), cmp.Compare(b.Record.Seq, a.Record.Seq))
	})
}

// nearest is the short way for a request that wants cosine order and nothing
// else. It returns nil if the request or its hits need more.
func nearest(r store.Reader, req *Request) (*Result, error) {
	if req.Vector == nil || req.Decay != nil || req.Rerank || req.PerDocument || !req.Why.IsZero() {
		return nil, nil
	}
	found, err := r.Nearest(req.Vector, req.K, &req.Filter)
	if err != nil {
		return nil, err
	}
	refs := make([]store.Ref, 0, len(found))
	for _, f := range found {
		if req.MinRelevance <= 0 || float64(f.Score) >= req.MinRelevance {
			refs = append(refs, f.Ref)
		}
	}
	records, err := r.Load(refs)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(records))
	for i, rec := range records {
		if rec.Place.Row > 0 || len(rec.Conflicts) > 0 {
			return nil, nil
		}
		cosine := float64(found[i].Score)
		hits[i] = Hit{Record: rec, Score: cosine, Parts: Parts{Cosine: cosine, Vector: cosine, Decay: 1, Repeat: 1}, ref: refs[i]}
	}
	return &Result{Hits: hits, query: &query{text: req.Text}}, nil
}
