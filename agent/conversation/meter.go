package conversation

import (
	"context"
	"hash/maphash"
	"sync"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/window"
)

// What a chat API adds to the text of a request, in tokens.
const (
	perMessage = 4
	perCall    = 8
	perImage   = 1500
)

// meter counts tokens. Each window holds much the same texts as the last, so it keeps
// their counts, under hashes that hold on to no text.
type meter struct {
	scope *engine.Scope
	own   func(string) int
	seed  maphash.Seed

	mu    sync.Mutex
	known map[uint64]int
}

const maxKnown = 1 << 15

func newMeter(scope *engine.Scope, own func(string) int) *meter {
	return &meter{scope: scope, own: own, seed: maphash.MakeSeed(), known: map[uint64]int{}}
}

// price sets the cost of each turn as it would be sent.
func (m *meter) price(ctx context.Context, turns ...*turn) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.known) > maxKnown {
		clear(m.known)
	}
	var fresh []string
	hashes := make([]uint64, len(turns))
	for i, t := range turns {
		text := t.billed()
		hashes[i] = maphash.String(m.seed, text)
		if _, ok := m.known[hashes[i]]; !ok {
			fresh = append(fresh, text)
		}
	}
	if err := m.learn(ctx, fresh); err != nil {
		return err
	}
	for i, t := range turns {
		t.cost = m.known[hashes[i]] + perMessage + perCall*len(t.ToolCalls)
		for _, p := range t.Parts {
			if p.ImageURL != "" {
				t.cost += perImage
			}
		}
	}
	return nil
}

func (m *meter) learn(ctx context.Context, texts []string) error {
	if m.own != nil || len(texts) == 0 {
		for _, text := range texts {
			m.known[maphash.String(m.seed, text)] = max(m.own(text), 0)
		}
		return nil
	}
	counts, err := m.scope.CountTokens(ctx, texts...)
	for i, n := range counts {
		m.known[maphash.String(m.seed, texts[i])] = max(n, window.Estimate(texts[i]))
	}
	return err
}
