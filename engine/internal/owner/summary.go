package owner

import (
	"context"
	"crypto/sha256"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (o *Owner) summarize(ctx context.Context, who wire.Caller, req wire.SummarizeRequest) (wire.Summary, error) {
	whole := req.Listing.Page.Limit == 0 && req.Listing.After.IsZero()
	if whole && req.Sum == "" && req.GroupBy == "" {
		return o.countFolded(ctx, who, req.Listing)
	}
	s := newSummer(req)
	if err := o.scan(ctx, who, req.Listing, s.addPage); err != nil {
		return wire.Summary{}, err
	}
	return s.finish()
}

// countFolded counts from the catalog. It reads only table rows, and only if there are two
// documents that could repeat each other's.
func (o *Owner) countFolded(ctx context.Context, who wire.Caller, listing wire.ListRequest) (wire.Summary, error) {
	var count, documents int
	err := o.view(ctx, who, func(v rules.View) (err error) {
		f := v.Filter(listing.Selection)
		count, err = countIn(v, f)
		if err != nil || f.Document != "" && len(who.With)+len(who.Trees) == 0 {
			return err
		}
		documents, err = countIn(v, &store.Filter{Moment: v.Moment, Validity: store.Any, Kinds: []string{record.Document}})
		return err
	})
	if err != nil || documents < 2 {
		return wire.Summary{Total: wire.Total{Count: count}}, err
	}
	listing.Selection.Filter.Rows = true
	rows := newSummer(wire.SummarizeRequest{Listing: listing})
	if err := o.scan(ctx, who, listing, rows.addPage); err != nil {
		return wire.Summary{}, err
	}
	return wire.Summary{Total: wire.Total{Count: count - rows.folded}, Folded: rows.folded}, nil
}

// total is a count and a sum. The sum is decimal, so that 0.1 + 0.2 is 0.3.
type total struct {
	count int
	sum   big.Rat
}

func (t *total) add(value record.Field) {
	t.count++
	if value.Type != record.NumberField {
		return
	}
	if n, ok := new(big.Rat).SetString(textOf(value)); ok {
		t.sum.Add(&t.sum, n)
	}
}

// summer adds up the records of one request.
type summer struct {
	request wire.SummarizeRequest
	rows    rowFolder

	all       total
	groups    map[string]*total
	folded    int  // rows left out as repeats
	skipped   int  // records with no number to sum
	groupable bool // some record has what the request groups by
}

func newSummer(req wire.SummarizeRequest) *summer {
	return &summer{request: req, rows: rowFolder{}, groups: map[string]*total{}}
}

func (s *summer) addPage(v rules.View, records []*record.Record) error {
	moment := v.Filter(s.request.Listing.Selection).Moment
	for _, r := range records {
		if r.Status(moment) == record.IsExpired {
			r = r.Blanked()
		}
		s.add(r)
	}
	return nil
}

func (s *summer) add(r *record.Record) {
	if s.rows.repeats(r) {
		s.folded++
		return
	}
	value, _ := column(r, s.request.Sum)
	s.all.add(value)
	if s.request.Sum != "" && value.Type != record.NumberField {
		s.skipped++
	}
	if s.request.GroupBy == "" {
		return
	}
	name, known := groupOf(r, s.request.GroupBy)
	if known {
		s.groupable = true
	}
	if s.groups[name] == nil {
		s.groups[name] = &total{}
	}
	s.groups[name].add(value)
}

func (s *summer) finish() (wire.Summary, error) {
	count := s.all.count
	switch {
	case count > 0 && s.skipped == count:
		return wire.Summary{}, fault.Invalid("none of the %d matching memories has a number under %q", count, s.request.Sum)
	case count > 0 && s.request.GroupBy != "" && !s.groupable:
		return wire.Summary{}, fault.Invalid("none of the %d matching memories has %q to group by", count, s.request.GroupBy)
	}
	summary := wire.Summary{Total: s.totalOf(&s.all), Folded: s.folded, Skipped: s.skipped}
	for _, name := range slices.Sorted(maps.Keys(s.groups)) {
		summary.Groups = append(summary.Groups, wire.Group{Value: name, Total: s.totalOf(s.groups[name])})
	}
	return summary, nil
}

func (s *summer) totalOf(t *total) wire.Total {
	if s.request.Sum == "" {
		return wire.Total{Count: t.count}
	}
	sum, _ := t.sum.Float64()
	return wire.Total{Count: t.count, Sum: &sum}
}

// column finds a metadata key, in any case if not exactly.
func column(r *record.Record, name string) (record.Field, bool) {
	i := slices.IndexFunc(r.Meta, func(f record.Field) bool { return f.Key == name })
	if i < 0 {
		i = slices.IndexFunc(r.Meta, func(f record.Field) bool { return strings.EqualFold(f.Key, name) })
	}
	if i < 0 {
		return record.Field{}, false
	}
	return r.Meta[i], true
}

func textOf(f record.Field) string {
	if f.Type == record.NumberField {
		return strconv.FormatFloat(f.Number, 'f', -1, 64)
	}
	return f.Text
}

var periodLayouts = map[string]string{"year": "2006", "month": "2006-01", "day": time.DateOnly}

// groupOf returns a record's group, and whether the record has such a thing as by names.
func groupOf(r *record.Record, by string) (string, bool) {
	if value, ok := column(r, by); ok {
		return textOf(value), true
	}
	if layout, ok := periodLayouts[by]; ok {
		if r.Is(record.Undated) {
			return "", true
		}
		return time.UnixMicro(r.At).UTC().Format(layout), true
	}
	switch by {
	case "document":
		return r.Document, true
	case "kind":
		return r.Kind, true
	case "source":
		return r.Source.String(), true
	case "speaker":
		return r.Speaker, true
	case "session":
		return r.Session, true
	case "scope":
		return r.Scope, true
	}
	return "", false
}

// rowFolder lets a row count as often as it occurs in the one document that has it
// most. It keeps, for each row, that highest number, and under the row together with
// a document, the number seen there.
type rowFolder map[[sha256.Size]byte]int

func (f rowFolder) repeats(r *record.Record) bool {
	if r.Place.Row == 0 || r.Document == "" {
		return false
	}
	key := r.RowKey()
	anywhere := sha256.Sum256([]byte(key))
	here := sha256.Sum256([]byte(key + "\x00" + r.Scope + "\x00" + r.Document))
	f[here]++
	if f[here] <= f[anywhere] {
		return true
	}
	f[anywhere] = f[here]
	return false
}
