package storage_test

import (
	"testing"

	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/storage"
)

// heldKind loads indexes that link nothing in the background until they are let.
type heldKind struct {
	index.Kind
	let, linked chan struct{}
}

type heldIndex struct {
	match.Vectors
	match.LateLinker
	kind heldKind
}

func (k heldKind) Load(data []byte) (match.Vectors, error) {
	x, err := k.Kind.Load(data)
	if err != nil {
		return nil, err
	}
	return heldIndex{x, x.(match.LateLinker), k}, nil
}

func (x heldIndex) LinkSome() bool {
	<-x.kind.let
	more := x.LateLinker.LinkSome()
	if !more {
		close(x.kind.linked)
	}
	return more
}

// If a search waits for the linking, or the linking never comes, the test does not end.
func TestUnsavedVectorsAreFoundAtOnceAndLinkedLater(t *testing.T) {
	dir, graph := t.TempDir(), index.HNSW(index.HNSWOptions{})
	for _, numbers := range [][2]int{{0, 300}, {300, 400}} { // the second are too few to be saved
		o := open(t, storage.Folder(dir, storage.Options{Index: graph}))
		o.write(t, numbers[0], numbers[1])
		check(t, o.Close())
	}
	held := heldKind{graph, make(chan struct{}), make(chan struct{})}
	o := open(t, storage.Folder(dir, storage.Options{Index: held}))
	findsAll := func(when string) {
		for n := 290; n < 400; n++ {
			if !o.finds(t, n) {
				t.Errorf("memory %d is not found %s", n, when)
			}
		}
	}
	findsAll("before it is linked")
	close(held.let)
	<-held.linked
	findsAll("once it is linked")
	o.sound(t)
}
