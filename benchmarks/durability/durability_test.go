package durability

import (
	"context"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/engine"
)

func TestNothingAcknowledgedIsLost(t *testing.T) {
	n := 100
	if testing.Short() {
		n = 10
	}
	for _, run := range []func(context.Context, int, uint64) (Report, error){PowerCuts, DiskErrors} {
		report, err := run(t.Context(), n, 1)
		if err != nil || len(report.Problems) > 0 || report.Faults != n || report.Acknowledged == 0 {
			t.Errorf("%+v, %v", report, err)
		}
	}
}

func TestDamageIsNeverMadeWorse(t *testing.T) {
	n := 120
	if testing.Short() {
		n = 12
	}
	report, err := Damage(t.Context(), t.TempDir(), n, 1)
	if err != nil || len(report.Problems) > 0 || report.Faults != n {
		t.Errorf("%+v, %v", report, err)
	}
	if !testing.Short() && len(report.Outcomes) < 3 {
		t.Errorf("some outcome was never reached: %v", report.Outcomes)
	}
}

func TestHistoriesAcrossAHandOverAreLinearizable(t *testing.T) {
	report, err := HandOvers(t.Context(), "", t.TempDir(), 5, 1)
	if err != nil || len(report.Problems) > 0 || report.Acknowledged == 0 {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestTheJudgeNoticesAStaleRead(t *testing.T) {
	h := history{ops: []porcupine.Operation{
		{Input: call{"k", "new"}, Output: "", Call: 0, Return: 1},
		{Input: call{key: "k"}, Output: "", Call: 2, Return: 3},
	}}
	if len(h.judge()) == 0 {
		t.Error("a read that missed an acknowledged write passed")
	}
}

func TestTheAuditNoticesALoss(t *testing.T) {
	e, err := open(t.Context(), vfs.NewMem())
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	s, _ := e.Scope(root)
	twice := engine.Entry{Text: "twice", Kind: engine.KindMessage}
	if _, err := s.RememberBatch(t.Context(), []engine.Entry{twice, twice}); err != nil {
		t.Fatal(err)
	}
	l := newLedger()
	l.wrote("01JC4Q9Z8M2X7V5T3R1N0B6K4D", "never stored")
	if problems, err := l.audit(t.Context(), e); err != nil || len(problems) != 2 {
		t.Errorf("got %q, %v; want one double and one loss", problems, err)
	}
}
