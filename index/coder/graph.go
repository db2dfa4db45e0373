//go:build !windows

package coder

import (
	"math/rand"

	"github.com/coder/hnsw"
)

var errUnavailable error

type library struct{ *hnsw.Graph[int] }

func newGraph(o Options) graph {
	g := hnsw.NewGraph[int]()
	g.Rng = rand.New(rand.NewSource(1))
	if o.M > 0 {
		g.M = max(o.M, 2)
	}
	if o.EfSearch > 0 {
		g.EfSearch = o.EfSearch
	}
	return library{g}
}

func (l library) add(key int, v []float32) { l.Add(hnsw.MakeNode(key, v)) }

func (l library) search(query []float32, k int) (keys []int) {
	for _, node := range l.Search(query, k) {
		keys = append(keys, node.Key)
	}
	return keys
}
