package index_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/match"
)

// randomWords draws words by Zipf's law: each doubling of rank is as likely.
func randomWords(rng *rand.Rand, n int) (words []string) {
	for range n {
		first := 1 << rng.IntN(15)
		words = append(words, fmt.Sprint("w", first-1+rng.IntN(first)))
	}
	return words
}

func randomTexts(rng *rand.Rand, n int, ids uint32) (texts []match.Text) {
	for range n {
		texts = append(texts, match.Text{ID: rng.Uint32N(ids), Terms: randomWords(rng, rng.IntN(20))})
	}
	return texts
}

func weighted(words []string, rng *rand.Rand) (query []match.Term) {
	for _, word := range words {
		query = append(query, match.Term{Text: word, Weight: float32(rng.IntN(len(word) * len(word)))})
	}
	return query
}

// plainBM25 is the textbook formula over texts, with nothing pruned.
type plainBM25 map[uint32][]string

func (p plainBM25) score(id uint32, query []match.Term, avgLength float64) (score float64, matched uint64) {
	for j, term := range query {
		tf := 0.0
		for _, word := range p[id] {
			if word == term.Text {
				tf, matched = tf+1, matched|1<<j
			}
		}
		score += float64(term.Weight) * tf * (match.K1 + 1) / (tf + match.K1*(1-match.B+match.B*float64(len(p[id]))/avgLength))
	}
	return score, matched
}

// check compares every answer of x for some words with the plain one.
func (p plainBM25) check(t *testing.T, x match.Keywords, words []string, rng *rand.Rand) {
	t.Helper()
	query, ids := weighted(words, rng), slices.Sorted(maps.Keys(p))
	allow := []*match.Set{nil, setOf(6000, func(int) bool { return rng.IntN(3) > 0 })}[rng.IntN(2)]
	scores, matched := make([]float32, len(ids)), make([]uint64, len(ids))
	x.Score(query, 9, ids, scores, matched)

	want, got := match.Corpus{Docs: len(p), Freq: make([]int, len(words))}, match.Corpus{Freq: make([]int, len(words))}
	var hits []match.Hit
	var withAll []uint32
	for i, id := range ids {
		score, bits := p.score(id, query, 9)
		if math.Abs(score-float64(scores[i])) > 1e-4 || bits != matched[i] {
			t.Fatalf("id %d scores %v, %b; want %v, %b", id, scores[i], matched[i], score, bits)
		}
		want.Length += int64(len(p[id]))
		for j := range words {
			want.Freq[j] += int(bits >> j & 1)
		}
		if bits != 0 && (allow == nil || allow.Has(id)) {
			hits = append(hits, match.Hit{ID: id, Score: scores[i]})
		}
		if bits == 1<<len(words)-1 {
			withAll = append(withAll, id)
		}
	}
	if x.Count(words, &got); fmt.Sprint(got) != fmt.Sprint(want) || x.Len() != len(p) {
		t.Fatalf("Count = %v and Len = %d, want %v", got, x.Len(), want)
	}
	if got := x.All(words); !slices.Equal(got, withAll) {
		t.Fatalf("All = %v, want %v", got, withAll)
	}
	slices.SortFunc(hits, bestFirst)
	for _, k := range []int{1, 10, 200} {
		if got, want := x.Search(nil, query, 9, k, allow), hits[:min(k, len(hits))]; !slices.Equal(got, want) {
			t.Fatalf("Search for %v = %v, want %v", query, got, want)
		}
	}
}

func TestKeywordsAgreeWithPlainBM25(t *testing.T) {
	rng, x, plain := seeded(20), index.NewKeywords(), plainBM25{}
	steps := 100
	if testing.Short() {
		steps = 30
	}
	for range steps {
		switch n := 1 + rng.IntN(1<<rng.IntN(13)); rng.IntN(10) {
		case 0:
			var err error
			if x, err = index.LoadKeywords(saved(t, x)); err != nil {
				t.Fatal(err)
			}
		case 1, 2:
			var ids []uint32
			for _, text := range randomTexts(rng, n, 6000) {
				ids = append(ids, text.ID)
				delete(plain, text.ID)
			}
			x.Delete(ids)
		default:
			texts := randomTexts(rng, n, 6000)
			x.Put(texts)
			for _, text := range texts {
				plain[text.ID] = text.Terms
			}
		}
		plain.check(t, x, randomWords(rng, rng.IntN(9)), rng)
		id := rng.Uint32N(6000)
		if _, want := plain[id]; x.Has(id) != want {
			t.Fatalf("Has(%d) is not %v", id, want)
		}
	}
}

