package facts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine"
)

// Speed is what a write costs in a full scope. Times are medians.
type Speed struct {
	Facts int `json:"facts"`
	// CommitMs is a write with its vector supplied and nothing to judge.
	CommitMs float64  `json:"commit_ms"`
	Timings  []Timing `json:"timings"`
}

// Timing is one sort of write, beside the embedding of the same texts.
type Timing struct {
	Name    string  `json:"name"`
	Writes  int     `json:"writes"`
	EmbedMs float64 `json:"embed_ms"`
	WriteMs float64 `json:"write_ms"`
}

// The scope is a staff directory: few patterns and many people, so that every
// fact has hundreds of neighbours that differ from it in a name or a value.
var (
	givenNames = strings.Fields("Ana Ben Chloe Dmitri Emeka Fatima Greta Hugo Ines Jonas Kenji Leila Marta Nils Omar Priya Rosa Stefan Tessa Viktor")
	nameStarts = strings.Fields("Ash Bar Cald Dun Elm Fair Gold Hart Kings Lang")
	nameEnds   = strings.Fields("ford well ley more wick by ton wood field stone")
	patterns   = []string{
		"%s sits at desk %d.", "%s has %d days of leave left.", "The phone extension of %s is %d.", "%s parks in bay %d.",
		"%s has a travel budget of %d euros.", "The locker of %s is number %d.", "%s works %d hours a month.",
		"%s lives at %d Station Road.", "%s has a mailbox quota of %d GB.", "The daily rate of %s is %d dollars.",
	}
)

// MaxFacts is the largest scope that MeasureSpeed can fill with distinct facts.
const MaxFacts = 20_000

func directoryFact(i, version int) string {
	person := i / len(patterns)
	family := person / len(givenNames)
	name := givenNames[person%len(givenNames)] + " " + nameStarts[family%len(nameStarts)] + nameEnds[family/len(nameStarts)]
	return fmt.Sprintf(patterns[i%len(patterns)], name, 10+(i*37+version*11)%190)
}

// MeasureSpeed fills an empty scope with size facts, then times single writes:
// updates of those facts, and facts about other things. Each is counted by
// whether a judge was in fact asked.
func MeasureSpeed(ctx context.Context, scope *engine.Scope, size int) (Speed, error) {
	if size < 1 || size > MaxFacts {
		return Speed{}, fmt.Errorf("the scope must hold between 1 and %d facts, not %d", MaxFacts, size)
	}
	others, err := BuiltIn()
	if err != nil {
		return Speed{}, err
	}
	entries := make([]engine.Entry, size)
	for i := range entries {
		entries[i] = engine.Entry{Text: directoryFact(i, 0), Key: fmt.Sprint(i), Nature: engine.NatureState} // these spare the judge
	}
	if _, err := scope.RememberBatch(ctx, entries); err != nil {
		return Speed{}, err
	}
	t := timer{scope: scope, embeds: map[bool][]float64{}, writes: map[bool][]float64{}}
	for i := range min(size, 100) {
		err := errors.Join(t.time(ctx, directoryFact(i*7919%size, 1)), t.time(ctx, others.Pairs[i].Old))
		if err != nil {
			return Speed{}, err
		}
	}
	speed := Speed{Facts: size, CommitMs: median(t.commits)}
	for i, name := range []string{"no near candidate", "judged"} {
		if judged := i == 1; len(t.writes[judged]) > 0 {
			speed.Timings = append(speed.Timings, Timing{name, len(t.writes[judged]), median(t.embeds[judged]), median(t.writes[judged])})
		}
	}
	return speed, nil
}

// timer keeps milliseconds by whether the write was judged.
type timer struct {
	scope          *engine.Scope
	commits        []float64
	embeds, writes map[bool][]float64
}

func (t *timer) time(ctx context.Context, text string) error {
	start := time.Now()
	lap := func() float64 {
		before := start
		start = time.Now()
		return float64(start.Sub(before)) / float64(time.Millisecond)
	}
	vectors, err := t.scope.Embed(ctx, embed.Passage, text)
	if err != nil {
		return err
	}
	embedding := lap()
	result, err := t.scope.Remember(ctx, engine.Entry{Text: text})
	if err != nil {
		return err
	}
	if result.Warning != "" {
		return errors.New(result.Warning)
	}
	judged := result.Judge != "" && result.Judge != "text"
	t.embeds[judged], t.writes[judged] = append(t.embeds[judged], embedding), append(t.writes[judged], lap())
	_, err = t.scope.Remember(ctx, engine.Entry{Text: text, Kind: engine.KindMessage, Vector: vectors[0]})
	t.commits = append(t.commits, lap())
	return err
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
