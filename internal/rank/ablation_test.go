package rank

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/modelcache"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/terms"
	"github.com/memstone/memstone/internal/testenv"
)

var ablationCache = flag.String("ablate", "", "run TestAblation, keeping the model's vectors in this file")

var signalNames = [signalCount]string{
	"meaning", "standalone", "words", "identifier", "nearWords", "reply", "session", "speaker",
	"period", "dated", "length", "personal", "names", "statement", "layer",
}

// TestAblation prints LoCoMo's recall@10 with each signal switched off in turn.
func TestAblation(t *testing.T) {
	if *ablationCache == "" {
		t.Skip("takes minutes; run with -ablate FILE")
	}
	m := cachedModel(t, *ablationCache)
	set, err := dataset.LoCoMo(testenv.Data(t, "locomo/locomo10.json"))
	if err != nil {
		t.Fatal(err)
	}
	var columns [4][]trial
	for i, c := range set.Corpora {
		column := min(i/4, 1)
		columns[column] = append(columns[column], trials(t, m, c)...)
		columns[2+column] = append(columns[2+column], trials(t, m, inBursts(c))...)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "\tfirst four\tother six\tfirst four in bursts\tother six in bursts")
	row := func(name string, w tuning, change func(*Request)) (recalls [4]float64) {
		for i, trials := range columns {
			recalls[i], _ = evaluate(trials, &w, change)
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%.1f\n", name, recalls[0], recalls[1], recalls[2], recalls[3])
		return recalls
	}
	all := row("all signals", defaults, func(*Request) {})
	bm25 := row("BM25 alone", defaults, func(r *Request) { r.Mode, r.Decay = Keyword, nil })
	row("no vectors", defaults, func(r *Request) { r.Vector = nil })
	row("no decay", defaults, func(r *Request) { r.Decay = nil })
	row("no centring", tuning{weights: defaultWeights, forms: true}, func(*Request) {})
	row("no irregular forms", tuning{weights: defaultWeights, centre: true}, func(*Request) {})
	for s, name := range signalNames {
		w := defaults
		w.weights[s] = 0
		row("no "+name, w, func(*Request) {})
	}
	for i := range all {
		if all[i] < bm25[i]+9 {
			t.Errorf("column %d: %.1f is not 9 points above BM25's %.1f", i+1, all[i], bm25[i])
		}
	}
}

func cachedModel(t *testing.T, path string) modelcache.Embedder {
	m, err := local.Open(t.Context(), "", local.Options{Threads: 1})
	testenv.Need(t, "the default model", err)
	cache, err := modelcache.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cache.Close(); m.Close() })
	return modelcache.Embedder{Embedder: m, Cache: cache}
}

// trial is a question, ready to ask.
type trial struct {
	*shelf
	request  Request
	relevant map[string]int // by the records' payloads
}

func trials(t *testing.T, m model, c dataset.Corpus) (all []trial) {
	s := newShelf(t, m)
	var records []*record.Record
	for _, item := range c.Memories {
		r := turn(item.Session, item.Speaker, item.Text, cmp.Or(item.At, now))
		r.Kind, r.Payload = item.Kind, []byte(item.ID)
		r.Set(record.Undated, item.At.IsZero())
		records = append(records, r)
	}
	s.put(records...)
	for _, q := range c.Questions {
		all = append(all, trial{s, s.request(q.Text, cmp.Or(q.Now, now)), q.Relevant})
	}
	return all
}

// evaluate returns the mean recall and reciprocal rank, in percent.
func evaluate(trials []trial, w *tuning, change func(*Request)) (recall, mrr float64) {
	for _, t := range trials {
		change(&t.request)
		best := 0.0
		for i, h := range t.rank(t.request, w).Hits {
			if t.relevant[string(h.Record.Payload)] > 0 {
				recall, best = recall+1/float64(len(t.relevant)), math.Max(best, 1/float64(i+1))
			}
		}
		mrr += best
	}
	return 100 * recall / float64(len(trials)), 100 * mrr / float64(len(trials))
}

// inBursts makes each sentence a message, as people write on their phones. Of an
// evidence turn, the sentence that shares most words with the answer and the
// question becomes the evidence, which favours keyword search.
func inBursts(c dataset.Corpus) dataset.Corpus {
	var out dataset.Corpus
	parts := map[string][]dataset.Memory{}
	for _, m := range c.Memories {
		for all := sentences.FromString(m.Text); all.Next(); {
			part := m
			if part.ID, part.Text = strconv.Itoa(len(out.Memories)), strings.TrimSpace(all.Value()); part.Text != "" {
				parts[m.ID], out.Memories = append(parts[m.ID], part), append(out.Memories, part)
			}
		}
	}
	for _, q := range c.Questions {
		wanted, relevant := slices.Concat(searchTerms(q.Answer), searchTerms(q.Answer), searchTerms(q.Text)), map[string]int{}
		shared := func(m dataset.Memory) int {
			held := terms.Analyze(m.Text)
			return len(slices.DeleteFunc(slices.Clone(wanted), func(term string) bool { return !slices.Contains(held, term) }))
		}
		for id := range maps.Keys(q.Relevant) {
			relevant[slices.MaxFunc(parts[id], func(a, b dataset.Memory) int {
				return cmp.Or(cmp.Compare(shared(a), shared(b)), cmp.Compare(len(a.Text), len(b.Text)))
			}).ID] = 1
		}
		q.Relevant = relevant
		out.Questions = append(out.Questions, q)
	}
	return out
}
