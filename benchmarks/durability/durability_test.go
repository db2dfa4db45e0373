package durability

import (
	"context"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/engine"
)

func TestNothingAcknowledgedIsLost(t *testing.T) {
	n := 30
	if testing.Short() {
		n = 5
	}
	for _, run := range []func(context.Context, int, uint64) (Report, error){PowerCuts, DiskErrors} {
		report, err := run(t.Context(), n, 1)
		if err != nil || len(report.Problems) > 0 || report.Faults != n || report.Acknowledged == 0 {
			t.Errorf("%+v, %v", report, err)
		}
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
