package ann

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/memstone/memstone/benchmarks/machine"
	"github.com/memstone/memstone/internal/vec"
)

// Options says what to measure.
type Options struct {
	Indexes []string  // from Names
	Peer    []string  // a program and its arguments, or nothing
	Threads int       // for building; searches have one
	Rounds  int       // times that each search is timed; the median counts
	Filters bool      // also search the default index under filters
	Churn   int       // times to delete half of the default index and refill it
	Log     io.Writer // for progress and the peer's errors; may be nil
}

// subject is an index being measured.
type subject interface {
	build(ctx context.Context) (Result, error)
	// settings names its ways to search, from the fastest to the most thorough.
	settings() []string
	// search answers all the queries.
	search(setting int) (answers [][]uint32, seconds float64, err error)
}

// Run builds each index and then searches them turn about, so that all meet the
// same state of the machine. It sets GOMAXPROCS while it runs.
func Run(ctx context.Context, set Set, opts Options) (report Report, err error) {
	if err := opts.Check(); err != nil {
		return report, err
	}
	if len(set.Base) == 0 || len(set.Queries) == 0 {
		return report, errors.New("the set needs at least one vector and one query")
	}
	dir, err := os.MkdirTemp("", "memstone-ann-")
	if err != nil {
		return report, err
	}
	defer os.RemoveAll(dir)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(opts.Threads))
	r := runner{Options: opts, set: set, dir: dir}
	defer r.close()
	if err := r.open(ctx); err != nil {
		return report, err
	}
	report = Report{
		Set: set.Name, Vectors: len(set.Base), Width: len(set.Base[0]), Queries: len(set.Queries),
		Threads: opts.Threads, Rounds: opts.Rounds,
		Kernel: vec.Kernel(), Machine: machine.String(),
	}
	if report.Indexes, err = r.compare(ctx); err == nil && opts.Filters {
		report.Filters, err = r.filters(ctx)
	}
	if err == nil && opts.Churn > 0 {
		report.Churn, err = r.churn(ctx)
	}
	return report, err
}

// Check reports what is wrong with the options.
func (o Options) Check() error {
	for i, name := range o.Indexes {
		if !slices.Contains(Names, name) || slices.Contains(o.Indexes[:i], name) {
			return fmt.Errorf("the index %q is unknown or repeated; choose from %s", name, strings.Join(Names, ", "))
		}
	}
	switch {
	case o.Churn < 0:
		return errors.New("churn cannot be negative")
	case o.Threads < 1 || o.Rounds < 1:
		return errors.New("threads and rounds must be at least 1")
	case o.Filters && !slices.Contains(o.Indexes, "exact"):
		return errors.New("filters are compared with a scan; add exact to the indexes")
	case (o.Filters || o.Churn > 0) && !slices.Contains(o.Indexes, "auto"):
		return errors.New("filters and churn measure the default index; add auto to the indexes")
	}
	return nil
}

type runner struct {
	Options
	set      Set
	dir      string
	truth    Truth
	subjects []subject
	own      map[string]*own
	peer     *peer
}

func (r *runner) logf(format string, args ...any) {
	if r.Log != nil {
		fmt.Fprintf(r.Log, format+"\n", args...)
	}
}

func (r *runner) open(ctx context.Context) (err error) {
	r.own = map[string]*own{}
	for _, name := range r.Indexes {
		r.own[name] = &own{name: name, set: r.set, dir: r.dir}
		r.subjects = append(r.subjects, r.own[name])
	}
	if len(r.Peer) == 0 {
		return nil
	}
	if r.peer, err = startPeer(ctx, r.Peer, r.set, r.dir, r.Log); err != nil {
		return err
	}
	for _, name := range r.peer.indexes {
		r.subjects = append(r.subjects, &peerIndex{peer: r.peer, name: name, threads: r.Threads})
	}
	return nil
}

func (r *runner) close() {
	for _, o := range r.own {
		_ = o.close() // the file is about to be removed
	}
	if r.peer != nil {
		r.peer.stop()
	}
}

