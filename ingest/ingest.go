// Package ingest reads documents into a scope and keeps them up to date: text,
// Markdown, HTML, office documents, books, tables, JSON, source code, notebooks, mail
// and chats, also under gzip or zstd and in ZIP archives. Package ingest/pdf adds PDF.
//
// Prose becomes chunks that fit the model, each with its place. A table's row and
// a transcript's turn each become a memory of their own. Ingesting a document
// again replaces its chunks in one commit, and embeds only those that changed.
// Source files are only ever read.
package ingest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest/internal/format"
	"github.com/memstone/memstone/ingest/internal/walk"
	"github.com/memstone/memstone/internal/fault"
)

// Status is what became of a file.
type Status string

// The statuses.
const (
	Added     Status = "added"
	Updated   Status = "updated"
	Unchanged Status = "unchanged"
	Removed   Status = "removed"
	Skipped   Status = "skipped" // left out by a rule
	Failed    Status = "failed"  // an earlier version, if there is one, stays
)

// Result is the outcome for one file, or for a folder that was not entered.
type Result struct {
	// ID is the document's id: for a file on disk, its absolute path.
	ID     string
	Status Status
	// Chunks is how many memories the document has, and Embedded how many of them
	// had no vector yet.
	Chunks, Embedded int
	// Reason says why it was skipped.
	Reason string
	// Err says why it failed.
	Err error
	// Warnings name what was left out or may have been misread.
	Warnings []string
	// Notes name the choices made in reading, such as a guessed encoding.
	Notes []string
}

// Summary adds up the results of a run.
type Summary struct {
	Added, Updated, Unchanged, Removed, Skipped int
	Chunks, Embedded                            int // of the added and updated documents
	Failed                                      []Result
}

func (s *Summary) add(r Result) {
	switch r.Status {
	case Added:
		s.Added++
	case Updated:
		s.Updated++
	case Unchanged:
		s.Unchanged++
	case Removed:
		s.Removed++
	case Skipped:
		s.Skipped++
	case Failed:
		s.Failed = append(s.Failed, r)
	}
	if r.Status == Added || r.Status == Updated {
		s.Chunks, s.Embedded = s.Chunks+r.Chunks, s.Embedded+r.Embedded
	}
}

// Paths ingests files and folders. A file that cannot be read is listed in
// Summary.Failed and does not stop the others. The error is for what ends the
// whole run: bad options, a cancelled context, or a store or model that fails.
// The documents finished by then stay, and another run goes on from there.
func Paths(ctx context.Context, scope *engine.Scope, paths []string, o Options) (Summary, error) {
	trees, err := onDisk(paths)
	if err != nil {
		return Summary{}, err
	}
	return ingestTrees(ctx, scope, trees, o)
}

// FS is Paths for the files of fsys. A document's id is prefix, a slash and its
// name in fsys, so give each file system its own prefix, such as "embed:docs".
func FS(ctx context.Context, scope *engine.Scope, fsys fs.FS, prefix string, o Options) (Summary, error) {
	if fsys == nil || prefix == "" {
		return Summary{}, fault.Invalid("ingest.FS needs a file system and a prefix for its documents' ids")
	}
	return ingestTrees(ctx, scope, []walk.Tree{{ID: prefix, FS: fsys}}, o)
}

func ingestTrees(ctx context.Context, scope *engine.Scope, trees []walk.Tree, o Options) (Summary, error) {
	r, err := newRun(scope, o)
	if err != nil {
		return Summary{}, err
	}
	err = r.sync(ctx, trees)
	return r.summary, err
}

func onDisk(paths []string) ([]walk.Tree, error) {
	trees := make([]walk.Tree, len(paths))
	for i, p := range paths {
		abs, err := filepath.Abs(p)
		if err != nil || p == "" {
			return nil, fault.Invalid("%q is not a path; name a file or a folder", p)
		}
		trees[i].ID = abs
	}
	return trees, nil
}

// Document names content that is given to Reader.
type Document struct {
	// ID names it in the scope; content under the same ID replaces it. If empty,
	// it is made from the content, so only identical content is the same document.
	ID string
	// URL is where it came from, for citations. It is never fetched.
	URL string
	// Name is a file name that tells its format and perhaps its date. If empty, it
	// is the last element of ID.
	Name string
}

// Reader ingests one document. It holds the content in memory, up to
// Options.MaxFileSize, and writes no temporary file. If the document fails, the
// error is the Result's too.
func Reader(ctx context.Context, scope *engine.Scope, content io.Reader, d Document, o Options) (Result, error) {
	r, err := newRun(scope, o)
	if err == nil && content == nil {
		err = fault.Invalid("ingest.Reader needs content to read")
	}
	if err != nil {
		return Result{ID: d.ID, Status: Failed, Err: err}, err
	}
	data, err := r.readAll(content)
	result := outcome(Result{ID: d.ID}, err)
	if err == nil {
		if d.ID == "" {
			d.ID = "content:" + shortHash(data)
		} else {
			d.Name = cmp.Or(d.Name, path.Base(filepath.ToSlash(d.ID)))
		}
		r.meter.begin(1, int64(len(data)))
		file := r.meter.file(int64(len(data)))
		result = r.put(ctx, d, format.File{Name: d.Name, Data: bytes.NewReader(data), Size: int64(len(data))}, file)
		file.finish()
	}
	r.report(result)
	return result, result.Err
}
