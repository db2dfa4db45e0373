package index_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/vec"
)

// whole returns vectors of small whole numbers, which every processor draws alike.
func whole(n, width int) (items []match.Item) {
	rng := seeded(12)
	for id := range uint32(n) {
		v := make([]float32, width)
		for i := range v {
			v[i] = float32(2*rng.IntN(1000) - 999)
		}
		items = append(items, match.Item{ID: id, Vectors: [][]float32{v}})
	}
	items[1].Vectors = append(items[1].Vectors, items[0].Vectors[0])
	return items
}

// If this fails on every processor, the way that indexes are built has changed.
// If their layout has too, raise its version.
func TestSavedBytesAreTheSameEverywhere(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 4} {
		runtime.GOMAXPROCS(threads)
		x, words := pinnedIndexes(t)
		const want = "c675af022b8efaec"
		if got := digest(saved(t, x), saved(t, words)); got != want {
			t.Errorf("%d threads: the files hash to %s, want %s", threads, got, want)
		}
	}
}

func pinnedIndexes(t *testing.T) (*judged, match.Keywords) {
	x, words := newJudged(t, graph, 21), index.NewKeywords()
	x.put(whole(400, 21)...)
	x.remove(0, 7, 99, 399)
	words.Put(randomTexts(seeded(12), 100, 100))
	return x, words
}

func digest(files ...[]byte) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(slices.Concat(files...)))
}

// The fixture is the vectors of pinnedIndexes, as version 1 saved them. It is never regenerated.
func TestAFileWithoutSketchesOpensWhole(t *testing.T) {
	old, err := os.ReadFile("testdata/vectors-1.bin")
	if err != nil {
		t.Fatal(err)
	}
	x, _ := pinnedIndexes(t)
	x.Vectors, err = graph.Load(slices.Clone(old))
	if err != nil {
		t.Fatal(err)
	}
	x.needEachFound()
	// A file of today is the same but for its version, with the sketches after it.
	again := saved(t, x)
	again[4] = old[4]
	if len(again) <= len(old) || !bytes.HasPrefix(again, old) {
		t.Error("saved again, it has changed or has no sketches")
	}
}

func TestSaveLeavesNoTraceOfVectors(t *testing.T) {
	eachKind(t, func(t *testing.T, kind index.Kind) {
		set, x := ann.Clustered(100, 1, 64, 13), newJudged(t, kind, 64)
		holds := func(v []float32) bool {
			codes := make([]int8, 192)
			scale, _ := vec.Encode(v, codes[:64], codes[64:128])
			new(vec.Probe).Sketch(codes[:64], scale, codes[128:])
			raw, file := make([]byte, len(codes)), saved(t, x)
			for i, c := range codes {
				raw[i] = byte(c)
			}
			return bytes.Contains(file, raw[:16]) || bytes.Contains(file, raw[64:80]) || bytes.Contains(file, raw[128:144])
		}
		x.fill(set.Base)
		x.reopen()
		x.remove(3)
		x.put(match.Item{ID: 4, Vectors: set.Queries})
		if holds(set.Base[3]) || holds(set.Base[4]) || !holds(set.Base[5]) {
			t.Error("the file should hold only the live vectors")
		}
	})
}

func TestAppendingAfterLoadCopiesLittle(t *testing.T) {
	heavy(t)
	set, x := ann.Clustered(8200, 1, 384, 14), newJudged(t, index.Exact(), 384)
	x.fill(set.Base)
	file := saved(t, x)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	loaded, err := x.kind.Load(file)
	if err == nil {
		err = loaded.Put([]match.Item{{ID: 8200, Vectors: set.Queries}})
	}
	runtime.ReadMemStats(&after)
	if used := int(after.TotalAlloc - before.TotalAlloc); err != nil || used > len(file)/5 {
		t.Errorf("allocated %d bytes for a file of %d: %v", used, len(file), err)
	}
}

func TestLoadRefusesOtherFiles(t *testing.T) {
	x, words := newJudged(t, graph, 5), index.NewKeywords()
	x.put(whole(20, 5)...)
	words.Put(randomTexts(seeded(15), 5, 5))
	file, wordFile := saved(t, x), saved(t, words)
	if _, err := index.Exact().Load(file); err == nil || !strings.Contains(err.Error(), "another kind") {
		t.Errorf("another kind's file: %v", err)
	}
	for _, bad := range [][]byte{nil, file[:10], file[:len(file)-64], append(slices.Clone(file), 0), wordFile[:len(wordFile)-1]} {
		if _, err := graph.Load(bad); err == nil {
			t.Errorf("%d bad bytes load as vectors", len(bad))
		}
		if _, err := index.LoadKeywords(bad); err == nil {
			t.Errorf("%d bad bytes load as keywords", len(bad))
		}
	}
	if _, err := graph.Load(append([]byte{0}, file...)[1:]); err != nil {
		t.Errorf("a misaligned file: %v", err)
	}
}

type fullDisk struct{}

var errFull = errors.New("disk full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestSaveReportsWriteErrors(t *testing.T) {
	for _, err := range []error{graph.New(4).Save(fullDisk{}), index.NewKeywords().Save(fullDisk{})} {
		if !errors.Is(err, errFull) {
			t.Errorf("got %v", err)
		}
	}
}

// fuzzFile has use try a good file with one word changed, or any bytes at all.
// Whatever loads must then bear every call.
func fuzzFile(f *testing.F, good []byte, use func(t *testing.T, file []byte)) {
	rng := seeded(16)
	for range 300 {
		f.Add([]byte(nil), rng.Uint32(), byte(rng.IntN(1<<rng.IntN(9))))
	}
	f.Add(good, uint32(0), good[0])
	f.Fuzz(func(t *testing.T, file []byte, at uint32, value byte) {
		if len(file) == 0 {
			file = good
		}
		file = slices.Clone(file)
		file[int(at>>1)%len(file)&^(3*int(at&1))] = value // half the time, the low byte of a word
		use(t, file)
	})
}

func FuzzLoad(f *testing.F) {
	kind, items := index.HNSW(index.HNSWOptions{M: 2, EfConstruction: 4}), whole(24, 3)
	x := newJudged(f, kind, 3)
	x.put(items[:16]...)
	fuzzFile(f, saved(f, x), func(t *testing.T, file []byte) {
		x, err := kind.Load(file)
		if err != nil {
			return
		}
		for round := range uint32(3) {
			x.Search(nil, items[round].Vectors[0], 5, nil)
			x.Score(items[0].Vectors[0], []uint32{1, 99}, make([]float32, 2))
			x.Delete([]uint32{0, 3 + round, 9})
			_ = x.Put(items[8*round:][:8]) // the width may have changed
		}
		saved(t, x)
	})
}

func FuzzLoadKeywords(f *testing.F) {
	x, texts := index.NewKeywords(), randomTexts(seeded(17), 30, 30)
	x.Put(texts)
	fuzzFile(f, saved(f, x), func(t *testing.T, file []byte) {
		x, err := index.LoadKeywords(file)
		if err != nil {
			return
		}
		words := []string{"w0", "w1", "w2", "w5"}
		for range 2 {
			x.Count(words, &match.Corpus{Freq: make([]int, len(words))})
			x.Search(nil, weighted(words, seeded(17)), 5, 2, nil)
			x.Score(weighted(words, seeded(17)), 5, []uint32{3, 1}, make([]float32, 2), make([]uint64, 2))
			x.All(words[:1])
			x.Delete([]uint32{texts[4].ID})
			x.Put(texts[:3])
		}
		saved(t, x)
	})
}
