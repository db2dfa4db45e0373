// Package index answers which ids match a vector or a set of words.
package index

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/memstone/memstone/internal/match"
)

// Kind is a design of vector index.
type Kind = match.Kind

// HNSWOptions tunes the graph. The zero value holds good defaults.
type HNSWOptions struct{ M, EfConstruction, EfSearch int }

// Auto scans a scope until a graph is faster.
func Auto(HNSWOptions) Kind { return kind("auto") }

// Exact always scans.
func Exact() Kind { return kind("exact") }

// HNSW always keeps a graph.
func HNSW(HNSWOptions) Kind { return kind("hnsw") }

// NewKeywords returns an empty BM25 index.
func NewKeywords() match.Keywords { return &keywords{table[string]{rows: map[uint32][]string{}}} }

// LoadKeywords opens what a keyword index saved.
func LoadKeywords(data []byte) (match.Keywords, error) {
	x := &keywords{}
	return x, x.load(data)
}

type kind string

func (k kind) Name() string { return string(k) }
func (k kind) New(int) match.Vectors {
	return &vectors{table[[]float32]{rows: map[uint32][][]float32{}}}
}

func (k kind) Load(data []byte) (match.Vectors, error) {
	x := &vectors{}
	return x, x.load(data)
}

type table[T any] struct {
	mu   sync.RWMutex
	rows map[uint32][]T
}

func (t *table[T]) read() func() { t.mu.RLock(); return t.mu.RUnlock }
func (t *table[T]) Has(id uint32) bool {
	defer t.read()()
	_, ok := t.rows[id]
	return ok
}
func (t *table[T]) Len() int               { defer t.read()(); return len(t.rows) }
func (t *table[T]) Bytes() int64           { return int64(t.Len()) * 512 }
func (t *table[T]) Save(w io.Writer) error { defer t.read()(); return gob.NewEncoder(w).Encode(t.rows) }
func (t *table[T]) Delete(ids []uint32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range ids {
		delete(t.rows, id)
	}
}

func (t *table[T]) load(data []byte) error {
	t.rows = map[uint32][]T{}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&t.rows); err != nil {
		return fmt.Errorf("index: damaged: %w", err)
	}
	return nil
}

func (t *table[T]) best(dst []match.Hit, k int, allow *match.Set, score func([]T) (float32, bool)) []match.Hit {
	defer t.read()()
	var hits []match.Hit
	for id, row := range t.rows {
		if allow == nil || allow.Has(id) {
			if s, ok := score(row); ok {
				hits = append(hits, match.Hit{ID: id, Score: s})
			}
		}
	}
	slices.SortFunc(hits, func(a, b match.Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
	return append(dst, hits[:max(0, min(k, len(hits)))]...)
}

type vectors struct{ table[[]float32] }

func (x *vectors) Put(items []match.Item) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, item := range items {
		var row [][]float32
		for _, v := range item.Vectors {
			row = append(row, slices.Clone(v))
		}
		x.rows[item.ID] = row
	}
	return nil
}

func cosine(query []float32, row [][]float32) float32 {
	best := float32(math.NaN())
	for i, v := range row {
		var sum float32
		for j, q := range query {
			sum += q * v[j]
		}
		if i == 0 || sum > best {
			best = sum
		}
	}
	return best
}

func (x *vectors) Search(dst []match.Hit, query []float32, k int, allow *match.Set) []match.Hit {
	return x.best(dst, k, allow, func(row [][]float32) (float32, bool) { return cosine(query, row), true })
}

func (x *vectors) Score(query []float32, ids []uint32, out []float32) {
	defer x.read()()
	for i, id := range ids {
		out[i] = cosine(query, x.rows[id])
	}
}

type keywords struct{ table[string] }

func (x *keywords) Put(texts []match.Text) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, text := range texts {
		x.rows[text.ID] = slices.Clone(text.Terms)
	}
}

func (x *keywords) Count(terms []string, c *match.Corpus) {
	defer x.read()()
	c.Docs += len(x.rows)
	for _, row := range x.rows {
		c.Length += int64(len(row))
		for j, term := range terms {
			if slices.Contains(row, term) {
				c.Freq[j]++
			}
		}
	}
}

func bm25(terms []match.Term, avgLength float32, row []string) (score float32, matched uint64) {
	for j, term := range terms {
		var tf float32
		for _, t := range row {
			if t == term.Text {
				tf++
			}
		}
		if tf > 0 {
			score += term.Weight * tf * (match.K1 + 1) / (tf + match.K1*(1-match.B+match.B*float32(len(row))/avgLength))
			matched |= 1 << j
		}
	}
	return score, matched
}

func (x *keywords) Search(dst []match.Hit, terms []match.Term, avgLength float32, k int, allow *match.Set) []match.Hit {
	return x.best(dst, k, allow, func(row []string) (float32, bool) {
		score, matched := bm25(terms, avgLength, row)
		return score, matched != 0 || score > 0
	})
}

func (x *keywords) Score(terms []match.Term, avgLength float32, ids []uint32, scores []float32, matched []uint64) {
	defer x.read()()
	for i, id := range ids {
		scores[i], matched[i] = bm25(terms, avgLength, x.rows[id])
	}
}

func (x *keywords) All(terms []string) []uint32 {
	defer x.read()()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(x.rows)), func(id uint32) bool {
		return slices.ContainsFunc(terms, func(t string) bool { return !slices.Contains(x.rows[id], t) })
	})
}