func (r *runner) compare(ctx context.Context) (results []Result, err error) {
	r.logf("finding the true neighbours")
	r.truth = NewTruth(r.set, nil)
	for _, s := range r.subjects {
		result, err := s.build(ctx)
		if err != nil {
			return nil, err
		}
		r.logf("built %s in %.1f s", result.Name, result.BuildSeconds)
		results = append(results, result)
	}
	runtime.GC()
	// The first pass does not count: it finds the settings worth timing.
	for i, s := range r.subjects {
		if results[i].Points, err = r.survey(ctx, s); err != nil {
			return nil, fmt.Errorf("%s: %w", results[i].Name, err)
		}
	}
	for round := range r.Rounds {
		r.logf("searching, round %d of %d", round+1, r.Rounds)
		for i, s := range r.subjects {
			if err := r.timePoints(ctx, s, results[i].Points); err != nil {
				return nil, fmt.Errorf("%s: %w", results[i].Name, err)
			}
		}
	}
	r.logf("timing again the settings that decide the rates at 0.95 and 0.99")
	for range closeRounds * r.Rounds {
		for i, s := range r.subjects {
			if err := r.timeDeciding(ctx, s, results[i].Points); err != nil {
				return nil, fmt.Errorf("%s: %w", results[i].Name, err)
			}
		}
	}
	for i := range results {
		results[i].Points = unbeaten(results[i].Points, 1)
		results[i].QPS95, results[i].QPS99 = qpsAt(results[i].Points, 0.95), qpsAt(results[i].Points, 0.99)
	}
	return results, nil
}

// survey finds the recall of each setting, up to one that misses next to nothing.
// It leaves out those that another beats by more than the noise of one pass.
func (r *runner) survey(ctx context.Context, s subject) (points []Point, err error) {
	if _, _, err := s.search(0); err != nil { // maps pages in
		return nil, err
	}
	for setting, name := range s.settings() {
		answers, seconds, err := s.search(setting)
		if err = errors.Join(ctx.Err(), err); err != nil {
			return nil, err
		}
		if len(answers) != len(r.set.Queries) {
			return nil, fmt.Errorf("%d answers to %d queries", len(answers), len(r.set.Queries))
		}
		points = append(points, Point{Setting: name, Recall: r.truth.Recall(answers), QPS: r.rate([]float64{seconds}), setting: setting})
		if points[setting].Recall >= 0.998 {
			break
		}
	}
	return unbeaten(points, 1.25), nil
}

// unbeaten returns, in order of recall, the points for which none of at least the same
// recall is faster by more than a factor.
func unbeaten(points []Point, factor float64) []Point {
	kept := slices.DeleteFunc(slices.Clone(points), func(p Point) bool {
		return slices.ContainsFunc(points, func(other Point) bool { return other.Recall >= p.Recall && other.QPS > factor*p.QPS })
	})
	slices.SortStableFunc(kept, func(a, b Point) int { return cmp.Compare(a.Recall, b.Recall) })
	return kept
}

func (r *runner) timePoints(ctx context.Context, s subject, points []Point) error {
	for i := range points {
		p := &points[i]
		_, seconds, err := s.search(p.setting)
		if err = errors.Join(ctx.Err(), err); err != nil {
			return err
		}
		p.seconds = append(p.seconds, seconds)
		p.QPS = r.rate(p.seconds)
	}
	return nil
}

// closeRounds is how many short rounds follow for each full one. A shared machine changes
// its speed every few seconds, and a full round takes longer than that.
const closeRounds = 5

// timeDeciding times the points on either side of each recall that is reported.
func (r *runner) timeDeciding(ctx context.Context, s subject, points []Point) error {
	curve := unbeaten(points, 1)
	deciding := map[int]bool{}
	for _, recall := range []float64{0.95, 0.99} {
		if above := slices.IndexFunc(curve, func(p Point) bool { return p.Recall >= recall }); above >= 0 {
			deciding[curve[above].setting] = true
			deciding[curve[max(above-1, 0)].setting] = true
		}
	}
	for i, p := range points {
		if !deciding[p.setting] {
			continue
		}
		if err := r.timePoints(ctx, s, points[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// rate returns the queries per second of the median pass.
func (r *runner) rate(seconds []float64) float64 {
	slices.Sort(seconds)
	return float64(len(r.set.Queries)) / max(seconds[len(seconds)/2], 1e-9)
}

// qpsAt reads the rate at a recall off the curve, whose rates are interpolated
// on a logarithmic scale. It is 0 if the recall is never reached.
func qpsAt(points []Point, recall float64) float64 {
	i := slices.IndexFunc(points, func(p Point) bool { return p.Recall >= recall })
	switch i {
	case -1:
		return 0
	case 0:
		return points[0].QPS
	}
	below, above := points[i-1], points[i]
	return below.QPS * math.Pow(above.QPS/below.QPS, (recall-below.Recall)/(above.Recall-below.Recall))
}
