package rank

import (
	"math"
	"slices"
)

const (
	// The lengths in runes of a passage. A shorter text has one vector anyway,
	// and a longer one is on many subjects.
	minPassage, maxPassage = 300, 4000

	feedbackHits   = 5 // best passages that stand for the subject
	feedbackSpread = 5 // points of score at which a passage's weight falls by e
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
	if len(passages) < feedbackHits {
		return nil
	}
	passages = passages[:min(len(passages), 2*spare)]
	gists, err := k.gists(passages)
	if err != nil {
		return err
	}
	subject := make([]float32, len(k.req.Vector))
	for i, c := range passages[:feedbackHits] {
		addScaled(subject, gists[i], float32(math.Exp((c.score-passages[0].score)/feedbackSpread)))
	}
	normalize(subject)

	var meanGist, meanFeedback float64
	scale := points / (1 - k.base)
	for i, c := range passages {
		c.signals[gist] = scale * float64(dot(gists[i], k.req.Vector)-c.Cosine)
		c.signals[feedback] = scale * float64(dot(gists[i], subject))
		meanGist += c.signals[gist] / float64(len(passages))
		meanFeedback += c.signals[feedback] / float64(len(passages))
	}
	// Each signal adds up to nothing, so passages stay level with other memories.
	for _, c := range passages {
		c.signals[gist] -= meanGist
		c.signals[feedback] -= meanFeedback
	}
	return nil
}

// gists returns the mean direction of each candidate's vectors, or zeros.
func (k *ranker) gists(candidates []*candidate) ([][]float32, error) {
	all, err := k.Windows(refsOf(candidates))
	if err != nil {
		return nil, err
	}
	gists := make([][]float32, len(all))
	for i, windows := range all {
		gists[i] = make([]float32, len(k.req.Vector))
		for _, w := range windows {
			addScaled(gists[i], w, 1)
		}
		normalize(gists[i])
	}
	return gists, nil
}
