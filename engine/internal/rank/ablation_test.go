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
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/nn/modelcache"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

var ablationCache = flag.String("ablate", "", "run TestAblation, keeping the model's vectors in this file")

var signalNames = [signalCount]string{
	"meaning", "standalone", "words", "identifier", "nearWords", "reply", "session", "speaker",
	"period", "dated", "length", "personal", "names", "statement", "layer",
}

// TestAblation prints the quality of ranking with each signal switched off in turn.
func TestAblation(t *testing.T) {
	if *ablationCache == "" {
		t.Skip("takes minutes; run with -ablate FILE")
	}
	m := cachedModel(t, *ablationCache)
	t.Run("conversations", func(t *testing.T) {
		set, err := dataset.LoCoMo(testenv.Data(t, "locomo/locomo10.json"))
		if err != nil {
			t.Fatal(err)
		}
		columns := make([][]trial, 3)
		for i, c := range set.Corpora {
			column := min(i/4, 1)
			if columns[column] = append(columns[column], trials(t, m, c)...); column == 1 {
				columns[2] = append(columns[2], trials(t, m, inBursts(c))...)
			}
		}
		ablate(t, "recall@10\tfirst four\tother six\tother six in bursts", columns, recallOf, 9)
	})
	t.Run("documents", func(t *testing.T) {
		set, err := dataset.BEIR(testenv.Data(t, "scifact"), "train")
		if err != nil {
			t.Fatal(err)
		}
		ablate(t, "nDCG@10\tSciFact train", [][]trial{trials(t, m, set.Corpora[0])}, ndcgOf, 3.6)
	})
}

// ablate prints a table, and wants the defaults to beat BM25 by a margin.
func ablate(t *testing.T, heading string, columns [][]trial, measure func(trial, []Hit) float64, margin float64) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, heading)
	row := func(name string, change func(*tuning, *Request)) (means []float64) {
		for _, trials := range columns {
			means = append(means, evaluate(trials, measure, change))
			name += fmt.Sprintf("\t%.1f", means[len(means)-1])
		}
		fmt.Fprintln(table, name)
		return means
	}
	all := row("all signals", func(*tuning, *Request) {})
	bm25 := row("BM25 alone", func(_ *tuning, r *Request) { r.Mode, r.Decay = Keyword, nil })
	row("no vectors", func(_ *tuning, r *Request) { r.Vector = nil })
	row("no decay", func(_ *tuning, r *Request) { r.Decay = nil })
	row("no centring", func(t *tuning, _ *Request) { t.centre = false })
	row("no irregular forms", func(t *tuning, _ *Request) { t.forms = false })
	row("no gists", func(t *tuning, _ *Request) { t.gists = false })
	for s, name := range signalNames {
		row("no "+name, func(t *tuning, _ *Request) { t.weights[s] = 0 })
	}
	for i := range all {
		if all[i] < bm25[i]+margin {
			t.Errorf("column %d: %.1f is not %v points above BM25's %.1f", i+1, all[i], margin, bm25[i])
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

// evaluate returns the mean of a measure, in percent.
func evaluate(trials []trial, measure func(trial, []Hit) float64, change func(*tuning, *Request)) (mean float64) {
	for _, t := range trials {
		varied := defaults
		change(&varied, &t.request)
		mean += 100 * measure(t, t.rank(t.request, &varied).Hits) / float64(len(trials))
	}
	return mean
}

func recallOf(t trial, hits []Hit) (share float64) {
	for _, h := range hits {
		share += one(t.relevant[string(h.Record.Payload)] > 0) / float64(len(t.relevant))
	}
	return share
}

// ndcgOf takes every grade as 1.
func ndcgOf(t trial, hits []Hit) float64 {
	var gain, ideal float64
	for i, h := range hits {
		gain += one(t.relevant[string(h.Record.Payload)] > 0) / math.Log2(float64(i+2))
		ideal += one(i < len(t.relevant)) / math.Log2(float64(i+2))
	}
	return gain / max(ideal, 1)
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
