package encoder

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/memstone/memstone/internal/nn/encoder/tiny"
	"github.com/memstone/memstone/internal/nn/hub"
)

func TestMain(m *testing.M) {
	os.Setenv("MEMSTONE_CACHE", "off")
	m.Run()
}

var firstToken = map[string]string{hub.PoolingFile: `{"pooling_mode_cls_token":true,"pooling_mode_mean_tokens":false}`}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string, opts Options) *Encoder {
	e := must(Open(t.Context(), dir, opts))
	t.Cleanup(func() { e.Close() })
	return e
}

// texts returns one text of each length in words.
func texts(lengths ...int) (all []string) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range lengths {
		var words []string
		for range n {
			words = append(words, []string{"a", "b", "c", "d", ".", "x", "[PAD]"}[rng.IntN(7)])
		}
		all = append(all, strings.Join(words, " "))
	}
	return all
}

// near compares values of about 1 in size.
func near(t *testing.T, e *Encoder, got, want vector) {
	t.Helper()
	miss, tolerance := got.plus(want, -1), map[bool]float64{false: 1e-4, true: 0.05}[e.Quantized]
	if !(math.Sqrt(miss.dot(miss)/float64(len(want))) < tolerance) {
		t.Fatalf("quantized %t:\n got %v\nwant %v", e.Quantized, got, want)
	}
}

func TestAgainstTheReference(t *testing.T) {
	all := texts(0, 1, 3, 14, 30, 31, 63, 200)
	for _, family := range []string{"bert", "roberta"} {
		for _, opts := range []Options{{Float32: true}, {}} {
			r := reference{tiny.New(family, true)}
			byMean, byFirst := open(t, r.Folder(t, nil), opts), open(t, r.Folder(t, firstToken), opts)
			means, firsts := must(byMean.Embed(t.Context(), false, all)), must(byFirst.Embed(t.Context(), false, all))
			scores := must(byMean.Score(t.Context(), "ab c", all))
			for i, text := range all {
				states := r.states(plain(byMean.tokenizer.Encode(text, byMean.Window+2)), tiny.Layers)
				for _, pair := range [][2]vector{{means[i], mean(states)}, {firsts[i], states[0]}} {
					near(t, byMean, make(vector, tiny.Width).plus(pair[0], float32(math.Sqrt(pair[1].dot(pair[1])))), pair[1])
				}
				pair := byMean.tokenizer.Join([]int32{4, 9, 6}, byMean.tokens(text), byMean.Window+2)
				near(t, byMean, scores[i:i+1], r.score(r.states(plain(pair), tiny.Layers)[0]))
			}
		}
	}
}

func TestAdapters(t *testing.T) {
	r, rng := reference{tiny.New("roberta", true)}, rand.New(rand.NewPCG(3, 4))
	dir := r.Folder(t, nil)
	noise := func(n int) vector {
		return make(vector, n).each(func(int, float64) float64 { return rng.NormFloat64() / 4 })
	}
	opts := Options{Deltas: map[string]Delta{}, Layers: 1, Marks: [][]float32{noise(tiny.Width), noise(tiny.Width)}}
	opts.Mark = func(ids []int32) []uint8 { return append(make([]uint8, len(ids)-2), 1, 1) }
	for _, name := range []string{"attention.self.query", "attention.self.value", "attention.output.dense", "intermediate.dense", "output.dense"} {
		full := "roberta.encoder.layer.0." + name + ".weight"
		outputs, inputs := r.Tensors[full].Shape[0], r.Tensors[full].Shape[1]
		d := Delta{Rank: 2, A: noise(2 * inputs), B: noise(outputs * 2), Scale: 1.5}
		for j := range outputs {
			copy(r.row(full, j), r.row(full, j).plus(d.A, d.Scale*d.B[2*j]).plus(d.A[inputs:], d.Scale*d.B[2*j+1]))
		}
		opts.Deltas[map[bool]string{true: full, false: "encoder.layer.0." + name}[len(name)%2 == 0]] = d
	}
	for _, opts.Float32 = range []bool{true, false} {
		e := open(t, dir, opts)
		in := plain(e.tokenizer.Join([]int32{4, 5}, []int32{6}, 99))
		for _, row := range opts.Mark(in.IDs) {
			in.Extra = append(in.Extra, opts.Marks[row])
		}
		got := must(e.PairStates(t.Context(), [][2]string{{"a b", "c"}}))[0]
		for i, want := range r.states(in, 1) {
			near(t, e, got[i], want)
		}
		if room := e.Window - 1; !e.Fits([2]string(texts(1, room-1))) || e.Fits([2]string(texts(1, room))) {
			t.Errorf("a pair should have room for %d tokens", room)
		}
	}
	for name, want := range map[string]string{"encoder.layer.7.output.dense": "no linear layer", "encoder.layer.0.output.dense": "does not fit"} {
		_, err := Open(t.Context(), dir, Options{Deltas: map[string]Delta{name: {Rank: 1, A: noise(3), B: noise(3)}}})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAVectorDependsOnItsTextAlone(t *testing.T) {
	all := texts(5, 60, 1, 33, 0, 17, 64, 2, 41, 9, 58, 30, 3)
	for _, files := range []map[string]string{nil, firstToken} {
		dir := tiny.New("bert", false).Folder(t, files)
		for _, precise := range []bool{true, false} {
			alone, shared := open(t, dir, Options{Threads: 1, Float32: precise}), open(t, dir, Options{Threads: 3, Float32: precise})
			var want [][]float32
			for i := range all {
				want = append(want, must(alone.Embed(t.Context(), false, all[i:i+1]))...)
			}
			check := func(first int) {
				if got := must(shared.Embed(t.Context(), false, all[first:])); !reflect.DeepEqual(got, want[first:]) {
					t.Errorf("the batch from text %d gave other vectors", first)
				}
			}
			var callers sync.WaitGroup
			for first := 0; first <= len(all); first += 3 {
				check(first) // with helpers
			}
			for first := 1; first <= len(all); first += 3 {
				callers.Go(func() { check(first) })
			}
			callers.Wait()
		}
	}
}

func TestClosingBesideCalls(t *testing.T) {
	e := open(t, tiny.New("bert", false).Folder(t, nil), Options{})
	var callers, started sync.WaitGroup
	started.Add(4)
	for range 4 {
		callers.Go(func() {
			_, err := e.Embed(t.Context(), false, texts(3))
			for started.Done(); err == nil; {
				_, err = e.Embed(t.Context(), false, texts(20, 7))
			}
			if !errors.Is(err, ErrClosed) || e.CountTokens("a b") != 2 {
				t.Error(err)
			}
		})
	}
	started.Wait()
	if err := errors.Join(e.Close(), e.Close()); err != nil {
		t.Error(err)
	}
	callers.Wait()
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	dir := tiny.New("bert", false).Folder(t, nil)
	e := open(t, dir, Options{Threads: 1, Marks: [][]float32{make([]float32, tiny.Width)}, Mark: func(ids []int32) []uint8 {
		cancel()
		return make([]uint8, len(ids))
	}})
	_, midway := e.PairStates(ctx, [][2]string{{"a", "b"}, {"c", "d"}})
	_, before := e.Embed(ctx, false, texts(1))
	_, opening := Open(ctx, dir, Options{})
	if errs := []error{midway, before, opening}; slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, context.Canceled) }) {
		t.Error(errs)
	}
	must(e.Embed(t.Context(), false, texts(1))) // its one thread was given back
}

