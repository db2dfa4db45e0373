package rank

import (
	"math"
	"slices"
	"time"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
	"github.com/memstone/memstone/internal/store"
)

// candidate is a record on its way through the pipeline.
type candidate struct {
	store.Candidate
	ref        store.Ref
	inTitle    uint64     // the query's terms that its document's name holds
	searched   bool       // an index found it, rather than a neighbour
	similarity float64    // Cosine, or the same with the query centred
	prev, next *candidate // in its conversation, where known
	record     *record.Record
	lead       string // the turn that it answers, for the reranker

	signals      Values
	own          float64 // how well it matches by itself
	decay, score float64
}

func (c *candidate) isTurn() bool { return c.Kind == record.Message }

// hasWrittenDate is record.Record.HasWrittenDate.
func (c *candidate) hasWrittenDate() bool {
	return c.Kind == record.Chunk && c.Thread != 0 && c.Flags&record.Undated == 0
}

// search adds to the pool the best n by each index.
func (k *ranker) search(f *store.Filter, n int) error {
	var byVector, byWords []store.Scored
	var err error
	if k.req.Vector != nil {
		if byVector, err = k.Nearest(k.req.Vector, n, f); err != nil {
			return err
		}
	}
	if len(k.query.keywords.Terms) > 0 {
		if byWords, err = k.Matching(k.query.keywords, n, f); err != nil {
			return err
		}
	}
	if k.byRef == nil {
		k.byRef = make(map[store.Ref]*candidate, 2*n)
		k.exhausted = len(byVector) < n && len(byWords) < n
	}
	return k.add(scoredRefs(slices.Concat(byVector, byWords)), true)
}

func scoredRefs(found []store.Scored) []store.Ref {
	refs := make([]store.Ref, len(found))
	for i, f := range found {
		refs[i] = f.Ref
	}
	return refs
}

func refsOf(candidates []*candidate) []store.Ref {
	refs := make([]store.Ref, len(candidates))
	for i, c := range candidates {
		refs[i] = c.ref
	}
	return refs
}

