package llmtest

import (
	"context"
	"strings"

	"github.com/memstone/memstone/engine"
)

// A fact of two claims, and a later one that MoveJudge takes to replace the first.
const (
	TwoClaims = "I live in Moscow and I keep bees"
	Move      = "I live in Tbilisi"
)

// MoveJudge outdates "I live in Moscow" when Move is written, for tests of how an
// outdated claim is shown. It finds all else compatible.
type MoveJudge struct{}

// Judge implements engine.Judge.
func (MoveJudge) Judge(_ context.Context, pairs []engine.Pair) ([]engine.Verdict, error) {
	const claim = "I live in Moscow"
	verdicts := make([]engine.Verdict, len(pairs))
	for i, p := range pairs {
		verdicts[i].Relation = engine.Compatible
		if p.New == Move && strings.Contains(p.Old, claim) {
			verdicts[i] = engine.Verdict{Relation: engine.Exclusive, Stale: claim}
		}
	}
	return verdicts, nil
}
