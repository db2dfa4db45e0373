// Package ann measures vector indexes: recall against queries per second, build
// time and memory, under filters and after churn, beside other programs' indexes.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package ann

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/memstone/memstone/internal/vec"
)

// Set is unit vectors to index, and others to search for. A vector's id is its
// position in Base.
type Set struct {
	Name    string
	Base    [][]float32
	Queries [][]float32
}

// Source says where a set comes from: BaseFile if it is given, and otherwise Clustered.
type Source struct {
	Vectors             int // 0 is 100,000, or the whole file
	Queries             int
	Width               int
	Seed                uint64
	BaseFile, QueryFile string
}

// maxValues caps a generated set at 16 GiB.
const maxValues = 1 << 32

// Check reports what is wrong with the source, without reading it.
func (s Source) Check() error {
	switch {
	case s.Vectors < 0 || s.Queries < 1:
		return errors.New("there must be at least one vector and one query")
	case s.BaseFile != "":
		return nil
	case s.QueryFile != "":
		return errors.New("a file of queries needs a file of base vectors")
	case s.Width < 1 || s.Width > vec.MaxWidth:
		return fmt.Errorf("the width must be from 1 to %d", vec.MaxWidth)
	case (float64(s.Vectors)+float64(s.Queries))*float64(s.Width+6) > maxValues:
		return errors.New("the set would take over 16 GiB; ask for fewer vectors")
	}
	return nil
}

// Load reads or draws the set.
func (s Source) Load() (Set, error) {
	if err := s.Check(); err != nil {
		return Set{}, err
	}
	if s.BaseFile != "" {
		return FromFiles(s.BaseFile, s.QueryFile, s.Vectors, s.Queries)
	}
	return Clustered(cmp.Or(s.Vectors, 100_000), s.Queries, s.Width, s.Seed), nil
}

// Clusters draws unit vectors around random centres. The noise is as long as the
// centre, so two vectors of a cluster have a cosine near 0.5, and others near 0.
type Clusters struct {
	seed    uint64
	centres [][]float32
}

// NewClusters returns the source for a set of about n vectors, which has as many
// clusters as each has members.
func NewClusters(n, width int, seed uint64) *Clusters {
	c := &Clusters{seed: seed, centres: matrix(max(1, int(math.Sqrt(float64(n)))), width)}
	rng := rand.New(rand.NewPCG(seed, math.MaxUint64))
	for _, centre := range c.centres {
		for j := range centre {
			centre[j] = float32(rng.NormFloat64())
		}
	}
	return c
}

// Vector returns the i-th vector, which depends only on i and on the arguments
// of NewClusters. A large set can thus be streamed.
func (c *Clusters) Vector(i int) []float32 {
	v := make([]float32, len(c.centres[0]))
	c.fill(v, i)
	return v
}

func (c *Clusters) fill(v []float32, i int) {
	// The odd multiplier keeps the streams of neighbouring vectors unrelated.
	rng := rand.New(rand.NewPCG(c.seed, uint64(i)*0x9E3779B97F4A7C15))
	for j, x := range c.centres[rng.IntN(len(c.centres))] {
		v[j] = x + float32(rng.NormFloat64())
	}
	normalize(v)
}

// Clustered returns the first n vectors of NewClusters(n, width, seed), with the
// next ones as queries.
func Clustered(n, queries, width int, seed uint64) Set {
	c, all := NewClusters(n, width, seed), matrix(n+queries, width)
	for i, v := range all {
		c.fill(v, i)
	}
	return Set{Name: fmt.Sprintf("clustered, seed %d", seed), Base: all[:n:n], Queries: all[n:]}
}

// matrix returns n zero vectors in one allocation.
func matrix(n, width int) [][]float32 {
	flat, rows := make([]float32, n*width), make([][]float32, n)
	for i := range rows {
		rows[i] = flat[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

func normalize(v []float32) {
	var sum float64
	for _, x := range v {
		sum += float64(x) * float64(x)
	}
	scale := 1 / math.Sqrt(sum)
	for j, x := range v {
		v[j] = float32(float64(x) * scale)
	}
}
