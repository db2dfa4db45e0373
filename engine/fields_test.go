package engine

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/testkit/filled"
)

// fullRecord returns a valid record with every field set.
func fullRecord() *record.Record {
	r := filled.Of[record.Record]()
	r.Kind = record.Fact
	r.Flags = record.Pinned | record.Forgotten | record.Undated | record.Unindexed | record.Wording | record.Dependent | record.Rule | record.OffProfile
	r.Meta = []record.Field{{Key: "k", Text: "v"}}
	r.Confirmed = r.At + 1
	r.SupersededBy = record.ID{2}
	return &r
}

func TestEveryFieldOfAMemoryComesFromTheRecord(t *testing.T) {
	m := memoryOf(wire.Found{Record: fullRecord(), Status: record.IsForgotten, Zone: "Asia/Tbilisi"})
	for _, part := range []any{m, m.Decision, m.Place, m.Outdated[0]} {
		if missing := filled.Unset(part); missing != nil {
			t.Errorf("memoryOf leaves out %v", missing)
		}
	}
}

func TestEveryFieldOfARecordSurvivesAnExport(t *testing.T) {
	data, err := json.Marshal(lineOf(wire.Exported{Found: wire.Found{Record: fullRecord(), Status: record.IsForgotten}}))
	if err != nil {
		t.Fatal(err)
	}
	var line exportLine
	if err := json.Unmarshal(data, &line); err != nil {
		t.Fatal(err)
	}
	d, err := line.draft()
	want := fullRecord()
	want.Seq, want.Version, want.Retention = 0, 0, 0 // these belong to the scope
	if err != nil || !reflect.DeepEqual(d.Record, want) {
		t.Errorf("got %+v, %v\nwant %+v", d.Record, err, want)
	}
}

func TestEveryFieldOfAnEntryReachesTheOwner(t *testing.T) {
	full := filled.Of[Entry]()
	full.Kind, full.Source, full.Nature = KindFact, SourceAgent, NatureRule
	full.Until = full.At.Add(time.Hour)
	full.From = []string{record.NewID().String()}
	full.Replaces = slices.Clone(full.From)
	want, err := full.draft()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range filled.Set(full) {
		without := full
		reflect.ValueOf(&without).Elem().FieldByName(name).SetZero()
		if name == "Kind" {
			without.Kind, without.Nature = KindNote, "" // a fact is the default
		}
		if got, err := without.draft(); err != nil || reflect.DeepEqual(got, want) {
			t.Errorf("%s changes nothing in the draft (%v)", name, err)
		}
	}
}
