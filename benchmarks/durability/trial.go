package durability

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/storage"
)

// What became of a damaged store.
const (
	unharmed = "opened, with nothing lost"
	wounded  = "opened, and reported its damage"
	refused  = "refused to open"
)

// trial is one damaged store.
type trial struct {
	*specimen
	rng       *rand.Rand
	workspace string
	dir       string
	harm      harm

	// want starts as the specimen's truth, and follows the trial's own calls. Those in
	// unsure were being written or erased by a call that failed.
	want   map[string]engine.Memory
	gone   map[string]bool
	unsure map[string]bool // by text

	warned   atomic.Bool // of damage, since the store was last opened
	outcome  string
	problems []string
}

func newTrial(s *specimen, workspace string, rng *rand.Rand) *trial {
	return &trial{
		specimen: s, rng: rng, workspace: workspace, dir: filepath.Join(workspace, "store"), harm: s.chooseHarm(rng),
		want: maps.Clone(s.truth), gone: maps.Clone(s.erased), unsure: map[string]bool{}, outcome: unharmed,
	}
}

func (t *trial) report(format string, args ...any) {
	t.problems = append(t.problems, fmt.Sprintf(format, args...))
}

// ok reports whether a call worked. The only failure that it may meet is damage.
func (t *trial) ok(call string, err error) bool {
	if errors.Is(err, engine.ErrCorrupt) {
		t.outcome = wounded
	} else if err != nil {
		t.report("%s: %v", call, err)
	}
	return err == nil
}

func (t *trial) run(ctx context.Context) error {
	if err := t.harm.files.write(t.dir); err != nil {
		return err
	}
	for session := 0; session < 2 && t.outcome != refused; session++ {
		t.session(ctx, session)
	}
	return t.rescue(ctx)
}

// session opens the store as a command that may create one does. The first makes calls
// in a random order, and the second sees what they have left.
func (t *trial) session(ctx context.Context, session int) {
	t.warned.Store(false)
	e, err := openAt(ctx, t.dir, specimenTime.Add(time.Minute), engine.Options{Warn: func(message string) {
		if strings.Contains(message, "damaged") {
			t.warned.Store(true)
		}
	}})
	if err != nil {
		t.refusal(session, err)
		return
	}
	calls := []func(context.Context, *engine.Engine){t.list, t.get, t.recall, t.lookup, t.remember, t.erase, t.sweep, t.backup}
	t.rng.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	calls = calls[:5]
	if session > 0 {
		calls = append(calls[:0], t.checkAndList)
	}
	for _, call := range calls {
		call(ctx, e)
	}
	t.ok("close", e.Close())
}

// refusal checks why the store did not open. The rescue shows that it lost nothing by the attempt.
func (t *trial) refusal(session int, cause error) {
	if !errors.Is(cause, engine.ErrCorrupt) && !errors.Is(cause, engine.ErrVersion) {
		t.report("open: %v", cause)
	}
	if session > 0 {
		t.report("it opened once, and then no more: %v", cause)
	}
	t.outcome = refused
}

// any returns one of the specimen's memories that is still wanted and passes a test, with its scope.
func (t *trial) any(e *engine.Engine, passes func(engine.Memory) bool) (engine.Memory, *engine.Scope) {
	ids := slices.Sorted(maps.Keys(t.truth))
	for {
		if m, ok := t.want[pick(t.rng, ids)]; ok && passes(m) && !t.unsure[m.Text] {
			scope, _ := e.Scope(m.Scope) // the name is one of ours
			return m, scope
		}
	}
}

func current(m engine.Memory) bool { return m.Status == engine.StatusCurrent }

func same(a, b engine.Memory) bool {
	return a.Text == b.Text && a.Status == b.Status && a.Key == b.Key && a.Scope == b.Scope && a.SupersededBy == b.SupersededBy
}

func describe(m engine.Memory) string {
	return fmt.Sprintf("%s %q in %s (%s %s)", m.ID, m.Text, m.Scope, m.Status, m.SupersededBy)
}

// answer checks a memory that a call returned.
func (t *trial) answer(call string, got engine.Memory) {
	if want, ok := t.want[got.ID]; !t.unsure[got.Text] && (!ok || !same(got, want)) {
		t.report("%s returned %s, not %s", call, describe(got), describe(want))
	}
}

// absent checks that a memory which a call should have returned was not lost in silence.
func (t *trial) absent(call string, m engine.Memory) {
	if t.outcome = wounded; !t.warned.Load() {
		t.report("%s left out %s with no word of damage", call, m.ID)
	}
}

func (t *trial) list(ctx context.Context, e *engine.Engine) { t.compare(ctx, e) }

// compare reports whether every memory is there.
func (t *trial) compare(ctx context.Context, e *engine.Engine) bool {
	all, err := listAll(ctx, e)
	if !t.ok("list", err) {
		return false
	}
	for _, m := range all {
		t.answer("list", m)
	}
	for id, m := range t.want {
		if _, listed := all[id]; !listed && !t.unsure[m.Text] {
			t.absent("list", m)
			return false
		}
	}
	return true
}

func (t *trial) checkAndList(ctx context.Context, e *engine.Engine) {
	whole := t.compare(ctx, e)
	// A check takes most of a trial's time, so where nothing is missing it is run one time in four.
	if whole && t.rng.IntN(4) > 0 {
		return
	}
	problems, err := e.Check(ctx)
	if err != nil {
		t.report("check: %v", err)
	}
	if slices.ContainsFunc(problems, func(p engine.Problem) bool { return !p.Repaired }) {
		t.outcome = wounded
	} else if !whole {
		t.report("memories are missing, and check is content")
	}
}

