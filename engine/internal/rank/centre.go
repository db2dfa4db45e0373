package rank

import (
	"math"
	"slices"
)

// centreSample is how many turns stand for the conversation as a whole.
const centreSample = 8

// measureTalk gives the turns that no search found their cosines, and sets the similarity
// of the whole pool by the centred query, if there is one.
func (k *ranker) measureTalk() error {
	if k.req.Vector == nil {
		return nil
	}
	vectors := [][]float32{k.req.Vector}
	centred, err := k.centredQuery()
	if err != nil {
		return err
	}
	if centred != nil {
		vectors = append(vectors, centred)
	}
	cosines, err := k.Cosines(refsOf(k.pool), vectors...)
	if err != nil {
		return err
	}
	for i, c := range k.pool {
		c.Cosine = cosines[0][i]
		c.similarity = float64(cosines[len(vectors)-1][i])
	}
	return nil
}

// centredQuery returns the query without what all of a conversation's turns share, its
// speakers' names and its manner. Otherwise greetings are the nearest turns to any
// question that names someone. It returns nil if too few turns are known for that.
func (k *ranker) centredQuery() ([]float32, error) {
	others := slices.DeleteFunc(slices.Clone(k.pool), func(c *candidate) bool { return c.searched })
	if len(others) < centreSample {
		return nil, nil
	}
	sample := make([]*candidate, centreSample)
	for i := range sample {
		sample[i] = others[i*len(others)/centreSample]
	}
	gists, err := k.gists(sample)
	if err != nil {
		return nil, err
	}
	common := make([]float32, len(k.req.Vector))
	for _, gist := range gists {
		addScaled(common, gist, 1)
	}
	if !normalize(common) {
		return nil, nil
	}
	centred := slices.Clone(k.req.Vector)
	addScaled(centred, common, -dot(centred, common))
	if !normalize(centred) {
		return nil, nil
	}
	return centred, nil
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
