package rank

import (
	"math"
	"slices"

	"github.com/memstone/memstone/internal/store"
)

// centreSample is how many turns stand for the conversation as a whole.
const centreSample = 8

// centre takes out of the query what all of a conversation's turns share, its
// speakers' names and its manner. Otherwise greetings are the nearest turns to
// any question that names someone.
func (k *ranker) centre() error {
	if k.req.Vector == nil {
		return nil
	}
	common, err := k.commonGround()
	if err != nil {
		return err
	}
	if !normalize(common) {
		return nil
	}
	centred := slices.Clone(k.req.Vector)
	addScaled(centred, common, -dot(centred, common))
	if !normalize(centred) {
		return nil
	}
	described, err := k.Describe(refsOf(k.pool), centred, store.Keywords{})
	if err != nil {
		return err
	}
	for i, d := range described {
		k.pool[i].similarity = float64(d.Cosine)
	}
	return nil
}

// commonGround sums the vectors of turns that no search found, if there are
// enough of them.
func (k *ranker) commonGround() ([]float32, error) {
	others := slices.DeleteFunc(slices.Clone(k.pool), func(c *candidate) bool { return c.searched })
	if len(others) < centreSample {
		return nil, nil
	}
	sample := make([]*candidate, centreSample)
	for i := range sample {
		sample[i] = others[i*len(others)/centreSample]
	}
	if err := k.load(sample); err != nil {
		return nil, err
	}
	sum := make([]float32, len(k.req.Vector))
	for _, c := range sample {
		v, err := k.gist(c)
		if err != nil {
			return nil, err
		}
		addScaled(sum, v, 1)
	}
	return sum, nil
}

func dot(a, b []float32) (sum float32) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

func addScaled(sum, v []float32, factor float32) {
	for i, x := range v {
		sum[i] += factor * x
	}
}

// normalize makes v a unit vector, unless it is too short to have a direction.
func normalize(v []float32) bool {
	norm := float32(math.Sqrt(float64(dot(v, v))))
	if norm < 1e-3 {
		return false
	}
	addScaled(v, v, 1/norm-1)
	return true
}
