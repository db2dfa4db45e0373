package rank

import (
	"fmt"
	"slices"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// result cuts hits to size and answers the request's Why.
func (k *ranker) result(hits []Hit, size int) (*Result, error) {
	res := &Result{Hits: hits[:min(size, len(hits))], background: k.rawBackground(), query: k.query, k: k.req.K}
	id := k.req.Why
	if id.IsZero() {
		return res, nil
	}
	if slices.ContainsFunc(hits, func(h Hit) bool { return h.Record.ID == id }) {
		res.subject = id
		res.Why = placing(hits, id, k.req.K)
		return res, nil
	}
	var err error
	res.Why, err = k.absence(id, res.Hits)
	return res, err
}

// placing tells where a memory came among hits, which hold it.
func placing(hits []Hit, id record.ID, k int) string {
	at := slices.IndexFunc(hits, func(h Hit) bool { return h.Record.ID == id })
	h := hits[at]
	if at < k {
		return fmt.Sprintf("it was returned, in place %d", at+1)
	}
	why := fmt.Sprintf("it ranked %d and only %d were asked for: %s", at+1, k, against(h.Parts, hits[:k]))
	if h.Parts.Repeat < 1 {
		why += "; it was marked down for repeating a better hit"
	}
	return why
}

// against compares a memory with the last that was returned, and names the part
// in which it fell furthest behind.
func against(p Parts, returned []Hit) string {
	if len(returned) == 0 {
		return fmt.Sprintf("it scored %.3g", p.score())
	}
	last := returned[len(returned)-1].Parts
	worst, widest := "", 0.0
	for _, part := range []struct {
		name string
		gap  float64
	}{
		{"vector", last.Vector - p.Vector}, {"keyword", last.Keyword - p.Keyword}, {"context", last.Context - p.Context},
		{"speaker", last.Speaker - p.Speaker}, {"time", last.Time - p.Time}, {"prior", last.Prior - p.Prior},
		{"rerank", last.Rerank - p.Rerank}, {"decay", (last.Decay - p.Decay) * p.sum()},
	} {
		if part.gap > widest {
			worst, widest = ", losing most on "+part.name, part.gap
		}
	}
	return fmt.Sprintf("it scored %.3g against %.3g for the last hit%s", p.score(), last.score(), worst)
}

// absence tells why a memory is not even on the shortlist.
func (k *ranker) absence(id record.ID, returned []Hit) (string, error) {
	records, err := k.Get(id)
	if err != nil {
		return "", err
	}
	rec := records[0]
	if rec == nil {
		return "it was not found in the scopes that were read", nil
	}
	ref, _, passes, err := k.Find(id, &k.req.Filter)
	if err != nil {
		return "", err
	}
	switch status := rec.Status(k.req.Filter.Moment); {
	case status == record.IsSuperseded && !rec.SupersededBy.IsZero() && !passes:
		return "it was superseded by " + rec.SupersededBy.String(), nil
	case status == record.IsFuture && !passes:
		return "it is future: it does not hold yet", nil
	case !k.req.Filter.Validity.Admits(status):
		return "it is " + string(status), nil
	case !rec.Indexed():
		return "it is not indexed for search", nil
	case !passes:
		return "it does not pass the query's filters", nil
	}
	return k.outscored(ref, returned)
}

func (k *ranker) outscored(ref store.Ref, returned []Hit) (string, error) {
	_, pooled := k.byRef[ref]
	if err := k.add([]store.Ref{ref}, false); err != nil {
		return "", err
	}
	c := k.byRef[ref]
	parts := k.parts(c)
	raw := fmt.Sprintf("cosine %.2f, %.0f%% of the query's words", parts.Cosine, 100*k.query.share(c.Matched))
	switch {
	case !k.relevant(c):
		return fmt.Sprintf("it is below the minimum relevance of %g (%s)", k.req.MinRelevance, raw), nil
	case !pooled:
		return fmt.Sprintf("it was not among the best %d matches of any index (%s)", k.depth, raw), nil
	case k.req.PerDocument && c.record != nil && c.record.Document != "":
		return "a better hit stands for its document", nil
	case c.Row && c.record != nil && k.folded > 0:
		return "it was folded into an equal row of another document", nil
	}
	return "it ranked too low: " + against(parts, returned[:min(k.req.K, len(returned))]), nil
}