// add describes those of refs that are new, and puts them in the pool. Those that no
// search found have no cosine until measureTalk, which reads their vectors anyway.
func (k *ranker) add(refs []store.Ref, searched bool) error {
	fresh := refs[:0]
	for _, ref := range refs {
		if _, known := k.byRef[ref]; !known {
			k.byRef[ref] = nil
			fresh = append(fresh, ref)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	var vector []float32
	if searched {
		vector = k.req.Vector
	}
	described, err := k.Describe(fresh, vector, k.query.keywords)
	if err != nil {
		return err
	}
	block := make([]candidate, len(fresh))
	k.pool = slices.Grow(k.pool, len(fresh))
	for i, ref := range fresh {
		c := &block[i]
		c.Candidate = described[i]
		c.ref = ref
		if len(k.query.times) > 0 && c.hasWrittenDate() {
			c.At = span.Place(time.UnixMicro(c.At), k.req.Now.Location()).UnixMicro()
		}
		c.searched = searched
		c.similarity = float64(c.Cosine)
		c.Matched, c.inTitle = k.query.mergeForms(c.Matched)
		k.byRef[ref] = c
		k.pool = append(k.pool, c)
		if c.isTurn() && k.req.Mode == Hybrid {
			k.talk = true
		}
	}
	return nil
}

// load reads the records of those candidates that lack them.
func (k *ranker) load(candidates []*candidate) error {
	refs := make([]store.Ref, 0, len(candidates))
	for _, c := range candidates {
		if c.record == nil {
			refs = append(refs, c.ref)
		}
	}
	if len(refs) == 0 {
		return nil
	}
	records, err := k.Load(refs)
	if err != nil {
		return err
	}
	for i, rec := range records {
		k.byRef[refs[i]].record = rec
	}
	return nil
}

// backgroundRank is the place in the order of similarity that counts as no
// match at all.
const backgroundRank = 32

// background returns the similarity that a memory has without being relevant.
// The models differ widely in it (0.1 to 0.8), but what is left between it and 1
// spreads much alike in all of them.
func (k *ranker) background() float64 {
	all := make([]float64, 0, len(k.pool))
	for _, c := range k.pool {
		if !math.IsNaN(c.similarity) {
			all = append(all, c.similarity)
		}
	}
	return backgroundOf(all)
}

// backgroundOf returns the background of some similarities, which it sorts.
func backgroundOf(all []float64) float64 {
	if len(all) == 0 {
		return 0
	}
	slices.Sort(all)
	// In a small scope even the last may be relevant, and near copies must not
	// have their differences stretched.
	known := float64(min(len(all), backgroundRank)) / backgroundRank
	base := all[max(0, len(all)-backgroundRank)]
	return min(base, base*(0.6+0.4*known), 0.9)
}

// plainSignals serves the modes that have one signal.
func (k *ranker) plainSignals() {
	base := k.background()
	for _, c := range k.pool {
		c.signals[meaning] = max(0, c.similarity-base+headroom*(1-base))
	}
}

// headroom is how far below the background, as a share of the way from there to
// 1, differences in similarity still count.
const headroom = 0.25

// ownSignals sets what each candidate shows by itself. Words say more in talk, and less
// among short facts. That goes by what the searches found and not by the candidate's own
// kind, so the same match is worth the same in a fact, a turn and a passage.
func (k *ranker) ownSignals() {
	q := k.query
	k.base = k.background()
	talk, facts := k.mix()
	for _, c := range k.pool {
		s := &c.signals
		if !math.IsNaN(c.similarity) {
			excess := (c.similarity - k.base) / (1 - k.base)
			s[meaning] = points * softPlus(excess+headroom)
			s[textMeaning] = (1 - talk) * s[meaning]
			// Turns get nothing here, so an unrelated memory beside them must get nothing either.
			s[standalone] = talk * points * softPlus(excess+headroom/4) * one(!c.isTurn())
		}
		held := q.scale(q.weight(c.Matched)) * c.density()
		s[bm25] = q.scale(float64(c.BM25))
		s[words] = (1 - facts) * held
		s[talkWords] = talk * held
		s[identifier] = q.exactness(c.Matched)
		s[speaker] = k.speakerSignal(c)
		s[period] = k.timeWeight * q.timeliness(c)
		s[soonAfter] = k.timeWeight * q.toldAfter(c)
		s[layer] = layerOf(c.Kind)
		// These are upper bounds, until the text is read.
		s[title] = q.share(c.inTitle)
		if c.Row {
			k.setCells(c, c.Matched, 1)
		}
		if c.isTurn() {
			s[short] = max(0, 1-math.Log1p(float64(c.Length)/8)/math.Log1p(fullTurn/8))
		}
		c.own = s[meaning]/2 + held
	}
}

// points is the size of a signal that reaches from the background to a cosine of 1.
const points = 10

// mix returns the shares of turns, and of facts and notes, among what the searches found.
func (k *ranker) mix() (talk, facts float64) {
	found := 0.0
	for _, c := range k.pool {
		if c.searched {
			found++
			talk += one(c.isTurn())
			facts += one(!c.isTurn() && c.Kind != record.Chunk)
		}
	}
	return talk / max(found, 1), facts / max(found, 1)
}

// layerOf puts facts before notes, and those before the rest.
func layerOf(kind string) float64 {
	switch kind {
	case record.Fact:
		return 0
	case record.Note:
		return 1
	}
	return 2
}

// fullTurn is the length in runes of a turn that says one thing in full.
const fullTurn = 400

// density is 1, or less for a turn so long that it holds many terms by chance. Unlike
// BM25 it gives nothing to a turn for being short, since short turns hold few facts.
func (c *candidate) density() float64 {
	if !c.isTurn() || c.Length <= fullTurn {
		return 1
	}
	return math.Sqrt(fullTurn / float64(c.Length))
}

// softPlus is max(0, x) with the corner rounded off, so that order is kept.
func softPlus(x float64) float64 { return (x + math.Sqrt(x*x+0.002)) / 2 }
