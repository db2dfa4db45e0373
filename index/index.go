// Package index answers which ids match a vector or a set of words. It knows
// nothing of the texts behind them.
//
// A program chooses a [Kind] of vector index for its store, or takes the default,
// [Auto]. The store makes, saves and loads one index for each scope.
package index

import (
	"cmp"
	"math"

	"github.com/memstone/memstone/index/internal/bm25"
	"github.com/memstone/memstone/index/internal/dense"
	"github.com/memstone/memstone/internal/match"
)

// Kind is a design of vector index.
type Kind = match.Kind

// HNSWOptions tunes the graph. A field that is zero or less takes its default,
// and one past its limit takes the limit.
type HNSWOptions struct {
	// M is half of the most links that a vector has.
	// Raising it helps on hard data, and costs 8 bytes a vector for each step.
	// A saved graph keeps the M that it was built with. Default 16, from 2 to 128.
	M int
	// EfConstruction is how many candidates those links are chosen from. Raising
	// it gives a better graph, and slows writes in proportion. Default 100, at
	// least M and at most 4,096.
	EfConstruction int
	// Effort scales how far a search looks. Raising it buys recall with time.
	// Default 1, at most 1,000.
	Effort float64
}

// Auto is the default. It scans a scope, which is exact, until it holds enough
// vectors for a graph to be faster, and then builds one. It still scans when a
// filter leaves few matches, or when a walk would cost more than the scan.
func Auto(o HNSWOptions) Kind { return o.kind(dense.Auto) }

// Exact always scans. It has the fastest writes and misses nothing, but a search
// takes time in proportion to the scope.
func Exact() Kind { return &dense.Kind{Policy: dense.Exact} }

// HNSW keeps a graph however small the scope. It scans only when a filter leaves
// few matches, or when the graph gives fewer results than were asked for.
func HNSW(o HNSWOptions) Kind { return o.kind(dense.HNSW) }

func (o HNSWOptions) kind(policy dense.Policy) Kind {
	links := min(max(cmp.Or(max(o.M, 0), 16), 2), dense.MaxLinks)
	effort := 1.0
	if o.Effort > 0 {
		effort = min(o.Effort, 1000)
	}
	return &dense.Kind{
		Policy:    policy,
		Links:     links,
		BuildBeam: min(max(cmp.Or(max(o.EfConstruction, 0), 100), links), 4096),
		Beam:      max(int(16*effort), 1),
		Slack:     float32(0.05 * math.Sqrt(effort)),
		Doubt:     float32(0.22 / effort),
		GraphAt:   8192,
	}
}

// NewKeywords returns an empty BM25 index.
//
// Deprecated: It serves memstone itself, and returns an internal type. Search by keyword
// through package engine.
func NewKeywords() match.Keywords { return bm25.New() }

// LoadKeywords opens what a keyword index saved. The index keeps data, which may
// be a mapping of a file. Malformed data gives an error, never a panic.
//
// Deprecated: It serves memstone itself, and returns an internal type. Search by keyword
// through package engine.
func LoadKeywords(data []byte) (match.Keywords, error) {
	x, err := bm25.Load(data)
	if err != nil {
		return nil, err
	}
	return x, nil
}
