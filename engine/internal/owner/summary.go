package owner

import (
	"context"
	"crypto/sha256"
	"fmt"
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
	if whole && req.Sum == "" && len(req.Groups) == 0 {
		return o.countFolded(ctx, who, req)
	}
	s := newSummer(req)
	if err := o.scan(ctx, who, req.Listing, s.addPage); err != nil {
		return wire.Summary{}, err
	}
	return s.finish()
}

// countFolded counts from the catalog. It reads only table rows, and only if there are two
// files that could repeat each other's.
func (o *Owner) countFolded(ctx context.Context, who wire.Caller, req wire.SummarizeRequest) (wire.Summary, error) {
	listing := req.Listing
	var count, documents int
	var holdsFiles bool // some row comes from a file inside another
	err := o.view(ctx, who, func(v rules.View) (err error) {
		f := v.Filter(listing.Selection)
		count, err = countIn(v, f)
		if err != nil {
			return err
		}
		inner, err := countIn(v, &store.Filter{Moment: v.Moment, Rows: true, Where: []store.Comparison{{Key: record.PartKey, Op: store.NotEqual}}})
		holdsFiles = inner > 0
		if err != nil || holdsFiles || f.Document != "" && len(who.With)+len(who.Trees) == 0 {
			return err
		}
		documents, err = countIn(v, &store.Filter{Moment: v.Moment, Validity: store.Any, Kinds: []string{record.Document}})
		return err
	})
	if err != nil || documents < 2 && !holdsFiles || req.CountRepeats {
		return wire.Summary{Total: wire.Total{Count: count}}, err
	}
	listing.Selection.Filter.Rows = true
	rows := newSummer(wire.SummarizeRequest{Listing: listing})
	if err := o.scan(ctx, who, listing, rows.addPage); err != nil {
		return wire.Summary{}, err
	}
	return wire.Summary{Total: wire.Total{Count: count - rows.folded}, Folded: rows.folded}, nil
}

// summer adds up the records of one request.
type summer struct {
	request wire.SummarizeRequest
	rows    rowFolder
	ledger  *ledger
	columns columnNames
	zone    *time.Location // in which days are counted

	all       total
	groups    map[string]*total // by their values, joined by groupSeparator
	folded    int               // rows left out as repeats
	skipped   int               // records with no number to sum
	groupable []bool            // some record has what the request groups by
}

// groupSeparator sorts before any text, and no text holds it.
const groupSeparator = "\x00"

func newSummer(req wire.SummarizeRequest) *summer {
	return &summer{
		request: req, rows: rowFolder{}, ledger: newLedger(req.Sum), columns: columnNames{},
		groups: map[string]*total{}, groupable: make([]bool, len(req.Groups)),
	}
}

func (s *summer) addPage(v rules.View, records []*record.Record) error {
	moment := v.Filter(s.request.Listing.Selection).Moment
	s.zone = v.Zone()
	for _, r := range records {
		if r.Status(moment) == record.IsExpired {
			r = r.Blanked()
		}
		s.add(r)
	}
	return nil
}

func (s *summer) add(r *record.Record) {
	if !s.request.CountRepeats && s.rows.repeats(r) {
		s.folded++
		return
	}
	s.columns.add(r)
	x := s.termOf(r)
	s.all.add(x)
	if s.request.Sum != "" && x.value == nil {
		s.skipped++
	}
	if len(s.request.Groups) == 0 {
		return
	}
	values := make([]string, len(s.request.Groups))
	for i, by := range s.request.Groups {
		var known bool
		if values[i], known = groupOf(r, by, s.zone); known {
			s.groupable[i] = true
		}
	}
	name := strings.Join(values, groupSeparator)
	if s.groups[name] == nil {
		s.groups[name] = &total{}
	}
	s.groups[name].add(x)
}

func (s *summer) termOf(r *record.Record) term {
	amount, ok := column(r, s.request.Sum)
	if !ok || amount.Type != record.NumberField {
		return term{}
	}
	value, _ := new(big.Rat).SetString(textOf(amount))
	return term{value: value, currency: s.ledger.currency(r, amount), contrary: s.ledger.isContrary(r, amount.Number)}
}

// check refuses a name that none of the records has.
func (s *summer) check() error {
	count := s.all.count
	var columns string
	if len(s.columns) > 0 {
		columns = "; their columns are " + s.columns.String()
	}
	if count > 0 && s.skipped == count {
		return fault.Invalid("none of the %d matching memories has a number under %q%s", count, s.request.Sum, columns)
	}
	if i := slices.Index(s.groupable, false); count > 0 && i >= 0 {
		return fault.Invalid("none of the %d matching memories has %q to group by%s", count, s.request.Groups[i], columns)
	}
	return nil
}

func (s *summer) finish() (wire.Summary, error) {
	if err := s.check(); err != nil {
		return wire.Summary{}, err
	}
	net, dollar := s.ledger.nets(), s.all.onlyDollar()
	summary := wire.Summary{Folded: s.folded, Skipped: s.skipped, Warnings: s.ledger.warnings()}
	_, currencies := s.all.sums(net, dollar)
	partlyNamed := len(currencies) == 2 && currencies[0].Currency == ""
	mixed := len(currencies) > 1 && !partlyNamed
	switch {
	case mixed:
		summary.Warnings = append(summary.Warnings, "the amounts are in different currencies, so each has a sum of its own, and adding those gives no amount of money")
	case partlyNamed:
		summary.Warnings = append(summary.Warnings, fmt.Sprintf("%d of the amounts name no currency, and were added to %d in %q",
			currencies[0].Count, currencies[1].Count, currencies[1].Currency))
	case len(currencies) == 1:
		summary.Currency = currencies[0].Currency
	}
	totalOf := func(t *total) wire.Total {
		out := wire.Total{Count: t.count}
		sum, each := t.sums(net, dollar)
		if s.request.Sum != "" {
			out.Sum = &sum
		}
		if mixed {
			out.Currencies = each
		}
		return out
	}
	summary.Total = totalOf(&s.all)
	for _, name := range slices.Sorted(maps.Keys(s.groups)) {
		summary.Groups = append(summary.Groups, wire.Group{Values: strings.Split(name, groupSeparator), Total: totalOf(s.groups[name])})
	}
	return summary, nil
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
func groupOf(r *record.Record, by string, zone *time.Location) (string, bool) {
	if value, ok := column(r, by); ok {
		return textOf(value), true
	}
	if layout, ok := periodLayouts[by]; ok {
		if r.Is(record.Undated) {
			return "", true
		}
		if r.HasWrittenDate() {
			zone = time.UTC
		}
		return time.UnixMicro(r.At).In(zone).Format(layout), true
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

// rowFolder lets a row count as often as it occurs in the one file that has it
// most, for each account. It keeps, for each row, that highest number, and under the row together with
// a document, the number seen there.
type rowFolder map[[sha256.Size]byte]int

func (f rowFolder) repeats(r *record.Record) bool {
	if r.Place.Row == 0 || r.Document == "" {
		return false
	}
	account, _ := column(r, "account")
	part, _ := column(r, record.PartKey)
	key := r.RowKey() + "\x00" + textOf(account)
	anywhere := sha256.Sum256([]byte(key))
	here := sha256.Sum256([]byte(key + "\x00" + r.Scope + "\x00" + r.Document + "\x00" + part.Text))
	f[here]++
	if f[here] <= f[anywhere] {
		return true
	}
	f[anywhere] = f[here]
	return false
}