func TestSaveLeavesNoTraceOfTerms(t *testing.T) {
	x, fresh := index.NewKeywords(), index.NewKeywords()
	kept := append(randomTexts(seeded(21), 50, 50), match.Text{ID: 51, Terms: []string{"key"}})
	x.Put(append(slices.Clone(kept), match.Text{ID: 50, Terms: []string{"heron", "key"}}, match.Text{ID: 51, Terms: []string{"otter"}}))
	x.Delete([]uint32{50})
	x.Put(kept[50:])
	if fresh.Put(kept); !bytes.Equal(saved(t, x), saved(t, fresh)) {
		t.Error("the file differs from that of an index which never held the terms")
	}
}

func TestJapaneseIsFoundByKeyword(t *testing.T) {
	x := index.NewKeywords()
	x.Put([]match.Text{{ID: 0, Terms: terms.Analyze("東京の都市計画")}, {ID: 1, Terms: terms.Analyze("来週の会議は京都で開きます")}})
	if got := x.All(terms.Analyze("京都")); !slices.Equal(got, []uint32{1}) {
		t.Errorf("got %v", got)
	}
}

func TestKeywordSearchesBesideAWriter(t *testing.T) {
	x, rng := index.NewKeywords(), seeded(22)
	always := match.Text{ID: 500, Terms: []string{"always"}}
	x.Put([]match.Text{always})
	var reader sync.WaitGroup
	reader.Go(func() {
		for range 3000 {
			if hits := x.Search(nil, []match.Term{{Text: "always", Weight: 1}}, 9, 5, nil); len(hits) != 1 {
				t.Errorf("got %v", hits)
				return
			}
		}
	})
	for range 100 {
		x.Put(append(randomTexts(rng, 3, 500), always))
		x.Delete([]uint32{rng.Uint32N(500)})
	}
	reader.Wait()
}

// BenchmarkKeywords has 100,000 texts of 10 to 30 words and queries of 8, all
// drawn alike, so that the commonest words are in most texts and most queries.
func BenchmarkKeywords(b *testing.B) {
	const n = 100_000
	rng, x := seeded(23), index.NewKeywords()
	texts := make([]match.Text, n)
	for id := range texts {
		texts[id] = match.Text{ID: uint32(id), Terms: randomWords(rng, 10+rng.IntN(21))}
	}
	for batch := range slices.Chunk(texts, 500) {
		x.Put(batch)
	}
	queries, allow := make([][]match.Term, 500), setOf(n, func(int) bool { return true })
	for i := range queries {
		words, c := randomWords(rng, 8), match.Corpus{Freq: make([]int, 8)}
		x.Count(words, &c)
		for j, word := range words {
			queries[i] = append(queries[i], match.Term{Text: word, Weight: match.IDF(c.Docs, c.Freq[j])})
		}
	}
	file, ids := saved(b, x), slices.Collect(setOf(n, func(int) bool { return rng.IntN(n) < 300 }).All())
	hits, scores, matched := make([]match.Hit, 0, 100), make([]float32, len(ids)), make([]uint64, len(ids))
	run := func(name string, do func(i int)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				do(i)
			}
		})
	}
	run("search-10", func(i int) { x.Search(hits, queries[i%500], 20, 10, allow) })
	run("search-100", func(i int) { x.Search(hits, queries[i%500], 20, 100, allow) })
	run("score-300", func(i int) { x.Score(queries[i%500], 20, ids, scores, matched) })
	run("load", func(int) { _, _ = index.LoadKeywords(file) })
	run("put", func(i int) { x.Put([]match.Text{{ID: uint32(n + i), Terms: texts[i%n].Terms}}) })
}
