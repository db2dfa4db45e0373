package transformer

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/memstone/memstone/internal/nn/encoder/tiny"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tinyModel(t *testing.T, opts Options) *Model {
	files := tiny.New("bert", true).Files()
	recipe := Recipe{
		Config:    must(ParseConfig([]byte(files["config.json"]))),
		Weights:   must(safetensors.Parse([]byte(files["model.safetensors"]))),
		Quantized: true,
		Samples:   []Input{text(9)},
	}
	return must(Load(recipe.Config, recipe.Weights, must(Compile(t.Context(), recipe)), true, opts))
}

func text(tokens int) Input {
	input := Input{IDs: make([]int32, tokens), Types: make([]uint8, tokens)}
	for i := range input.IDs {
		input.IDs[i] = int32((i*i + tokens) % len(tiny.Words))
	}
	return input
}

// call is a Run on another goroutine.
type call struct {
	done    chan struct{}
	results [][]float32
	err     error
}

func (c *call) wait() ([][]float32, error) {
	<-c.done
	return c.results, c.err
}

// heldModel has one thread, which is kept busy until release, so that calls queue up.
type heldModel struct {
	*Model
	held *scratch
	// packs has the number of jobs in each pack that has started.
	packs []int
	// starting, if set, is called as each pack starts.
	starting func()
}

func hold(t *testing.T, unshared bool) *heldModel {
	m := &heldModel{Model: tinyModel(t, Options{Threads: 1, Unshared: unshared})}
	m.held = m.crew.borrow()
	m.crew.run = func(team *team, jobs []*job) {
		m.packs = append(m.packs, len(jobs))
		if m.starting != nil {
			m.starting()
		}
		m.runPack(team, jobs)
	}
	return m
}

func (m *heldModel) release() { m.crew.giveBack(m.held) }

func (m *heldModel) queued() int {
	m.crew.mu.Lock()
	defer m.crew.mu.Unlock()
	return len(m.crew.queue)
}

// enqueue returns once the call is waiting for the thread.
func (m *heldModel) enqueue(ctx context.Context, output Output, inputs ...Input) *call {
	c, before := &call{done: make(chan struct{})}, m.queued()
	go func() {
		c.results, c.err = m.Run(ctx, output, inputs)
		close(c.done)
	}()
	for m.queued() == before {
		runtime.Gosched()
	}
	return c
}

// checkAlone compares a call's results with those of the same inputs on an idle model.
func (m *heldModel) checkAlone(t *testing.T, c *call, output Output, inputs ...Input) {
	t.Helper()
	got, err := c.wait()
	if want := must(m.Run(t.Context(), output, inputs)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and %v, want %v", err, got, want)
	}
}

func TestWaitingCallsShareAPack(t *testing.T) {
	outputs := []Output{Score, Score, Score, Mean, Mean, All, All, First, First}
	for unshared, want := range map[bool][]int{false: {3, 2, 2, 2}, true: slices.Repeat([]int{1}, len(outputs))} {
		m := hold(t, unshared)
		var calls []*call
		for i, output := range outputs {
			calls = append(calls, m.enqueue(t.Context(), output, text(1+i), text(20-i)))
		}
		m.release()
		for _, c := range calls {
			must(c.wait())
		}
		if !slices.Equal(m.packs, want) {
			t.Errorf("the packs had %v jobs, want %v", m.packs, want)
		}
		for i, output := range outputs {
			m.checkAlone(t, calls[i], output, text(1+i), text(20-i))
		}
	}
}

func TestBadInputFailsOnlyItsOwnCall(t *testing.T) {
	unknown, infinite := text(5), text(6)
	unknown.IDs[2] = int32(len(tiny.Words))
	infinite.Extra = slices.Repeat([][]float32{{float32(math.Inf(1))}}, 6)
	for _, output := range []Output{Mean, First, Score, All} {
		m := hold(t, false)
		before := m.enqueue(t.Context(), output, text(7))
		bad := []*call{m.enqueue(t.Context(), output, infinite), m.enqueue(t.Context(), output, text(2), unknown)}
		after := m.enqueue(t.Context(), output, text(3))
		if _, err := m.Run(t.Context(), output, []Input{text(0)}); err == nil {
			t.Error("an empty input was taken")
		}
		m.release()
		for i, c := range bad {
			if results, err := c.wait(); err == nil || results != nil {
				t.Errorf("bad call %d gave %v and %v", i, results, err)
			}
		}
		if !slices.Equal(m.packs, []int{4}) {
			t.Errorf("the packs had %v jobs", m.packs)
		}
		m.checkAlone(t, before, output, text(7))
		m.checkAlone(t, after, output, text(3))
	}
}

func TestCancellingEndsOnlyItsOwnCall(t *testing.T) {
	m := hold(t, false)
	early, cancelEarly := context.WithCancel(t.Context())
	late, cancelLate := context.WithCancel(t.Context())
	defer cancelLate()
	running, queued := m.enqueue(late, Mean, text(4)), m.enqueue(early, Mean, text(5))
	patient := m.enqueue(t.Context(), Mean, text(6))
	cancelEarly()
	<-queued.done
	m.starting = func() {
		cancelLate()
		<-running.done // it does not wait for its pack
	}
	m.release()
	must(patient.wait())
	if !errors.Is(queued.err, context.Canceled) || !errors.Is(running.err, context.Canceled) || !slices.Equal(m.packs, []int{2}) {
		t.Errorf("the errors are %v and %v, and the packs had %v jobs", queued.err, running.err, m.packs)
	}
	m.checkAlone(t, patient, Mean, text(6))
}

func TestSplitKeepsOrderAndFitsPacks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		inputs, longest := make([]Input, 1+rng.IntN(40)), 1+rng.IntN(2*packTokens)
		for i := range inputs {
			inputs[i] = text(1 + rng.IntN(longest))
		}
		parts := split(inputs)
		if !reflect.DeepEqual(slices.Concat(parts...), inputs) {
			t.Fatal("the parts are not the inputs")
		}
		for _, part := range parts {
			if len(part) > 1 && countTokens(part) > packTokens {
				t.Fatalf("a part has %d tokens", countTokens(part))
			}
		}
	}
}
