package rank

import (
	"math"
	"slices"
)

const (
	// The lengths in runes of a passage. A shorter text has one vector anyway,
	// and a longer one is on many subjects.
	minPassage, maxPassage = 300, 4000

	gistShare      = 0.6 // of a passage's similarity
	feedbackHits   = 5   // best passages that the query is moved towards
	feedbackShare  = 0.4 // how far
	feedbackSpread = 5   // points of score at which a passage's weight falls by e
)

func (c *candidate) isPassage() bool {
	return !c.isTurn() && c.Length >= minPassage && c.Length <= maxPassage && !math.IsNaN(c.similarity)
}

// weighGists takes a second look at the passages of a shortlist, which is best
// first. The index scored each by its best sentences; one that is on the subject
// as a whole is the better answer. What the subject is comes from the query and
// the best passages together (Rocchio's feedback).
func (k *ranker) weighGists(shortlist []*candidate) error {
	passages := slices.DeleteFunc(slices.Clone(shortlist), func(c *candidate) bool { return !c.isPassage() })
	if !k.tuning.gists || len(passages) < feedbackHits {
		return nil
	}
	passages = passages[:min(len(passages), 2*spare)]
	gists := make([][]float32, len(passages))
	feedback := make([]float32, len(k.req.Vector))
	total := 0.0
	for i, c := range passages {
		var err error
		if gists[i], err = k.gist(c); err != nil {
			return err
		}
		if i < feedbackHits {
			weight := math.Exp((c.score - passages[0].score) / feedbackSpread)
			addScaled(feedback, gists[i], float32(weight))
			total += weight
		}
	}
	subject := slices.Clone(k.req.Vector)
	addScaled(subject, feedback, float32(feedbackShare/total))
	normalize(subject)
	// The shifts add up to nothing, so passages stay level with other memories.
	shifts := make([]float64, len(passages))
	mean := 0.0
	for i, c := range passages {
		shifts[i] = float64(dot(gists[i], subject)) - c.similarity
		mean += shifts[i] / float64(len(passages))
	}
	for i, c := range passages {
		k.setMeaning(c, c.similarity+gistShare*(shifts[i]-mean))
	}
	return nil
}

// gist returns the mean direction of a loaded candidate's vectors, or zeros.
func (k *ranker) gist(c *candidate) ([]float32, error) {
	windows, err := k.Vectors(c.record.ID, k.Settings().Space.Generation)
	if err != nil {
		return nil, err
	}
	sum := make([]float32, len(k.req.Vector))
	for _, w := range windows {
		addScaled(sum, w, 1)
	}
	normalize(sum)
	return sum, nil
}
