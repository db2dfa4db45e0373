package rank

import (
	"cmp"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/lang/when"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/store"
)

// maxTerms is how many terms of a query count: the bits of Candidate.Matched.
const maxTerms = 64

// query is what the text of a request says.
type query struct {
	text        string
	keywords    store.Keywords // in the text's order
	total       float64        // the weight of all its terms, held by a record or not
	identifiers uint64         // which terms are identifiers
	codes       uint64         // and which of those are codes
	formOf      []int          // for each of the last terms, the term that it is another form of
	times       []when.Range
	asksWhen    bool
}

var whenQuestion = regexp.MustCompile(`(?i)^\PL*(when|how long|(in |on |since )?(what|which) (year|month|day|date)|` +
	`когда|как давно|как долго|в каком (году|месяце)|в какой день|какого числа)(\PL|$)`)

func parseQuery(r store.Reader, req *Request, t *tuning) (*query, error) {
	q := &query{text: req.Text}
	if req.Mode == Vector || req.Text == "" {
		return q, nil
	}
	if req.Mode == Hybrid {
		// "Recently" is said of any time at all.
		q.times = slices.DeleteFunc(when.Find(req.Text, req.Now), func(r when.Range) bool { return r.Vague })
		q.asksWhen = whenQuestion.MatchString(req.Text)
	}
	words := searchTerms(req.Text)
	all := slices.Clone(words)
	if req.Mode == Hybrid && t.forms {
		all, q.formOf = withForms(words)
	}
	corpus, err := r.Corpus(all)
	if err != nil {
		return nil, err
	}
	if corpus.Docs == 0 {
		return &query{text: req.Text}, nil
	}
	q.keywords.AvgLength = max(1, float32(corpus.Length)/float32(corpus.Docs))
	for i, word := range q.formOf {
		corpus.Freq[word] += corpus.Freq[len(words)+i]
	}
	clock := q.clockTerms()
	for _, i := range rarest(corpus.Freq[:len(words)]) {
		weight := match.IDF(corpus.Docs+unseenDocs, corpus.Freq[i])
		if slices.Contains(clock, words[i]) {
			weight *= clockWeight
		}
		q.addTerm(words[i], weight)
	}
	for i, word := range q.formOf {
		q.keywords.Terms = append(q.keywords.Terms, match.Term{Text: all[len(words)+i], Weight: q.keywords.Terms[word].Weight})
	}
	return q, nil
}

func (q *query) addTerm(text string, weight float32) {
	bit := uint64(1) << len(q.keywords.Terms)
	if terms.IsIdentifier(text) {
		q.identifiers |= bit
		if isCode(text) {
			q.codes |= bit
		}
	}
	q.keywords.Terms = append(q.keywords.Terms, match.Term{Text: text, Weight: weight})
	q.total += float64(weight)
}

// clockWeight marks down the words of a relative time. "Last week" in a memory
// is some other week.
const clockWeight = 0.3

func (q *query) clockTerms() (all []string) {
	for _, r := range q.times {
		if r.Relative {
			all = append(all, terms.Analyze(r.Words)...)
		}
	}
	return all
}

// withForms returns words and then, while there is room, their irregular forms,
// with the word that each is a form of.
func withForms(words []string) (all []string, formOf []int) {
	all = slices.Clone(words)
	for i, word := range words {
		for _, form := range otherForms()[word] {
			if len(all) < maxTerms && !slices.Contains(all, form) {
				all = append(all, form)
				formOf = append(formOf, i)
			}
		}
	}
	return all, formOf
}

// mergeForms counts a match of a word's other form as a match of the word.
func (q *query) mergeForms(matched uint64) uint64 {
	first := len(q.keywords.Terms) - len(q.formOf)
	for forms := matched >> first; forms != 0; forms &= forms - 1 {
		matched |= 1 << q.formOf[bits.TrailingZeros64(forms)]
	}
	return matched & (1<<first - 1)
}

// unseenDocs is added to the size of the corpus. Among a handful of memories
// every word would otherwise look too common to count.
const unseenDocs = 10

// searchTerms returns the distinct terms of text, without function words unless
// it has no others.
func searchTerms(text string) []string {
	var content, function []string
	seen := map[string]bool{}
	for _, term := range terms.Analyze(text) {
		switch {
		case seen[term]:
		case terms.IsStop(term):
			function = append(function, term)
		default:
			content = append(content, term)
		}
		seen[term] = true
	}
	if len(content) == 0 {
		return function
	}
	return content
}

// rarest returns, in order, the indexes of at most maxTerms terms: the rarest
// of those that occur, before any that do not.
func rarest(freq []int) []int {
	order := make([]int, len(freq))
	for i := range order {
		order[i] = i
	}
	if len(order) > maxTerms {
		// As an unsigned number, a frequency of 0 less 1 sorts last.
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(uint(freq[a]-1), uint(freq[b]-1)) })
		order = order[:maxTerms]
		slices.Sort(order)
	}
	return order
}

// weight sums the terms whose bits are set.
func (q *query) weight(matched uint64) (sum float64) {
	for ; matched != 0; matched &= matched - 1 {
		sum += float64(q.keywords.Terms[bits.TrailingZeros64(matched)].Weight)
	}
	return sum
}

// share is the part of the query, from 0 to 1, that those terms make up.
func (q *query) share(matched uint64) float64 {
	if matched == 0 {
		return 0
	}
	return q.weight(matched) / q.total
}

// isCode tells an identifier that stands for one thing, such as err_conn_42,
// txn-98765 or main.go, from a name such as p53 or mp3, which texts also spell
// in other ways.
func isCode(identifier string) bool {
	digits := 0
	for _, r := range identifier {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits >= 3 || strings.ContainsAny(identifier, "_@.")
}

// exactness is the share of the query's codes that are among the terms, or
// failing codes, a little for its other identifiers.
func (q *query) exactness(matched uint64) float64 {
	switch {
	case q.codes != 0:
		return q.weight(matched&q.codes) / q.weight(q.codes)
	case q.identifiers != 0:
		return q.weight(matched&q.identifiers) / q.weight(q.identifiers) / 12
	}
	return 0
}

// scale puts a sum of term weights on one scale for all queries. It divides by
// what the query could match, not by the best that it did match, so a stray
// word in a question in another language stays small. The root lets a long
// query, matched in full, count for more than a short one.
func (q *query) scale(weight float64) float64 {
	if weight == 0 {
		return 0
	}
	return weight / math.Sqrt(q.total)
}
