//go:build !windows

package index_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/index/coder"
	"github.com/memstone/memstone/internal/match"
)

// Replacing and deleting are what make the library itself panic. Its recall is
// low, but all else that a search promises must hold.
func TestCoderBearsReplacingAndDeleting(t *testing.T) {
	set, x := ann.Clustered(300, 20, 8, 30), newJudged(t, coder.New(coder.Options{}), 8)
	x.fill(set.Base)
	for id := range uint32(250) {
		if x.remove(id); id%5 == 0 {
			x.put(match.Item{ID: id + 50, Vectors: set.Base[id : id+2]})
		}
		if id%50 == 49 {
			x.needRecall(0.3, set.Queries, 10, nil)
			x.needRecall(0.3, set.Queries, 10, setOf(300, func(id int) bool { return id%4 == 0 }))
		}
	}
	gone, _ := binary.Append(nil, binary.LittleEndian, set.Base[2])
	if bytes.Contains(saved(t, x), gone) {
		t.Error("a deleted vector was saved")
	}
	x.reopen()
	x.needRecall(0.3, set.Queries, 10, nil)
	if _, err := x.kind.Load(saved(t, graph.New(8))); err == nil {
		t.Error("another kind's file loads")
	}
}
