package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/format"
	"github.com/memstone/memstone/ingest/internal/walk"
	"github.com/memstone/memstone/internal/fault"
)

// run is one call's state.
type run struct {
	Options
	scope   *engine.Scope
	summary Summary
	meter   meter
	talk    sync.Mutex          // held around every callback
	memory  *semaphore.Weighted // in bytes, for the files being read
	watch   *watcher            // nil unless watching

	modelOnce sync.Once
	window    int
	modelErr  error
}

func newRun(scope *engine.Scope, o Options) (*run, error) {
	if scope == nil {
		return nil, fault.Invalid("ingest needs a scope")
	}
	r := &run{Options: o.withDefaults(), scope: scope, memory: semaphore.NewWeighted(format.MaxMemory)}
	r.meter = meter{mu: &r.talk, tell: o.OnProgress}
	return r, o.Validate()
}

func (r *run) report(result Result) {
	r.talk.Lock()
	defer r.talk.Unlock()
	r.summary.add(result)
	if r.OnResult != nil {
		r.OnResult(result)
	}
}

// sync brings the scope up to date with the trees. It prunes last, so that a
// moved file can reuse the vectors that it had under its old name.
func (r *run) sync(ctx context.Context, trees []walk.Tree) error {
	var entries []walk.Entry
	listed := map[string]int{}
	for _, t := range trees {
		found, err := t.Walk(ctx, r.rules(), r.watch.follow())
		if err != nil {
			return err
		}
		for _, e := range found { // roots may overlap, and one may name a file that another skips
			if i, again := listed[e.ID]; !again {
				listed[e.ID], entries = len(entries), append(entries, e)
			} else if e.Err == nil {
				entries[i] = e
			}
		}
	}
	if err := r.putAll(ctx, r.watch.changed(entries)); err != nil {
		return err
	}
	return r.prune(ctx, trees, listed)
}

// putAll ingests several files at once, so that the model has work while small
// ones wait for their commits, and reports them in order.
func (r *run) putAll(ctx context.Context, entries []walk.Entry) error {
	r.meter.begin(sizes(entries))
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	workers := min(max(8, 2*runtime.GOMAXPROCS(0)), 32)
	if r.DryRun != nil {
		workers = 1
	}
	slots := make(chan struct{}, workers)
	pending := make(chan chan Result, 64*(workers-1))
	go func() {
		defer close(pending)
		for _, e := range entries {
			if slots <- struct{}{}; ctx.Err() != nil {
				return
			}
			done := make(chan Result, 1)
			pending <- done
			go func() {
				result := r.putFile(ctx, e)
				if endsRun(result.Err) {
					stop(result.Err)
				}
				done <- result
				<-slots
			}()
		}
	}()
	for done := range pending {
		if result := <-done; result.Status != Failed || ctx.Err() == nil {
			r.report(result)
		}
	}
	return context.Cause(ctx)
}

// endsRun reports whether err would befall every other file too.
func endsRun(err error) bool {
	return slices.ContainsFunc([]error{
		errModelDown, engine.ErrClosed, engine.ErrDisk, engine.ErrCorrupt, engine.ErrWrongModel, engine.ErrDenied, engine.ErrVersion,
	}, func(class error) bool { return errors.Is(err, class) })
}

func sizes(entries []walk.Entry) (files int, total int64) {
	for _, e := range entries {
		if e.Err == nil {
			files, total = files+1, total+e.Info.Size()
		}
	}
	return files, total
}

// inMemory is the size up to which a file is read once, not once for each pass.
const inMemory = 1 << 20

func (r *run) putFile(ctx context.Context, e walk.Entry) Result {
	result := Result{ID: e.ID}
	if e.Err != nil {
		return outcome(result, e.Err)
	}
	progress := r.meter.file(e.Info.Size())
	defer progress.finish()
	f, err := e.Open()
	if err != nil {
		return outcome(result, walk.Cause(err))
	}
	defer f.Close()
	// A file that grows meanwhile is read up to the size that it had here.
	file := format.File{Name: e.Name(), Folder: filepath.Base(filepath.Dir(e.ID)), Size: e.Info.Size()}
	if info, err := f.Stat(); err == nil {
		file.Size = info.Size()
	}
	var seekable bool
	if file.Data, seekable = f.(io.ReaderAt); !seekable || file.Size <= inMemory {
		data, err := r.readAll(f)
		if err != nil {
			return outcome(result, walk.Cause(err))
		}
		file.Data, file.Size = bytes.NewReader(data), int64(len(data))
	}
	return r.put(ctx, Document{ID: e.ID}, file, progress)
}

func (r *run) readAll(content io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(content, r.MaxFileSize+1))
	if int64(len(data)) > r.MaxFileSize {
		return nil, r.tooLarge()
	}
	return data, err
}

func (r *run) tooLarge() error {
	return fmt.Errorf("its size is past the limit of %s; raise Options.MaxFileSize", format.Size(r.MaxFileSize))
}

// outcome marks result as skipped or failed, if err says so.
func outcome(result Result, err error) Result {
	if skip, ok := errors.AsType[doc.Skip](err); ok {
		result.Status, result.Reason = Skipped, string(skip)
	} else if err != nil {
		result.Status, result.Err, result.Chunks, result.Notes = Failed, err, 0, nil
	}
	return result
}

// stored lists the scope's documents, with those of which an interrupted run left only a part.
func (r *run) stored(ctx context.Context) ([]engine.Document, error) {
	documents, err := r.scope.Documents(ctx)
	if err != nil {
		return nil, err
	}
	unfinished, err := r.scope.UnfinishedDocuments(ctx)
	for _, id := range unfinished {
		if !slices.ContainsFunc(documents, func(d engine.Document) bool { return d.ID == id }) {
			documents = append(documents, engine.Document{ID: id})
		}
	}
	return documents, err
}

// prune erases the documents whose files are gone.
func (r *run) prune(ctx context.Context, trees []walk.Tree, listed map[string]int) error {
	if !r.Prune && !r.watch.lostAny(listed) {
		return nil
	}
	trees = slices.DeleteFunc(slices.Clone(trees), func(t walk.Tree) bool {
		err := t.Mounted()
		if _, reported := listed[t.ID]; err != nil && !reported && r.watch.firstRefusal(t.ID) {
			r.report(outcome(Result{ID: t.ID}, fmt.Errorf(
				"not pruned, in case it is an unmounted drive: %w; Scope.Erase drops its documents", err)))
		}
		return err != nil
	})
	documents, err := r.stored(ctx)
	if err != nil {
		return err
	}
	documents = slices.DeleteFunc(documents, func(d engine.Document) bool {
		return !r.Prune && !r.watch.saw(d.ID) || !slices.ContainsFunc(trees, func(t walk.Tree) bool { return t.Gone(d.ID) })
	})
	var gone engine.Erasure
	for _, d := range documents {
		gone.Documents = append(gone.Documents, d.ID)
	}
	if len(documents) > 0 && r.DryRun == nil {
		if _, err := r.scope.Erase(ctx, gone); err != nil {
			return err
		}
	}
	for _, d := range documents {
		r.report(Result{ID: d.ID, Status: Removed, Chunks: d.Chunks})
	}
	r.watch.forget(listed, trees)
	return nil
}
