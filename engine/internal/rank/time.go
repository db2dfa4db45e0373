package rank

import (
	"math"
	"time"

	"github.com/memstone/memstone/internal/lang/when"
	"github.com/memstone/memstone/internal/record"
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
	inside, anyDated := 0.0, false
	for _, c := range k.pool {
		inside += k.query.timeliness(c)
		anyDated = anyDated || c.Flags&record.Undated == 0
	}
	// As with a word, the fewer memories share the time, the more it tells.
	k.timeWeight = -math.Log((inside+1)/float64(len(k.pool)+2)) + 0.5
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
	}
	if f.To == nil || *f.To > to {
		f.To = &to
	}
	return k.search(&f, spare/2)
}

func (k *ranker) periodSignal(c *candidate) float64 {
	if len(k.query.times) == 0 {
		return 0
	}
	return k.timeWeight * k.query.timeliness(c)
}

// timeliness says, from 0 to 1, how well a memory's own date fits the query.
func (q *query) timeliness(c *candidate) (fit float64) {
	const unknown = 0.5
	if c.Flags&record.Undated != 0 {
		return unknown
	}
	for _, r := range q.times {
		switch late := c.At - r.To.UnixMicro(); {
		case late >= 0:
			fit = max(fit, math.Exp2(-float64(late)/float64(tellingDelay.Microseconds())))
		case c.At >= r.From.UnixMicro():
			return 1
		case !c.isTurn(): // it still stood then
			fit = max(fit, unknown)
		}
	}
	return fit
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
