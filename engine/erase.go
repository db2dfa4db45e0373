package engine

import (
	"cmp"
	"context"
	"encoding/hex"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Erasure says what to erase from the handle's own scope. Set one of IDs, Filter,
// Documents and All.
type Erasure struct {
	// IDs takes each memory with its whole chain of versions.
	IDs []string
	// Filter does the same for the memories of any status that pass it.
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
}

// Erase removes memories for good, with whatever was drawn from them alone. When it
// returns, nothing of them is in any file of the store. If it is cut short, it is
// finished when the store is next opened.
func (s *Scope) Erase(ctx context.Context, e Erasure) (Receipt, error) {
	req := eraseRequest{Only: e.Only, Documents: e.Documents, All: e.All, Recursive: e.Recursive, DryRun: e.DryRun}
	ways := 0
	for _, set := range []bool{len(e.IDs) > 0, e.Filter != nil, len(e.Documents) > 0, e.All} {
		if set {
			ways++
		}
	}
	if ways != 1 || e.Recursive && !e.All {
		return Receipt{}, fault.Invalid("say what to erase in one way: by ids, by a filter, by documents, or all of the scope")
	}
	var err error
	if req.IDs, err = parseIDs(e.IDs); err == nil && e.Filter != nil {
		req.Selection = new(selection)
		*req.Selection, err = e.Filter.selection()
		if err == nil && req.Selection.selectsAll() {
			err = fault.Invalid("the filter is empty; to erase the whole scope, use --all")
		}
	}
	for _, id := range e.Documents {
		err = cmp.Or(err, checkName("a document's id", id, maxName))
	}
	if err != nil {
		return Receipt{}, err
	}
	return eraseOp.on(ctx, s, req)
}

func (s selection) selectsAll() bool {
	everything, _ := Filter{}.selection()
	return reflect.DeepEqual(s.Filter, everything.Filter)
}

type eraseRequest struct {
	IDs                          []record.ID
	Selection                    *selection
	Documents                    []string
	Only, All, Recursive, DryRun bool
}

var eraseOp = newOp("erase", (*core).erase)

// erase logs its intent before it deletes anything, so that a crash cannot leave it
// half done.
func (c *core) erase(ctx context.Context, who caller, req eraseRequest) (Receipt, error) {
	if err := who.mayAdminister("erase memories"); err != nil {
		return Receipt{}, err
	}
	entry := store.Erasure{ID: newID(), Time: who.now()}
	if id, err := ulid.ParseStrict(who.request); err == nil {
		entry.ID = id
	}
	if who.retry {
		if receipt, done, err := c.erasedBefore(ctx, entry.ID); done || err != nil {
			return receipt, err
		}
	}
	p := newPlan(c, who)
	if err := p.choose(ctx, req, &entry); err != nil {
		return Receipt{}, err
	}
	named := p.scopesHit()
	if err := p.spread(ctx); err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{Time: timeOf(entry.Time), IDs: []string{}, Documents: len(entry.Documents), Scopes: len(entry.Scopes), DryRun: req.DryRun}
	entry.IDs = slices.SortedFunc(maps.Keys(p.gone), record.ID.Compare)
	for _, id := range entry.IDs {
		if p.unseen[id] {
			continue
		}
		if receipt.Count++; named[p.gone[id]] {
			receipt.IDs = append(receipt.IDs, id.String())
		}
	}
	if req.DryRun || len(entry.IDs)+len(entry.Scopes) == 0 {
		return receipt, nil
	}
	receipt.ID = entry.ID.String()
	if err := c.backend.LogErasure(ctx, entry); err != nil {
		return Receipt{}, err
	}
	return receipt, c.carryOut(context.WithoutCancel(ctx), p, entry)
}

// erasedBefore finds the receipt of a request that another owner began.
func (c *core) erasedBefore(ctx context.Context, id record.ID) (Receipt, bool, error) {
	log, err := c.backend.Erasures(ctx, false)
	for _, e := range log {
		if e.ID == id {
			receipt := Receipt{ID: id.String(), Time: timeOf(e.Time), IDs: idStrings(e.IDs), Count: len(e.IDs), Documents: len(e.Documents), Scopes: len(e.Scopes)}
			return receipt, true, c.finishErasures(ctx)
		}
	}
	return Receipt{}, false, err
}

func (c *core) carryOut(ctx context.Context, p *plan, entry store.Erasure) error {
	if err := p.execute(ctx); err != nil {
		return err
	}
	if err := c.backend.Purge(ctx); err != nil {
		return err
	}
	entry.Done = true
	return c.backend.LogErasure(ctx, entry)
}

func nameHash(s *store.Settings, scope, document string) string {
	h := s.Hash("erased\x00" + scope + "\x00" + document)
	return hex.EncodeToString(h[:])
}
