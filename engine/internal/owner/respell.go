package owner

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// maxSpellings bounds the ways in which one key, or one value, is found to be written.
const maxSpellings = 16

// respell finds, for each condition that nothing meets as it is written, how its key and its
// text are spelled in the records that the rest of the filter selects.
func (o *Owner) respell(ctx context.Context, who wire.Caller, s wire.Selection) (wire.Respelled, error) {
	conditions := s.Filter.Where
	s.Filter.Where = nil
	s.Filter.Validity = store.Any
	reply := wire.Respelled{Spellings: make([]wire.Spellings, len(conditions))}
	var unmet []int
	err := o.view(ctx, who, func(v rules.View) error {
		for i, c := range conditions {
			if c.Op == store.NotEqual {
				c.Op = store.Equal
			}
			f := v.Filter(s)
			f.Where = []store.Comparison{c}
			count, err := countIn(v, f)
			if err != nil {
				return err
			}
			if reply.Spellings[i].Exact = count > 0; count == 0 {
				unmet = append(unmet, i)
			}
		}
		return nil
	})
	if err != nil || len(unmet) == 0 {
		return reply, err
	}
	names := columnNames{}
	err = o.scan(ctx, who, wire.ListRequest{Selection: s}, func(v rules.View, records []*record.Record) error {
		for _, r := range records {
			if r.Status(v.Moment) == record.IsExpired {
				continue
			}
			names.add(r)
			for _, i := range unmet {
				noteSpellings(&reply.Spellings[i], conditions[i], r)
			}
		}
		return nil
	})
	reply.Columns = names.String()
	return reply, err
}

func noteSpellings(found *wire.Spellings, c store.Comparison, r *record.Record) {
	note := func(list *[]string, text string) {
		if len(*list) < maxSpellings && !slices.Contains(*list, text) {
			*list = append(*list, text)
		}
	}
	for _, f := range r.Meta {
		if !strings.EqualFold(f.Key, c.Key) {
			continue
		}
		note(&found.Keys, f.Key)
		if f.Type != record.NumberField && strings.EqualFold(f.Text, c.Text) {
			note(&found.Texts, f.Text)
		}
	}
}

// columnNames counts the records that have each key of metadata.
type columnNames map[string]int

func (names columnNames) add(r *record.Record) {
	const most = 1000
	for _, f := range r.Meta {
		if names[f.Key] > 0 || len(names) < most {
			names[f.Key]++
		}
	}
}

// String lists the commonest names, or is empty if there are none.
func (names columnNames) String() string {
	const shown = 30
	sorted := slices.Sorted(maps.Keys(names))
	slices.SortStableFunc(sorted, func(a, b string) int { return names[b] - names[a] })
	var quoted []string
	for _, name := range sorted[:min(len(sorted), shown)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(sorted) > shown {
		quoted = append(quoted, "and more")
	}
	return strings.Join(quoted, ", ")
}