func (t *trial) get(ctx context.Context, e *engine.Engine) {
	for range 5 {
		m, scope := t.any(e, func(engine.Memory) bool { return true })
		if got, err := scope.Get(ctx, m.ID); t.ok("get", err) {
			t.answer("get", got)
		}
	}
}

func (t *trial) lookup(ctx context.Context, e *engine.Engine) {
	m, scope := t.any(e, func(m engine.Memory) bool { return current(m) && m.Key != "" })
	if got, err := scope.Lookup(ctx, m.Kind, m.Key); t.ok("lookup", err) && !same(got, m) {
		t.report("lookup returned %s, not %s", describe(got), describe(m))
	}
}

func (t *trial) recall(ctx context.Context, e *engine.Engine) {
	m, scope := t.any(e, current)
	_, word, _ := strings.Cut(m.Text, " ")
	for _, q := range []engine.Query{{Text: word, Mode: engine.ModeKeyword}, {Vector: t.vectors[m.ID], Mode: engine.ModeVector}} {
		hits, err := scope.Recall(ctx, q)
		if !t.ok("recall", err) {
			continue
		}
		for _, hit := range hits {
			t.answer("recall", hit.Memory)
		}
		if !slices.ContainsFunc(hits, func(hit engine.Hit) bool { return hit.ID == m.ID }) {
			t.absent("recall", m)
		}
	}
}

func (t *trial) remember(ctx context.Context, e *engine.Engine) {
	name := pick(t.rng, specimenScopes)
	scope, _ := e.Scope(name) // the name is one of ours
	text := fmt.Sprintf("later word%x", t.rng.Uint64())
	r, err := scope.Remember(ctx, engine.Entry{Kind: engine.KindMessage, Text: text, Vector: randomVector(t.rng)})
	if t.ok("remember", err) {
		t.want[r.ID] = engine.Memory{ID: r.ID, Scope: name, Text: text, Status: engine.StatusCurrent}
	} else {
		t.unsure[text] = true
	}
}

func (t *trial) erase(ctx context.Context, e *engine.Engine) {
	m, scope := t.any(e, func(m engine.Memory) bool { return m.Key == "" })
	_, err := scope.Erase(ctx, engine.Erasure{IDs: []string{m.ID}})
	// An erasure that could not reach every file has still taken the memory out of the store.
	if t.ok("erase", err) || strings.Contains(err.Error(), "may remain") {
		delete(t.want, m.ID)
		t.gone[m.ID] = true
	} else {
		t.unsure[m.Text] = true
	}
}

func (t *trial) sweep(ctx context.Context, e *engine.Engine) {
	_, err := e.Sweep(ctx)
	t.ok("sweep", err)
}

func (t *trial) backup(ctx context.Context, e *engine.Engine) {
	t.ok("backup", e.Backup(ctx, filepath.Join(t.workspace, "backup")))
}

func (t *trial) rescue(ctx context.Context) error {
	before, err := readFiles(t.dir)
	if err != nil {
		return err
	}
	to := filepath.Join(t.workspace, "rescued")
	report, err := storage.Rescue(ctx, t.dir, to)
	if errors.Is(err, engine.ErrVersion) && t.ending == leftByFormatOne {
		return nil // with no seal, a changed digit cannot be told from a later format
	}
	if err != nil {
		t.report("rescue: %v", err)
		return nil
	}
	after, err := readFiles(t.dir)
	if err != nil {
		return err
	}
	if !maps.EqualFunc(before, after, slices.Equal) {
		t.report("the rescue changed the damaged store")
	}
	e, err := openAt(ctx, to, specimenTime.Add(time.Minute), engine.Options{MustExist: true})
	if err != nil {
		t.report("the rescued store does not open: %v", err)
		return nil
	}
	return errors.Join(t.auditRescue(ctx, e, report), e.Close())
}

func (t *trial) auditRescue(ctx context.Context, e *engine.Engine, report storage.RescueReport) error {
	all, err := listAll(ctx, e)
	if err != nil {
		return fmt.Errorf("listing the rescued store: %w", err)
	}
	doubtful := map[string]bool{}
	renamed := map[string]bool{}
	for _, s := range report.Scopes {
		renamed[s.Path] = s.NameLost
		for _, id := range s.Doubtful {
			doubtful[id] = true
		}
	}
	for id, got := range all {
		want, wanted := t.want[id]
		if renamed[got.Scope] {
			want.Scope = got.Scope
		}
		if _, rescued := all[want.SupersededBy]; !rescued {
			want.SupersededBy = ""
		}
		switch {
		case t.gone[id]:
			t.report("the rescue brought back %s, which was erased", id)
		case t.unsure[got.Text] || wanted && same(got, want):
		case !doubtful[id] || !t.inDamagedBlock(id):
			t.report("the rescue gave %s, not %s", describe(got), describe(want))
		}
	}
	lost := 0
	for id, m := range t.want {
		if _, rescued := all[id]; rescued || t.unsure[m.Text] {
			continue
		}
		lost++
		if !t.inDamagedBlock(id) || len(report.Damage) == 0 {
			t.report("the rescue lost %s, outside the damage or in silence: %+v", id, report.Damage)
		}
	}
	if lost == 0 && len(report.Damage) == 0 {
		return nil
	}
	problems, err := e.Check(ctx)
	if len(problems) > 0 {
		t.report("the rescued store fails its check: %+v", problems)
	}
	return err
}

func (t *trial) inDamagedBlock(id string) bool {
	return slices.ContainsFunc(t.places[id], t.harm.lost.overlaps)
}