func TestSentenceTransformersSettings(t *testing.T) {
	m := tiny.New("bert", false)
	bare := open(t, m.Folder(t, nil), Options{})
	e := open(t, m.Folder(t, map[string]string{
		hub.TokenizerConfigFile: `{"model_max_length":1e30}`,
		hub.SentenceConfigFile:  "\uFEFF" + `{"max_seq_length":8,"do_lower_case":true}`,
		hub.PromptsFile:         `{"prompts":{"query":"d d ","document":"c "}}`,
	}), Options{})
	got := slices.Concat(must(e.Embed(t.Context(), true, []string{"A B a b a b "})), must(e.Embed(t.Context(), false, []string{"a"})))
	if want := must(bare.Embed(t.Context(), false, []string{"d d a b a b", "c a"})); e.Window != 4 || !reflect.DeepEqual(got, want) {
		t.Errorf("window %d:\n got %v\nwant %v", e.Window, got, want)
	}
}

func TestAFoldersRevisionFollowsItsContents(t *testing.T) {
	m := tiny.New("bert", false)
	revision := func(more map[string]string) string {
		return open(t, m.Folder(t, more), Options{Float32: true}).Revision
	}
	// Stores record this, so a change would make each refuse its own model.
	original := revision(nil)
	if original != "c178e8193de64f3a84b56dfc546b7e4e" {
		t.Errorf("the revision is now %s", original)
	}
	repooled := revision(firstToken)
	m.Tensors["encoder.layer.1.attention.self.key.bias"].Values[3]++
	if retrained := revision(nil); retrained == original || repooled == original {
		t.Errorf("%s, %s and %s should differ", original, repooled, retrained)
	}
}

func TestTheCache(t *testing.T) {
	cache, m := filepath.Join(t.TempDir(), "cache"), tiny.New("bert", false)
	t.Setenv("MEMSTONE_CACHE", cache)
	dir := m.Folder(t, nil)
	embed := func() [][]float32 { return must(open(t, dir, Options{}).Embed(t.Context(), false, texts(9))) }
	want := embed()
	files := must(filepath.Glob(filepath.Join(cache, "*")))
	if len(files) != 2 {
		t.Fatalf("the cache holds %v", files)
	}
	// The larger is the compiled weights, and the other their pages' checksums.
	if must(os.Stat(files[0])).Size() < must(os.Stat(files[1])).Size() {
		slices.Reverse(files)
	}
	written, sound := must(os.Stat(files[0])), must(os.ReadFile(files[0]))
	if !reflect.DeepEqual(embed(), want) || !os.SameFile(written, must(os.Stat(files[0]))) {
		t.Error("the cached weights were not used as they were")
	}
	flipped := slices.Clone(sound)
	flipped[len(flipped)/2] ^= 0x40
	for _, damaged := range [][]byte{flipped, sound[:len(sound)/2], nil, must(os.ReadFile(files[1]))} {
		must(0, os.WriteFile(files[0], damaged, 0o666))
		if !reflect.DeepEqual(embed(), want) || !slices.Equal(must(os.ReadFile(files[0])), sound) {
			t.Errorf("a damaged file of %d bytes was not replaced", len(damaged))
		}
	}
	t.Setenv("MEMSTONE_CACHE", filepath.Join(files[0], "cannot be made"))
	if !reflect.DeepEqual(embed(), want) {
		t.Error("the vector differs without a cache")
	}

	t.Setenv("MEMSTONE_CACHE", cache)
	m.Tensors["embeddings.LayerNorm.bias"].Values[0]++
	must(0, os.WriteFile(filepath.Join(dir, hub.WeightsFile), []byte(m.Files()[hub.WeightsFile]), 0o666))
	if reflect.DeepEqual(embed(), want) {
		t.Error("the cache outlived the weights")
	}
}
