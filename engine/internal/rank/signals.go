package rank

import "math"

// Signal is one measure of whether a memory answers a query.
type Signal int

// The signals before FirstFactor are evidence, which adds up. Each of the others raises or
// lowers the evidence by a share of itself, so none can lift a memory that does not match.
const (
	meaning     Signal = iota // the cosine's lead over the background
	textMeaning               // the same, as far as the pool is not talk
	standalone                // the same, for a memory among turns that has no conversation to lean on
	gist                      // how much nearer a passage is as a whole than other passages are
	feedback                  // how like the best passages it is
	otherScript               // it is in the other alphabet, which lowers the cosine

	bm25       // BM25
	words      // the weight of the query's terms that it holds, as far as the pool is not facts
	talkWords  // the same, as far as the pool is talk
	title      // the query is the name of its document
	cell       // it is a table row with a term among its values
	cellName   // the share of the query's proper names among those values
	identifier // the share of the query's codes that it holds

	nearWords // further terms that the turns around it hold
	reply     // how well the question that it answers matches
	session   // the best match in its session

	speaker // the query names its speaker

	period    // it is from, or speaks of, a time that the query names
	soonAfter // it is a turn from the days after that time
	dated     // the query asks when, and it names a time

	otherTime // its "tomorrow" is not the query's

	assistant   // the assistant said it, and the query does not ask what was said
	notMine     // the assistant said it, and the query is about the user
	notYours    // the query asks what the assistant said, and the assistant did not say it
	otherPerson // it is a fact about someone other than the query is

	short     // it is a short turn
	smallTalk // it is a turn that is not in the first person, or names nothing
	question  // it is a turn that ends in a question
	layer     // it is no fact, which settles ties

	// Signals counts the signals.
	Signals
	// FirstFactor is the first signal that is not evidence.
	FirstFactor = otherTime
)

// Values holds a number for each signal: a memory's measures, or their weights.
type Values [Signals]float64

// part names the field of Parts that a signal counts in.
type part int

const (
	vectorPart part = iota
	keywordPart
	contextPart
	speakerPart
	timePart
	priorPart
	partCount
)

// Spec describes a signal to the program that fits the weights.
type Spec struct {
	Name string
	// The fitted weight lies from Least to Most. They are equal for a weight that is
	// set here because no test set measures it.
	Least, Most float64

	part part
}

const unbounded = 100

// Specs describes each signal.
var Specs = [Signals]Spec{
	meaning:     {"meaning", 0, unbounded, vectorPart},
	textMeaning: {"textMeaning", 0, unbounded, vectorPart},
	standalone:  {"standalone", 0, unbounded, vectorPart},
	gist:        {"gist", 0, unbounded, vectorPart},
	feedback:    {"feedback", 0, unbounded, vectorPart},
	otherScript: {"otherScript", 0, unbounded, vectorPart},

	bm25:      {"bm25", 0, unbounded, keywordPart},
	words:     {"words", 0, unbounded, keywordPart},
	talkWords: {"talkWords", 0, unbounded, keywordPart},
	title:     {"title", 0, unbounded, keywordPart},
	// The limits let a row outrank the prose around its table only by a name that it holds.
	cell:       {"cell", 0, 3, keywordPart},
	cellName:   {"cellName", 6, unbounded, keywordPart},
	identifier: {"identifier", 24, 24, keywordPart},

	nearWords: {"nearWords", 0, unbounded, contextPart},
	reply:     {"reply", 0, unbounded, contextPart},
	session:   {"session", 0, unbounded, contextPart},

	speaker: {"speaker", 0, unbounded, speakerPart},

	period:    {"period", 0, unbounded, timePart},
	soonAfter: {"soonAfter", 0, unbounded, timePart},
	dated:     {"dated", 0, unbounded, timePart},
	otherTime: {"otherTime", -0.4, -0.4, timePart},

	// The limits of the factors keep a plain match above a poor one, whoever said it and
	// however.
	assistant:   {"assistant", -0.15, 0, speakerPart},
	notMine:     {"notMine", -0.2, 0, speakerPart},
	notYours:    {"notYours", -0.15, 0, speakerPart},
	otherPerson: {"otherPerson", -0.4, 0, speakerPart},

	short:     {"short", -0.2, 0, priorPart},
	smallTalk: {"smallTalk", -0.08, 0, priorPart},
	question:  {"question", -0.05, 0, priorPart},
	layer:     {"layer", -0.01, -0.01, priorPart},
}

// Weigh returns the evidence in a memory's measures, and the share by which the other
// signals change it. Its score before decay is evidence × (1 + share).
func (weights *Values) Weigh(measures *Values) (evidence, share float64) {
	for s := range FirstFactor {
		evidence += weights[s] * measures[s]
	}
	for s := FirstFactor; s < Signals; s++ {
		share += weights[s] * measures[s]
	}
	return evidence, share
}

// parts weighs a candidate's signals. Their sum is never negative, so decay, which
// multiplies, can only lower a score.
func (k *ranker) parts(c *candidate) Parts {
	p := Parts{BM25: float64(c.BM25), Decay: c.decay, Repeat: 1}
	if !math.IsNaN(float64(c.Cosine)) {
		p.Cosine = float64(c.Cosine)
	}
	switch k.req.Mode {
	case Vector:
		// Decay takes its share of what lies above the background, since a
		// share of the whole cosine would swamp the differences.
		p.Vector = p.Cosine
		if p.Cosine > 0 {
			p.Decay = 1 - (1-c.decay)*min(1, c.signals[meaning]/p.Cosine)
		}
	case Keyword:
		p.Keyword = p.BM25
	case Hybrid:
		sums := k.weights.byPart(&c.signals)
		p.Vector = sums[vectorPart]
		p.Keyword = sums[keywordPart]
		p.Context = sums[contextPart]
		p.Speaker = sums[speakerPart]
		p.Time = sums[timePart]
		p.Prior = sums[priorPart]
	}
	return p
}

// byPart is Weigh, with the score divided among the parts.
func (weights *Values) byPart(measures *Values) [partCount]float64 {
	var sums [partCount]float64
	evidence, share := weights.Weigh(measures)
	if evidence < 0 {
		return sums
	}
	for s := range FirstFactor {
		sums[Specs[s].part] += weights[s] * measures[s]
	}
	// Even all the factors together leave a little of the score.
	const greatestLoss = 0.9
	if share < -greatestLoss {
		evidence *= greatestLoss / -share
	}
	for s := FirstFactor; s < Signals; s++ {
		sums[Specs[s].part] += evidence * weights[s] * measures[s]
	}
	return sums
}
