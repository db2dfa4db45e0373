package ann

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"

	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/index/coder"
	"github.com/memstone/memstone/internal/match"
)

// Names lists this project's indexes. "auto" is the default, at default settings.
var Names = []string{"auto", "hnsw", "exact", "coder"}

var efforts = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1, 1.3, 1.7, 2.2, 3}

// putBatch is how many vectors one Put carries, as in a bulk write to a store.
const putBatch = 512

// own is one of this project's indexes, used as a store uses it: searched from a
// private mapping of its saved file, and always with a filter.
type own struct {
	name     string
	set      Set
	dir      string
	x        match.Vectors
	file     mmap.MMap
	effort   float64
	admitAll *match.Set
}

func (o *own) kind() index.Kind {
	switch o.name {
	case "auto":
		return index.Auto(index.HNSWOptions{})
	case "hnsw":
		return index.HNSW(index.HNSWOptions{Effort: o.effort})
	case "coder":
		return coder.New(coder.Options{})
	}
	return index.Exact()
}

func (o *own) settings() []string {
	if o.name != "hnsw" {
		return []string{"default"}
	}
	var names []string
	for _, effort := range efforts {
		names = append(names, fmt.Sprint("effort ", effort))
	}
	return names
}

func (o *own) build(ctx context.Context) (Result, error) {
	o.x, o.admitAll = o.kind().New(len(o.set.Base[0])), new(match.Set)
	ids := make([]uint32, len(o.set.Base))
	for id := range ids {
		ids[id] = uint32(id)
		o.admitAll.Put(uint32(id), true)
	}
	elapsed := buildStopwatch()
	if err := o.put(ctx, ids, o.set.Base); err != nil {
		return Result{}, err
	}
	result := Result{Name: o.name, BuildSeconds: elapsed()}
	if o.name != "coder" { // which would build its graph again
		load, err := o.reopen()
		if err != nil {
			return Result{}, err
		}
		result.FileBytes, result.LoadSeconds = int64(len(o.file)), load
	}
	result.Bytes = o.x.Bytes()
	return result, nil
}

// put writes base[id] for each id.
func (o *own) put(ctx context.Context, ids []uint32, base [][]float32) error {
	for batch := range slices.Chunk(ids, putBatch) {
		items := make([]match.Item, len(batch))
		for i, id := range batch {
			items[i] = match.Item{ID: id, Vectors: base[id : id+1]}
		}
		if err := errors.Join(ctx.Err(), o.x.Put(items)); err != nil {
			return err
		}
	}
	return nil
}

// reopen saves the index and maps it. It returns how long Load took.
func (o *own) reopen() (seconds float64, err error) {
	f, err := os.CreateTemp(o.dir, o.name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	out := bufio.NewWriterSize(f, 2<<20) // as a store writes, so that it is mapped in huge pages
	if err := errors.Join(o.x.Save(out), out.Flush(), o.close()); err != nil {
		return 0, err
	}
	if o.file, err = mmap.Map(f, mmap.COPY, 0); err != nil {
		return 0, err
	}
	elapsed := stopwatch(1)
	o.x, err = o.kind().Load(o.file)
	return elapsed(), err
}

func (o *own) search(setting int) (answers [][]uint32, seconds float64, err error) {
	if o.name == "hnsw" {
		o.effort = efforts[setting]
		if o.x, err = o.kind().Load(o.file); err != nil {
			return nil, 0, err
		}
	}
	answers, seconds = o.searchAmong(o.admitAll)
	return answers, seconds, nil
}

func (o *own) searchAmong(allow *match.Set) (answers [][]uint32, seconds float64) {
	hits, ends := make([]match.Hit, 0, K*len(o.set.Queries)), make([]int, len(o.set.Queries))
	elapsed := stopwatch(1)
	for q, query := range o.set.Queries {
		hits = o.x.Search(hits, query, K, allow)
		ends[q] = len(hits)
	}
	seconds = elapsed()
	answers = make([][]uint32, len(ends))
	for i, q := 0, 0; i < len(hits); i++ {
		for i == ends[q] {
			q++
		}
		answers[q] = append(answers[q], hits[i].ID)
	}
	return answers, seconds
}

func (o *own) close() error {
	if o.x = nil; o.file == nil {
		return nil
	}
	return o.file.Unmap()
}
