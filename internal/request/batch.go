package request

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lines"
)

// Answer is the outcome of one line of a batch. An error names its line.
type Answer[T any] struct {
	Value T
	Err   error
}

func onLine(line lines.Line, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", line.Number, err)
}

// Batch carries out requests that come as JSON Lines.
type Batch struct {
	Engine *engine.Engine
	// Scope is for the lines that name none. Reach widens what each line's scope reads.
	Scope string
	Reach []engine.ScopeOption
}

// scope takes a pointer so that an empty name is an error, and not the default.
func (b Batch) scope(named *string) (*engine.Scope, error) {
	if named == nil {
		return b.Engine.Scope(b.Scope, b.Reach...)
	}
	return b.Engine.Scope(*named, b.Reach...)
}

// maxWriters is how many scopes are written at once.
const maxWriters = 32

// Remember writes each scope's lines in order, and the scopes side by side so that they
// share a sync. It returns an answer for each line.
func (b Batch) Remember(ctx context.Context, batch []lines.Line, defaults engine.Entry) []Answer[engine.Result] {
	type run struct {
		scope   *engine.Scope
		entries []engine.Entry
		places  []int // of the entries in the batch
	}
	answers := make([]Answer[engine.Result], len(batch))
	runs := map[string]*run{}
	for i, line := range batch {
		scope, entry, err := b.readEntry(line, defaults)
		if err != nil {
			answers[i].Err = err
			continue
		}
		r := runs[scope.Path()]
		if r == nil {
			r = &run{scope: scope}
			runs[scope.Path()] = r
		}
		r.entries = append(r.entries, entry)
		r.places = append(r.places, i)
	}
	var writers errgroup.Group
	writers.SetLimit(maxWriters)
	for _, r := range runs {
		writers.Go(func() error {
			results, _ := r.scope.RememberBatch(ctx, r.entries) // Each result has its own error.
			for j, i := range r.places {
				answers[i] = Answer[engine.Result]{results[j], onLine(batch[i], results[j].Err)}
			}
			return nil
		})
	}
	_ = writers.Wait() // No writer returns an error.
	return answers
}

func (b Batch) readEntry(line lines.Line, defaults engine.Entry) (*engine.Scope, engine.Entry, error) {
	var r struct {
		Entry
		Scope *string `json:"scope"`
	}
	line, r.Vector = line.CutVector()
	if err := lines.Decode(line, &r); err != nil {
		return nil, engine.Entry{}, err
	}
	entry, err := r.Over(defaults)
	if err != nil {
		return nil, engine.Entry{}, onLine(line, err)
	}
	scope, err := b.scope(r.Scope)
	return scope, entry, onLine(line, err)
}

// Recall answers the lines on every core, and returns an answer for each.
func (b Batch) Recall(ctx context.Context, batch []lines.Line, defaults engine.Query) []Answer[engine.Results] {
	answers := make([]Answer[engine.Results], len(batch))
	workers := min(runtime.GOMAXPROCS(0), len(batch))
	var readers sync.WaitGroup
	for first := range workers {
		readers.Go(func() {
			for i := first; i < len(batch); i += workers {
				answers[i].Value, answers[i].Err = b.recall(ctx, batch[i], defaults)
			}
		})
	}
	readers.Wait()
	return answers
}

func (b Batch) recall(ctx context.Context, line lines.Line, defaults engine.Query) (engine.Results, error) {
	var r struct {
		Query
		Scope *string `json:"scope"`
		// K hides the query's own, to tell 0, which a line may not ask for, from no number.
		K *int `json:"k"`
	}
	line, r.Vector = line.CutVector()
	if err := lines.Decode(line, &r); err != nil {
		return engine.Results{}, err
	}
	if r.K != nil {
		if *r.K == 0 {
			return engine.Results{}, onLine(line, fault.Invalid("k must be at least 1"))
		}
		r.Query.K = *r.K
	}
	query, err := r.Over(defaults)
	if err != nil {
		return engine.Results{}, onLine(line, err)
	}
	scope, err := b.scope(r.Scope)
	if err != nil {
		return engine.Results{}, onLine(line, err)
	}
	scope, err = r.InZone(scope)
	if err != nil {
		return engine.Results{}, onLine(line, err)
	}
	results, err := scope.Search(ctx, query)
	return results, onLine(line, err)
}

// Embed returns the vector of each line's text. The error is for a failure of the model.
func Embed(ctx context.Context, scope *engine.Scope, purpose embed.Purpose, batch []lines.Line) ([]Answer[[]float32], error) {
	answers := make([]Answer[[]float32], len(batch))
	var texts []string
	var places []int
	for i, line := range batch {
		var r struct {
			Text string `json:"text"`
		}
		if err := lines.Decode(line, &r); err != nil {
			answers[i].Err = err
			continue
		}
		if err := (engine.Entry{Text: r.Text}).Validate(); err != nil {
			answers[i].Err = onLine(line, err)
			continue
		}
		texts = append(texts, r.Text)
		places = append(places, i)
	}
	vectors, err := scope.Embed(ctx, purpose, texts...)
	if err != nil {
		return nil, err
	}
	for j, i := range places {
		answers[i].Value = vectors[j]
	}
	return answers, nil
}
