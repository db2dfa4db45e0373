package engine_test

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/memstone/memstone/engine"
)

// earlierJudge stands in for an earlier local judge: it gives each listed pair a relation,
// under the local judge's name unless it has one of its own.
type earlierJudge struct {
	name      string
	relations map[engine.Pair]engine.Relation
}

func (j earlierJudge) Judge(_ context.Context, pairs []engine.Pair) ([]engine.Verdict, error) {
	verdicts := make([]engine.Verdict, len(pairs))
	for i, p := range pairs {
		verdicts[i] = engine.Verdict{Relation: engine.Compatible, Decision: engine.Decision{Judge: j.name}}
		if relation, listed := j.relations[p]; listed {
			verdicts[i].Relation = relation
		}
	}
	return verdicts, nil
}

func TestAReviewMendsOnlyWhatTheLocalJudgeGotWrong(t *testing.T) {
	needModels(t)
	const (
		piano, boiler     = "My son plays the piano", "The boiler was serviced"
		left, tall        = "I am left-handed", "I am tall"
		oslo, fence, lima = "I live in Oslo", "The fence is painted green", "I live in Lima"
		pixel, iphone     = "My phone is a Pixel", "My phone is an iPhone"
		chess, dentist    = "I play chess", "My dentist is Dr Varga"
		tulips, printer   = "Tulips are my favourite flower", "The printer needs toner"
		scarf, tram       = "I knit scarves", "The tram stops outside"
	)
	mistakes := map[engine.Pair]engine.Relation{
		{Old: piano, New: boiler}:   engine.Exclusive,
		{Old: left, New: tall}:      engine.Same,
		{Old: oslo, New: fence}:     engine.Exclusive,
		{Old: pixel, New: iphone}:   engine.Exclusive,
		{Old: chess, New: dentist}:  engine.Unsure,
		{Old: tulips, New: printer}: engine.Unsure,
		{Old: scarf, New: tram}:     engine.Exclusive,
	}
	ctx, dir := t.Context(), t.TempDir()
	ids := map[string]string{}
	write := func(judge string, texts ...string) {
		e := openDir(t, dir, engine.Options{Judge: earlierJudge{judge, mistakes}})
		for _, text := range texts {
			r, err := scopeOf(t, e, "ana").Remember(ctx, engine.Entry{Text: text, Nature: engine.NatureState})
			check(t, err)
			ids[text] = r.ID
		}
		check(t, e.Close())
	}
	write("local", piano, boiler, left, tall, oslo, fence, lima, pixel, iphone, chess, dentist, tulips, printer)
	write("llm:some", scarf, tram)

	e := openDir(t, dir, engine.Options{})
	ana := scopeOf(t, e, "ana")
	check(t, ana.Resolve(ctx, ids[tulips]))
	_, err := ana.Apply(ctx, engine.Transaction{Put: []engine.Entry{{Text: "Never book me a night flight"}}})
	check(t, err)
	before := exportOf(t, e)

	want := map[string]string{
		piano: "superseded > current",
		tall:  "merged > current",
		oslo:  "superseded > superseded",
		chess: "conflict > current",
	}
	for _, apply := range []bool{false, true} {
		review, err := ana.Review(ctx, engine.ReviewOptions{Apply: apply})
		check(t, err)
		got := map[string]string{}
		for _, f := range review.Findings {
			got[f.Memory.Text] = string(f.Was + " > " + f.Now)
		}
		if !maps.Equal(got, want) || review.Examined != 5 || review.Natures != 1 {
			t.Fatalf("found %v in %d links, and %d facts with no nature; want %v", got, review.Examined, review.Natures, want)
		}
		if changed := string(exportOf(t, e)) != string(before); changed != apply {
			t.Fatalf("with Apply %v, the store changed: %v", apply, changed)
		}
	}

	successors := map[string]string{piano: "", oslo: ids[lima], pixel: ids[iphone], printer: ids[tulips], scarf: ids[tram]}
	for text, successor := range successors {
		if m, err := ana.Get(ctx, ids[text]); err != nil || m.SupersededBy != successor {
			t.Errorf("%q is superseded by %q, want %q (%v)", text, m.SupersededBy, successor, err)
		}
	}
	again, err := ana.Review(ctx, engine.ReviewOptions{Apply: true})
	if err != nil || len(again.Findings)+again.Natures > 0 {
		t.Errorf("a second review gave %+v, %v", again, err)
	}
	agent, err := e.Scope("ana", engine.AsAgent())
	check(t, err)
	if _, err := agent.Review(ctx, engine.ReviewOptions{Apply: true}); !errors.Is(err, engine.ErrDenied) {
		t.Errorf("an agent's review gave %v", err)
	}
}
