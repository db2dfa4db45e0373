package storage_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

// putEdition puts a document of 600 passages. From one edition to the next, half of them are
// replaced, and the others are turns that change places.
func (o *opened) putEdition(t *testing.T, edition int) {
	t.Helper()
	_, err := o.PutDocument(t.Context(), engine.Document{ID: "book"}, func(yield func(engine.Entry, error) bool) {
		for n := range 300 {
			turn := engine.Entry{Kind: engine.KindMessage, Text: fmt.Sprintf("turn t%dx", (n+edition)%300)}
			passage := engine.Entry{Text: fmt.Sprintf("edition%dx p%dx", edition, n), Vector: vector(n)}
			if !yield(turn, nil) || !yield(passage, nil) {
				return
			}
		}
	})
	check(t, err)
}

// inSight describes every memory that a listing gives, and what a search and an id lead to.
func (o *opened) inSight(t *testing.T) (seen []string) {
	t.Helper()
	all, err := o.List(t.Context(), engine.Listing{All: true})
	check(t, err)
	for _, m := range all {
		again, err := o.Get(t.Context(), m.ID)
		if check(t, err); !reflect.DeepEqual(again, m) {
			t.Fatalf("the listing has %+v, and its id leads to %+v", m, again)
		}
		seen = append(seen, fmt.Sprint(m.ID, m.Place.Index, m.Text))
	}
	hits, err := o.Recall(t.Context(), engine.Query{Text: "p299x", Mode: engine.ModeKeyword})
	check(t, err)
	for _, h := range hits {
		seen = append(seen, h.Text)
	}
	return seen
}

func TestACrashLeavesOneVersionOfALargeDocumentWhole(t *testing.T) {
	dir := t.TempDir()
	o := open(t, folder(dir))
	o.putEdition(t, 1)
	before := o.inSight(t)
	check(t, o.Close())
	o = open(t, folder(dir))
	saved := contents(t, dir)
	o.putEdition(t, 2)
	after := o.inSight(t)

	// A crash keeps a start of the log, and the index file that this start names.
	files := contents(t, dir)
	for name := range saved {
		if strings.HasSuffix(name, ".idx") {
			files[name] = saved[name]
		}
	}
	log := "records/" + filepath.Base(slices.Max(matching(t, dir, "records/*.log")))
	const cuts = 6
	unfinished := 0
	for cut := 2; cut < cuts; cut++ {
		crashed := maps.Clone(files)
		crashed[log] = files[log][:len(files[log])*cut/cuts]
		dir, err := filepath.EvalSymlinks(plant(t, crashed))
		check(t, err)

		readOnly := open(t, store.On(refusing(dir, syscall.EROFS), folder(dir)))
		seen := readOnly.inSight(t)
		isNew := slices.Equal(seen, after)
		if !isNew && !slices.Equal(seen, before) {
			t.Fatalf("cut %d shows neither version whole", cut)
		}
		stats, err := readOnly.Stats(t.Context())
		check(t, err)
		check(t, readOnly.Close())

		places := []string{dir}
		if isNew && stats.Records > 601 {
			unfinished++
			places = append(places, filepath.Join(t.TempDir(), "rescued"))
			_, err := storage.Rescue(t.Context(), dir, places[1])
			check(t, err)
		}
		for _, place := range places {
			finishAndErase(t, place, seen)
		}
	}
	if unfinished == 0 {
		t.Error("no cut fell within the switch")
	}
}

func finishAndErase(t *testing.T, dir string, want []string) {
	t.Helper()
	o := open(t, folder(dir))
	if !slices.Equal(o.inSight(t), want) {
		t.Fatalf("%s shows another version once it can be written", dir)
	}
	o.sound(t)
	_, err := o.Erase(t.Context(), engine.Erasure{Documents: []string{"book"}})
	check(t, err)
	check(t, o.Close())
	for name, data := range contents(t, dir) {
		if strings.Contains(data, "edition") || o.warnings != nil {
			t.Fatalf("%s holds erased text, or the store warned: %v", name, o.warnings)
		}
	}
}
