package rank

import (
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/memstone/memstone/internal/lang/when"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
)

// tellingDelay is how soon half of what happens has been told. A message about a
// day is often written in the days after it.
const tellingDelay = 5 * 24 * time.Hour

// searchTimes adds the best memories from the time that the query names, and
// works out how much that time narrows the search.
func (k *ranker) searchTimes() error {
	if len(k.query.times) == 0 {
		return nil
	}
	inside := 0.0
	for _, c := range k.pool {
		inside += max(k.query.timeliness(c), k.query.toldAfter(c))
	}
	// As with a word, the fewer memories share the time, the more it tells.
	k.timeWeight = 0.5 - math.Log((inside+1)/float64(len(k.pool)+unseenDocs))
	anyDated := slices.ContainsFunc(k.pool, func(c *candidate) bool { return c.Flags&record.Undated == 0 })
	if !anyDated || k.exhausted {
		return nil
	}
	from, to := int64(math.MaxInt64), int64(math.MinInt64)
	for _, r := range k.query.times {
		from = min(from, r.From.UnixMicro())
		to = max(to, r.To.Add(2*tellingDelay).UnixMicro())
	}
	f := k.req.Filter
	if f.From == nil || *f.From < from {
		f.From = &from
		f.FromOffset = span.Offset(time.UnixMicro(from), k.req.Now.Location()).Microseconds()
	}
	if f.To == nil || *f.To > to {
		f.To = &to
	}
	return k.search(&f, spare/2)
}

// mayFit is the timeliness of a memory whose date neither fits the query nor rules it out.
const mayFit = 0.5

// timeliness says, from 0 to 1, how well a memory's own date fits the query.
func (q *query) timeliness(c *candidate) float64 {
	fit := 0.0
	for _, r := range q.times {
		switch {
		case c.Flags&record.Undated != 0:
			return mayFit
		case c.At >= r.To.UnixMicro():
		case c.At >= r.From.UnixMicro():
			return 1
		case c.lasts():
			fit = mayFit
		}
	}
	return fit
}

// lasts reports whether what a memory says may still hold long after its date.
func (c *candidate) lasts() bool {
	return !c.isTurn() && !c.Row && c.Flags&(record.Event|record.Passing) == 0
}

// toldAfter says, from 0 to 1, how soon after a date in the query a turn was written.
// A relative time gets nothing: one who asks about yesterday knows today from it.
func (q *query) toldAfter(c *candidate) float64 {
	soon := 0.0
	for _, r := range q.times {
		late := c.At - r.To.UnixMicro()
		if c.isTurn() && !r.Relative && late >= 0 {
			soon = max(soon, math.Exp2(-float64(late)/float64(tellingDelay.Microseconds())))
		}
	}
	return soon
}

// mentionSignals sets the signals that come from the times that a candidate's text names.
func (k *ranker) mentionSignals(c *candidate, text string) {
	q, s := k.query, &c.signals
	if len(q.times) == 0 && !q.asksWhen {
		return
	}
	mentioned := mentionedTimes(text, time.UnixMicro(c.At).In(k.req.Now.Location()))
	s[dated] = one(q.asksWhen && len(mentioned) > 0)
	overlap := q.overlap(mentioned)
	s[period] = max(s[period], k.timeWeight*overlap)

	// "Tomorrow", written in March, makes a memory look like the answer to "what is on
	// tomorrow?" all year.
	echoes := q.clock != 0 && c.Matched&q.clock == q.clock && len(mentioned) > 0
	if echoes && overlap == 0 && q.timeliness(c) < 1 && c.Flags&record.Undated == 0 {
		s[period] = 0
		s[otherTime] = 1
	}
}

var year = regexp.MustCompile(`\d{4}`)

// mentionedTimes returns the times that a text names, counted from when it was written.
// A date with no year may be the last such day or the next.
func mentionedTimes(text string, written time.Time) []when.Range {
	found := when.Find(text, written)
	all := found
	for _, r := range found {
		if !r.Relative && r.To.Before(written.AddDate(0, -1, 0)) && !year.MatchString(r.Words) {
			all = append(all, when.Range{From: r.From.AddDate(1, 0, 0), To: r.To.AddDate(1, 0, 0)})
		}
	}
	return all
}

// overlap says, from 0 to 1, how far one of the times that a text mentions falls
// within those of the query.
func (q *query) overlap(mentioned []when.Range) (best float64) {
	for _, m := range mentioned {
		for _, r := range q.times {
			shared := min(m.To.Unix(), r.To.Unix()) - max(m.From.Unix(), r.From.Unix())
			best = max(best, float64(shared)/float64(m.To.Unix()-m.From.Unix()))
		}
	}
	return math.Sqrt(best)
}
