package recall

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
)

// outcome is how one system did on one question. A measure that does not apply
// is NaN.
type outcome struct {
	groups                   []string
	first, recall, ndcg, mrr float64
	newerFirst, correct      float64
	tokens                   int
	latency                  time.Duration
}

// measure scores the ids that a system returned, of which k count.
func measure(q dataset.Question, ids []string, k int) outcome {
	o := outcome{groups: q.Groups, newerFirst: math.NaN(), correct: math.NaN()}
	share := 1 / float64(len(q.Relevant))
	var gain float64
	for i, id := range ids {
		grade := q.Relevant[id]
		if grade == 0 || slices.Contains(ids[:i], id) {
			continue
		}
		if i == 0 {
			o.first = share
		}
		o.recall += share
		o.mrr = max(o.mrr, 1/float64(i+1))
		gain += discounted(grade, i)
	}
	var ideal float64
	grades := slices.Sorted(maps.Values(q.Relevant))
	slices.Reverse(grades)
	for i, grade := range grades[:min(k, len(grades))] {
		ideal += discounted(grade, i)
	}
	o.ndcg = gain / ideal
	if len(q.Outdated) > 0 {
		o.newerFirst = 0
		at := slices.IndexFunc(ids, func(id string) bool { return q.Relevant[id] > 0 || slices.Contains(q.Outdated, id) })
		if at >= 0 && q.Relevant[ids[at]] > 0 {
			o.newerFirst = 1
		}
	}
	return o
}

// discounted is the gain at a place counted from 0, as trec_eval has it.
func discounted(grade, place int) float64 { return float64(grade) / math.Log2(float64(place+2)) }

// Estimate is a mean over questions, in percent, with its 95% interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

const resamples = 1000

// estimate bootstraps the mean of one measure, with a fixed seed so that a run
// repeats exactly. It returns nil if the measure applies to no outcome.
func estimate(outcomes []outcome, of func(*outcome) float64) *Estimate {
	var values []float64
	var sum float64
	for i := range outcomes {
		if v := of(&outcomes[i]); !math.IsNaN(v) {
			values, sum = append(values, v), sum+v
		}
	}
	if len(values) == 0 {
		return nil
	}
	rng := rand.New(rand.NewPCG(1, 2))
	sums := make([]float64, resamples)
	for i := range sums {
		for range values {
			sums[i] += values[rng.IntN(len(values))]
		}
	}
	slices.Sort(sums)
	percent := func(sum float64) float64 { return math.Round(1e4*sum/float64(len(values))) / 100 }
	return &Estimate{Mean: percent(sum), Low: percent(sums[resamples/40]), High: percent(sums[resamples-1-resamples/40])}
}

// Row is how one system did on one group of questions.
type Row struct {
	System    string `json:"system"`
	Group     string `json:"group"`
	Questions int    `json:"questions"`

	RecallAt1 *Estimate `json:"recall_at_1"`
	// Recall is the share of a question's right memories among the K returned.
	Recall *Estimate `json:"recall"`
	NDCG   *Estimate `json:"ndcg"`
	MRR    *Estimate `json:"mrr"`
	// NewerFirst is how often a right memory came before any outdated one.
	NewerFirst *Estimate `json:"newer_first,omitempty"`
	// Accuracy is how often an LLM's answer was graded right.
	Accuracy *Estimate `json:"accuracy,omitempty"`

	// Tokens is the mean length of the memories returned for a question.
	Tokens float64 `json:"tokens"`
	// P50 and P95 are a query's latency in milliseconds, embedding it included.
	P50 float64 `json:"p50_ms"`
	P95 float64 `json:"p95_ms"`
}

// AllQuestions is the group that holds every question.
const AllQuestions = "all"

// summarize returns a system's row for all questions, then one for each group.
func summarize(system string, outcomes []outcome) []Row {
	byGroup := map[string][]outcome{}
	for _, o := range outcomes {
		for _, group := range o.groups {
			byGroup[group] = append(byGroup[group], o)
		}
	}
	delete(byGroup, AllQuestions)
	rows := []Row{newRow(system, AllQuestions, outcomes)}
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		rows = append(rows, newRow(system, group, byGroup[group]))
	}
	return rows
}

func newRow(system, group string, outcomes []outcome) Row {
	tokens, latencies := 0, make([]time.Duration, len(outcomes))
	for i, o := range outcomes {
		tokens, latencies[i] = tokens+o.tokens, o.latency
	}
	slices.Sort(latencies)
	quantile := func(q float64) float64 {
		return float64(latencies[int(q*float64(len(latencies)))].Microseconds()) / 1000
	}
	return Row{
		System: system, Group: group, Questions: len(outcomes),
		RecallAt1:  estimate(outcomes, func(o *outcome) float64 { return o.first }),
		Recall:     estimate(outcomes, func(o *outcome) float64 { return o.recall }),
		NDCG:       estimate(outcomes, func(o *outcome) float64 { return o.ndcg }),
		MRR:        estimate(outcomes, func(o *outcome) float64 { return o.mrr }),
		NewerFirst: estimate(outcomes, func(o *outcome) float64 { return o.newerFirst }),
		Accuracy:   estimate(outcomes, func(o *outcome) float64 { return o.correct }),
		Tokens:     math.Round(float64(tokens) / float64(len(outcomes))),
		P50:        quantile(0.5), P95: quantile(0.95),
	}
}
