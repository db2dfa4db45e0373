package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// The remembered selections, threads and pages must match a plain test of every record,
// however records and the moment change.
func TestAgainstPlainRecords(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	c, records := New(1), map[uint32]*record.Record{}
	sometime := func() int64 { return []int64{record.Never, rng.Int64N(100)}[rng.IntN(2)] }
	var now int64
	for step := range 6000 {
		slot := c.FreeSlots(1)[0]
		if len(records) > 2*rememberFrom {
			slot = rng.Uint32N(2 * rememberFrom)
		}
		if delete(records, slot); rng.IntN(5) == 0 {
			c.Remove(slot)
		} else {
			records[slot] = &record.Record{
				Seq: uint64(step + 1), Kind: record.Message, Session: fmt.Sprint(rng.IntN(3)), Tags: []string{fmt.Sprint(rng.IntN(2))},
				At: rng.Int64N(100), Until: sometime(), Expires: sometime(),
			}
			c.Put(slot, records[slot])
		}
		if step%1500 == 1499 {
			var saved bytes.Buffer
			err := c.Save(&saved)
			if c, _ = Load(saved.Bytes(), 1); c == nil || err != nil {
				t.Fatal("saving and loading failed: ", err)
			}
		}
		if step%7 != 0 {
			continue
		}
		now = (now + rng.Int64N(4) + 99) % 100
		f := &store.Filter{Moment: record.Moment{Valid: now, Clock: now / 2}, Tags: []string{"1"}, Validity: store.Validity(rng.IntN(3))}
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(records)), func(slot uint32) bool {
			return records[slot].Tags[0] != "1" || !f.Validity.Admits(records[slot].Status(f.Moment))
		})
		set := c.Select(f)
		if !slices.Equal(slices.Collect(set.All()), want) || c.Len() != len(records) {
			t.Fatalf("step %d: the selection is wrong", step)
		}
		slices.SortFunc(want, func(a, b uint32) int { return cmp.Compare(records[b].Seq, records[a].Seq) })
		if got := c.Page(set, 0, 5, true); !slices.Equal(got, want[:min(5, len(want))]) {
			t.Fatalf("step %d: got the page %v of %v", step, got, want)
		}
		if len(want) > 0 {
			checkNext(t, c, records, want[0])
		}
	}
}

func checkNext(t *testing.T, c *Catalog, records map[uint32]*record.Record, slot uint32) {
	order := func(a, b uint32) int {
		return cmp.Or(cmp.Compare(records[a].At, records[b].At), cmp.Compare(records[a].Seq, records[b].Seq))
	}
	later := slices.DeleteFunc(slices.SortedFunc(maps.Keys(records), order), func(other uint32) bool {
		return records[other].Session != records[slot].Session || order(other, slot) <= 0
	})
	if _, after := c.Neighbours(slot, 2, c.Select(&store.Filter{Validity: store.Any})); !slices.Equal(after, later[:min(2, len(later))]) {
		t.Fatalf("after slot %d come %v, not %v", slot, later, after)
	}
}
