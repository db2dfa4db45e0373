package postgres

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/memstone/memstone/internal/store"
)

// maxGraphWidth is the widest halfvec that pgvector indexes.
const maxGraphWidth = 4000

// graph is the HNSW index of one generation. It holds, in half precision, the
// vectors that are marked graphed: those of large scopes, so that small scopes
// neither pay for it nor dilute it.
type graph struct {
	generation uint32
	width      int
}

// graphOf reports whether a space has a graph. Its width is final once it is bound.
func graphOf(s store.Space) (graph, bool) {
	return graph{s.Generation, s.Model.Width}, s.Bound && s.Model.Width > 0 && s.Model.Width <= maxGraphWidth
}

func graphs(s *store.Settings) (all []graph) {
	for _, space := range spaces(s) {
		if g, ok := graphOf(space); ok {
			all = append(all, g)
		}
	}
	return all
}

func (g graph) name() string { return fmt.Sprintf("vectors_graph_%d_%d", g.generation, g.width) }

// A query uses the index only if it repeats this cast and this predicate literally.
func (g graph) cast() string    { return fmt.Sprintf("::ext.halfvec(%d)", g.width) }
func (g graph) members() string { return fmt.Sprintf("generation = %d AND graphed", g.generation) }

func (b *batch) createGraphs(s *store.Settings) {
	for _, g := range graphs(s) {
		b.exec(`CREATE INDEX IF NOT EXISTS ` + g.name() + ` ON mem.vectors
			USING hnsw ((embedding` + g.cast() + `) ext.halfvec_ip_ops) WHERE ` + g.members())
	}
}

// minPromoted is the least that a write moves into the graph of a scope's older vectors.
const minPromoted = 8

// promote moves the vectors of up to n records into the graph. A scope that has
// grown large gets there a write at a time, so that no one write waits for all of it.
func (b *batch) promote(s *scope, g graph, n int) {
	b.exec(`UPDATE mem.vectors SET graphed = true
		WHERE scope = $1 AND generation = $2 AND NOT graphed AND slot = ANY (ARRAY(
			SELECT slot FROM mem.vectors WHERE scope = $1 AND generation = $2 AND NOT graphed ORDER BY slot LIMIT $3))`,
		s.number, g.generation, max(n, minPromoted))
}

// The bounds of hnsw.ef_search; the upper one is pgvector's.
const minBeam, maxBeam = 100, 1000

// walk finds a scope's k nearest through the graph, rescored in full precision,
// and among its vectors that are not in the graph yet. It returns nothing if the
// graph gives fewer than k, as when the filter or other scopes hide them.
func (r *reader) walk(s *scope, g graph, vector []float32, k int, f *store.Filter) ([]store.Scored, error) {
	// Each window that is taken costs a page of the table. A second try takes more, in case
	// the nearest ones belong to few records.
	for _, windows := range []int{k + k/8, 6 * k} {
		beam := min(max(2*k, windows, minBeam), maxBeam)
		var inside, outside []store.Scored
		err := r.send(func(b *batch) {
			b.plannedOnce(func() {
				r.walkGraph(b, &inside, s, g, vector, beam, windows, f)
				r.scanVectors(b, &outside, []*scope{s}, "NOT graphed", vector, k, f)
			})
		})
		inside = bestOfEach(inside)
		if err != nil || len(inside) >= k {
			return append(inside, outside...), err
		}
	}
	return nil, nil
}

// walkGraph finds the nearest windows that pass f.
func (r *reader) walkGraph(b *batch, into *[]store.Scored, s *scope, g graph, vector []float32, beam, windows int, f *store.Filter) {
	// The planner cannot estimate the filter, and would often sort the whole scope.
	b.exec(`SELECT set_config('enable_sort', 'off', true), set_config('hnsw.iterative_scan', 'relaxed_order', true),
		set_config('hnsw.ef_search', $1, true)`, strconv.Itoa(beam))
	q := r.query()
	target := q.arg(vector) + `::real[]`
	sql := `SELECT v.* FROM ` + q.scopes(s) + `, LATERAL (
		SELECT (-(embedding <#> (SELECT ` + target + `::ext.vector)))::real AS score, e.* FROM mem.vectors v, ` + q.entryIfPassing("v.slot", f) + `
		WHERE ` + g.members() + ` AND v.scope = s.scope
		ORDER BY embedding` + g.cast() + ` <#> (SELECT ` + target + g.cast() + `) LIMIT ` + q.arg(windows) + `) v`
	var score float32
	var e entryRow
	b.rows(sql, q.args, e.after(&score), func() { *into = append(*into, store.Scored{Ref: r.keep(s, &e), Score: score}) })
	b.exec(`SET LOCAL enable_sort = on`)
}

// bestOfEach keeps the best window of each record.
func bestOfEach(windows []store.Scored) []store.Scored {
	slices.SortFunc(windows, byScore)
	seen := make(map[store.Ref]bool, len(windows))
	return slices.DeleteFunc(windows, func(w store.Scored) bool {
		repeated := seen[w.Ref]
		seen[w.Ref] = true
		return repeated
	})
}
