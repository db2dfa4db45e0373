package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Transaction is several changes to one scope, made in one commit or not at all, in
// the order of its fields. No judge is asked.
type Transaction struct {
	If []Precondition
	// Forget lists memories to forget.
	Forget []string
	// End lists memories that stop being true now and stay in history. An entry of
	// Put that has the kind of one, and only it in From, becomes its next version.
	End []string
	Put []Entry
}

// Precondition says that a record is as it was read. It names the record by ID, or
// as the current one under Kind and Key.
type Precondition struct {
	ID   string
	Kind Kind
	Key  string
	// Version is the Memory's, or 0 to say that there is none.
	Version uint64
}

const maxTransaction = 100_000

// Apply commits a transaction and returns a result for each entry of its Put. If a
// precondition fails it returns ErrChanged: read again and retry.
func (s *Scope) Apply(ctx context.Context, t Transaction) ([]Result, error) {
	req := applyRequest{If: t.If}
	err := checkCount("changes in one transaction", len(t.If)+len(t.Forget)+len(t.End)+len(t.Put), maxTransaction)
	for _, p := range t.If {
		if p.ID == "" {
			err = cmp.Or(err, checkKind(string(p.Kind)), checkName("a precondition's key", p.Key, maxName))
		}
	}
	if err == nil {
		req.Forget, err = parseIDs(t.Forget)
	}
	if err == nil {
		req.End, err = parseIDs(t.End)
	}
	if err != nil {
		return nil, err
	}
	var errs []error
	req.Drafts, req.Model, errs = s.prepare(ctx, t.Put)
	for i, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i, err)
		}
	}
	return applyOp.on(ctx, s, req)
}

type applyRequest struct {
	If          []Precondition
	Forget, End []record.ID
	Drafts      []draft
	Model       embed.Model
}

var applyOp = newOp("apply", func(c *core, ctx context.Context, who caller, req applyRequest) ([]Result, error) {
	refusals, err := c.checkOrigins(ctx, who, req.Drafts)
	if err = cmp.Or(err, cmp.Or(refusals...)); err == nil && len(req.Drafts) > 0 {
		_, err = c.bind(ctx, req.Model)
	}
	if err != nil {
		return nil, err
	}
	return durably(ctx, c, who, func(t *txn) ([]Result, error) { return t.apply(req) })
})

func (t *txn) apply(req applyRequest) (results []Result, err error) {
	for _, p := range req.If {
		if err := t.require(p); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(t.each("forget", req.Forget), t.each("end", req.End)); err != nil {
		return nil, err
	}
	ended := setOf(req.End)
	results = make([]Result, len(req.Drafts))
	for i, d := range req.Drafts {
		if err := cmp.Or(checkModel(t.Settings().Space.Model, req.Model), t.refuse(d)); err != nil {
			return nil, err
		}
		if results[i], err = t.write(d); err != nil {
			return nil, err
		}
		if from := d.Record.From(); len(from) == 1 && ended[from[0]] {
			if err := t.follow(from[0], d.Record.Kind, results[i]); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// follow makes a new memory the next version of one that has just ended.
func (t *txn) follow(id record.ID, kind string, next Result) error {
	old, err := t.need(id)
	if err != nil || old.Kind != kind || !old.SupersededBy.IsZero() || next.Action == Duplicate {
		return err
	}
	ids, err := parseIDs([]string{next.ID})
	if err == nil {
		old.SupersededBy = ids[0]
		t.put(old)
	}
	return err
}

func (t *txn) require(p Precondition) (err error) {
	var r *record.Record
	if p.ID == "" {
		r, err = t.currentUnder(string(p.Kind), p.Key)
	} else if ids, bad := parseIDs([]string{p.ID}); bad == nil {
		r, err = t.get(ids[0])
	}
	if err == nil && (r == nil && p.Version != 0 || r != nil && r.Version != p.Version) {
		return fault.New(ErrChanged, "%.80q has changed since it was read; read it again", cmp.Or(p.ID, p.Key))
	}
	return err
}
