package postgres

import (
	"slices"

	"github.com/memstone/memstone/internal/store"
)

// scored appends the refs and scores that a query returns.
func (b *batch) scored(into *[]store.Scored, q *query, sql string) {
	var s store.Scored
	b.rows(sql, q.args, []any{&s.Ref, &s.Score}, func() { *into = append(*into, s) })
}

// best finds the k best that pass f, given a query for the slots and scores of the
// scope s. It sorts first, so that it tests the filter only until it has k.
func (b *batch) best(into *[]store.Scored, q *query, scopes []*scope, scores string, k int, f *store.Filter) {
	b.scored(into, q, `SELECT s.ref, s.score FROM (
			SELECT s.scope, s.retention, c.slot, s.base + c.slot AS ref, c.score::real
			FROM `+q.scopes(scopes...)+`, LATERAL (`+scores+`) c ORDER BY score DESC, ref OFFSET 0) s
		WHERE `+q.passes("s.slot", f)+` ORDER BY score DESC, ref LIMIT `+q.arg(k))
}

// scanVectors is the exact search among the vectors that meet a condition.
func (r *reader) scanVectors(b *batch, into *[]store.Scored, scopes []*scope, among string, vector []float32, k int, f *store.Filter) {
	q := r.query()
	b.best(into, q, scopes, `SELECT slot, -min(embedding <#> `+q.vector(vector)+`) AS score FROM mem.vectors v
		WHERE v.scope = s.scope AND generation = `+q.arg(r.settings.Space.Generation)+` AND `+among+` GROUP BY slot`, k, f)
}

// cosine is that of the best window of e, or null.
func (q *query) cosine(vector []float32) string {
	return `(SELECT -min(embedding <#> ` + q.vector(vector) + `) FROM mem.vectors v
		WHERE v.scope = e.scope AND v.slot = e.slot AND v.generation = ` + q.arg(q.settings.Space.Generation) + ` AND ` + searchable + `)`
}

// scanExactly reads every vector of the scopes, or under a narrow filter only those
// of the records that pass it.
func (r *reader) scanExactly(scopes []*scope, vector []float32, k int, f *store.Filter) (found []store.Scored, err error) {
	err = r.send(func(b *batch) {
		if !narrow(f) {
			r.scanVectors(b, &found, scopes, "true", vector, k, f)
			return
		}
		q := r.query()
		b.scored(&found, q, `SELECT s.base + e.slot, e.score::real FROM `+q.scopes(scopes...)+`, LATERAL (
				SELECT slot, `+q.cosine(vector)+` AS score FROM mem.entries e WHERE e.scope = s.scope AND `+q.filter(f)+` OFFSET 0) e
			WHERE e.score IS NOT NULL ORDER BY 2 DESC, 1 LIMIT `+q.arg(k))
	})
	return found, err
}

// selective reports whether so few records of s pass f that scanning them beats
// the graph. Finding each one's vector costs about four steps of a plain scan.
func (r *reader) selective(s *scope, f *store.Filter) (few bool, err error) {
	if !narrow(f) {
		return false, nil
	}
	q := r.query()
	enough := q.arg(int64(r.GraphFrom/4 + 1))
	sql := `SELECT count(*) < ` + enough + `::bigint FROM ` + q.scopes(s) + `, LATERAL (
		SELECT FROM mem.entries e WHERE e.scope = s.scope AND ` + q.filter(f) + ` LIMIT ` + enough + `::bigint) e`
	err = r.send(func(b *batch) { b.row(sql, q.args, &few) })
	return few, err
}

// approximately searches s through the graph, or returns nothing if it must be scanned.
func (r *reader) approximately(s *scope, vector []float32, k int, f *store.Filter) ([]store.Scored, error) {
	g, ok := graphOf(r.settings.Space)
	if !ok || s.records < int64(r.GraphFrom) || k > maxBeam {
		return nil, nil
	}
	if few, err := r.selective(s, f); few || err != nil {
		return nil, err
	}
	return r.walk(s, g, vector, k, f)
}

func (r *reader) Nearest(vector []float32, k int, f *store.Filter) (all []store.Scored, err error) {
	if k <= 0 {
		return nil, nil
	}
	if err := r.readPostings(f.Terms); err != nil {
		return nil, err
	}
	var scanned []*scope
	for _, s := range r.scopes {
		found, err := r.approximately(s, vector, k, f)
		if err != nil {
			return nil, err
		}
		if all = append(all, found...); found == nil {
			scanned = append(scanned, s)
		}
	}
	if len(scanned) > 0 {
		found, err := r.scanExactly(scanned, vector, k, f)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, byScore)
	return all[:min(k, len(all))], nil
}
