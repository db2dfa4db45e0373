package engine

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"time"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// Erasure says what to erase from the handle's own scope. Set one of IDs, Filter,
// Documents and All.
type Erasure struct {
	// IDs takes each memory with its whole chain of versions. Where a version replaced
	// one claim of another fact, that claim is cut out and the rest of the fact stays.
	IDs []string
	// Filter does the same for the memories of any status that pass it. With AsOf or
	// Now, it takes only those that List gives for it.
	Filter *Filter
	// Only takes just those versions, not their chains.
	Only bool
	// Documents takes documents with all their passages.
	Documents []string
	// All takes the scope and its name. It refuses a scope that has children unless
	// Recursive takes those too.
	All, Recursive bool
	// DryRun only reports.
	DryRun bool
}

// Receipt says what an erasure took. It holds no text.
type Receipt struct {
	// ID names its entry in the erasure log; a dry run has none.
	ID   string    `json:"erasure,omitempty"`
	Time time.Time `json:"time"`
	// IDs lists the memories, except those in other scopes than were named.
	IDs []string `json:"ids"`
	// Count counts them all, with what was drawn from them in any scope.
	Count     int  `json:"count"`
	Documents int  `json:"documents,omitempty"`
	Scopes    int  `json:"scopes,omitempty"`
	DryRun    bool `json:"dry_run,omitempty"`
	// Trimmed lists the facts that stay, but lose an outdated claim.
	Trimmed []string `json:"trimmed,omitempty"`
}

// Erase removes memories for good, with whatever was drawn from them alone. When it
// returns, nothing of them is in any file of the store. If it is cut short, it is
// finished when the store is next opened.
func (s *Scope) Erase(ctx context.Context, e Erasure) (Receipt, error) {
	req, err := e.request()
	if err != nil {
		return Receipt{}, err
	}
	reply, err := call(ctx, s, wire.Erase, req)
	if err != nil {
		return Receipt{}, err
	}
	s.engine.embedTrimmed(ctx, reply.Unembedded)
	return Receipt{
		ID:        optionalID(reply.ID),
		Time:      timeOf(reply.Time),
		IDs:       idStrings(reply.IDs),
		Count:     reply.Count,
		Documents: reply.Documents,
		Scopes:    reply.Scopes,
		DryRun:    e.DryRun,
		Trimmed:   optionalIDs(reply.Trimmed),
	}, nil
}

func (e Erasure) request() (wire.EraseRequest, error) {
	req := wire.EraseRequest{Only: e.Only, Documents: e.Documents, All: e.All, Recursive: e.Recursive, DryRun: e.DryRun}
	ways := 0
	for _, set := range []bool{len(e.IDs) > 0, e.Filter != nil, len(e.Documents) > 0, e.All} {
		if set {
			ways++
		}
	}
	if ways != 1 || e.Recursive && !e.All {
		return req, fault.Invalid("say what to erase in one way: by ids, by a filter, by documents, or all of the scope")
	}
	for _, id := range e.Documents {
		if err := limit.CheckName("a document's id", id, limit.Name); err != nil {
			return req, err
		}
	}
	var err error
	if e.Filter != nil {
		req.Selection, err = e.Filter.erasing()
	} else {
		req.IDs, err = parseIDs(e.IDs)
	}
	return req, err
}

// erasing returns what a filter selects for an erasure.
func (f Filter) erasing() (*wire.Selection, error) {
	selection, err := f.selection()
	if err != nil {
		return nil, err
	}
	everything, _ := Filter{}.selection() // an empty filter is valid
	if reflect.DeepEqual(selection.Filter, everything.Filter) {
		return nil, fault.Advise(fault.Invalid("the filter is empty"), fault.EraseAll)
	}
	if f.AsOf.IsZero() && f.Now.IsZero() {
		selection.Filter.Validity = store.Any
		selection.Filter.Forbid = 0
	}
	return &selection, nil
}

// WriteErasures writes the store's log of erasures as JSON Lines. It holds ids,
// times and keyed hashes, and no text.
func (e *Engine) WriteErasures(ctx context.Context, w io.Writer) error {
	log, err := callStore(ctx, e, wire.Erasures, wire.None{})
	if err != nil {
		return err
	}
	out := json.NewEncoder(w)
	for _, entry := range log {
		if err := out.Encode(entry); err != nil {
			return err
		}
	}
	return nil
}

// ReplayErasures repeats a log from WriteErasures on a restored backup of the same
// store, and returns how many records that erased. Replaying twice is harmless.
func (e *Engine) ReplayErasures(ctx context.Context, r io.Reader) (erased int, err error) {
	in := json.NewDecoder(bufio.NewReader(r))
	in.DisallowUnknownFields()
	var log []store.Erasure
	for {
		var entry store.Erasure
		err := in.Decode(&entry)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || entry.ID.IsZero() {
			return 0, fault.Invalid("entry %d is not from an erasure log; nothing was erased", len(log)+1)
		}
		log = append(log, entry)
	}
	reply, err := callStore(ctx, e, wire.Replay, log)
	e.embedTrimmed(ctx, reply.Unembedded)
	return reply.Erased, err
}
