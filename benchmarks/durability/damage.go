package durability

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"time"
)

const (
	trialsPerSpecimen = 100
	// The caps on one trial. It needs well under a hundredth of the first and a tenth of the second.
	timeCap       = time.Minute
	allocationCap = 1 << 30
)

// Damage runs n trials in the folder dir. Each takes a sound store, damages one of its
// files, runs a mix of calls on it, and rescues it. A problem is a trial that passes its
// cap on time or memory, a wrong answer, a loss that nothing reported, or a record outside
// the damaged blocks that the rescue did not bring back.
func Damage(ctx context.Context, dir string, n int, seed uint64) (Report, error) {
	report := Report{Fault: "damaged file", Problems: []string{}, Outcomes: map[string]int{}}
	rng := rand.New(rand.NewPCG(seed, 4))
	endings := []string{closed, killed, closed, leftByFormatOne}
	perSpecimen := min(trialsPerSpecimen, max(n/len(endings), 1))
	var s *specimen
	for ; report.Faults < n && len(report.Problems) == 0; report.Faults++ {
		workspace := filepath.Join(dir, "trial")
		if report.Faults%perSpecimen == 0 {
			var err error
			ending := endings[report.Faults/perSpecimen%len(endings)]
			if s, err = newSpecimen(ctx, filepath.Join(workspace, "specimen"), ending, rng); err != nil {
				return report, err
			}
		}
		t := newTrial(s, workspace, rand.New(rand.NewPCG(rng.Uint64(), 5)))
		problems, err := t.runCapped(ctx)
		if err != nil {
			return report, fmt.Errorf("trial %d (%s): %w", report.Faults, t.harm.what, err)
		}
		for _, problem := range problems[:min(len(problems), 5)] {
			report.Problems = append(report.Problems, fmt.Sprintf("trial %d (store %s, %s): %s", report.Faults, s.ending, t.harm.what, problem))
		}
		if len(problems) > 0 {
			continue
		}
		report.Acknowledged += len(s.truth)
		report.Outcomes[t.outcome]++
		if err := os.RemoveAll(workspace); err != nil {
			return report, err
		}
	}
	return report, nil
}

func (t *trial) runCapped(ctx context.Context) ([]string, error) {
	before := allocated()
	done := make(chan error, 1)
	go func() { done <- t.run(ctx) }()
	select {
	case err := <-done:
		if used := allocated() - before; used > allocationCap {
			t.report("it allocated %d MiB", used>>20)
		}
		return t.problems, err
	case <-time.After(timeCap):
		return []string{"it hangs"}, nil
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// harm is one mishap.
type harm struct {
	what  string
	files files // the folder afterwards
	lost  place // the bytes that it destroyed
}

// kindOf says what kind of file a path names, such as ".sst" or "MANIFEST".
func kindOf(name string) string {
	name = path.Base(name)
	if rest, ok := strings.CutPrefix(name, "marker."); ok {
		kind, _, _ := strings.Cut(rest, ".")
		return kind
	}
	if ext := path.Ext(name); ext != "" {
		return ext
	}
	kind, _, _ := strings.Cut(name, "-")
	return kind
}

func byKind(all files) map[string][]string {
	kinds := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		kinds[kindOf(name)] = append(kinds[kindOf(name)], name)
	}
	return kinds
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

// chooseHarm picks a kind of file, with tables and manifests favoured, then a file, then a mishap.
func (s *specimen) chooseHarm(rng *rand.Rand) harm {
	paths := byKind(s.files)
	kinds := append(slices.Sorted(maps.Keys(paths)), ".sst", ".sst", ".sst", ".sst", ".sst", "MANIFEST")
	if s.ending != closed {
		// Nothing can tell the loss of such a log's end from the crash itself.
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == ".log" })
	}
	for {
		name := pick(rng, paths[pick(rng, kinds)])
		if h, ok := s.tryHarm(name, rng); ok {
			return h
		}
	}
}

func (s *specimen) tryHarm(name string, rng *rand.Rand) (harm, bool) {
	h := harm{files: maps.Clone(s.files), lost: place{name, 0, math.MaxInt}}
	content := s.files[name]
	mishap := rng.IntN(6)
	switch {
	case mishap == 0:
		h.what = name + " deleted"
		delete(h.files, name)
	case mishap == 1:
		return s.putBackOlder(h, name, rng)
	case len(content) == 0:
		return h, false
	case mishap == 2:
		h.lost.start = rng.IntN(len(content))
		h.what = fmt.Sprintf("%s cut to %d of %d bytes", name, h.lost.start, len(content))
		h.files[name] = content[:h.lost.start]
	default:
		// A table's index and footer are small, and losing them costs the most.
		h.lost.start = rng.IntN(len(content))
		if mishap == 3 {
			h.lost.start = len(content) - 1 - rng.IntN(min(len(content), 1500))
		}
		h.lost.end = h.lost.start + 1
		h.what = fmt.Sprintf("%s changed at byte %d of %d", name, h.lost.start, len(content))
		h.files[name] = slices.Clone(content)
		h.files[name][h.lost.start] ^= byte(1 + rng.IntN(255))
	}
	return h, true
}

// putBackOlder brings back an earlier file of the same kind: over the file, in its
// stead under the old name, or beside it.
func (s *specimen) putBackOlder(h harm, name string, rng *rand.Rand) (harm, bool) {
	earlier := pick(rng, s.older)
	candidates := byKind(earlier)[kindOf(name)]
	if len(candidates) == 0 {
		return h, false
	}
	old := pick(rng, candidates)
	switch rng.IntN(3) {
	case 0:
		h.what = fmt.Sprintf("%s overwritten by an older %s", name, old)
		h.files[name] = earlier[old]
	case 1:
		h.what = fmt.Sprintf("%s replaced by an older %s", name, old)
		delete(h.files, name)
		h.files[old] = earlier[old]
	default:
		h.what = fmt.Sprintf("an older %s put back", old)
		h.files[old] = earlier[old]
		h.lost = place{}
	}
	return h, !maps.EqualFunc(h.files, s.files, slices.Equal)
}
