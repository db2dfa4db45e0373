package rank

import (
	"cmp"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/lang/when"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/store"
)

// maxTerms is how many terms of a query count: the bits of Candidate.Matched.
const maxTerms = 64

// query is what the text of a request says. A set of its terms is a uint64 with a bit
// for each place in keywords.
type query struct {
	text string
	// keywords has the text's own terms in order, and after them a term for each of forms.
	keywords store.Keywords
	forms    []form
	total    float64 // the weight of all its own terms, held by a record or not

	identifiers uint64 // the terms that are identifiers
	codes       uint64 // those of the identifiers that are codes
	properNames uint64 // the terms that it writes as names
	clock       uint64 // the words of a relative time, such as "tomorrow"

	times    []when.Range
	asksWhen bool

	people   lang.People // whom it is about
	asksYou  bool        // it is about what the assistant said
	asksTalk bool        // it is about what either side said
	cyrillic bool
}

var whenQuestion = regexp.MustCompile(`(?i)^\PL*(when|how long|(in |on |since )?(what|which) (year|month|day|date)|` +
	`когда|как давно|как долго|в каком (году|месяце)|в какой день|какого числа)(\PL|$)`)

func parseQuery(r store.Reader, req *Request) (*query, error) {
	q := &query{text: req.Text}
	if req.Mode == Vector || req.Text == "" {
		return q, nil
	}
	words, err := withParts(r, req.Text)
	if err != nil {
		return nil, err
	}
	forms := titleForms(words)
	if req.Mode == Hybrid {
		q.readWording(req)
		forms = slices.Concat(irregularForms(words), forms, transliteratedForms(req.Text, words))
	}
	all := slices.Clone(words)
	for _, f := range forms {
		all = append(all, f.term)
	}
	corpus, err := r.Corpus(all)
	if err != nil {
		return nil, err
	}
	if corpus.Docs == 0 {
		return q, nil
	}
	q.keywords.AvgLength = max(1, float32(corpus.Length)/float32(corpus.Docs))

	freq := corpus.Freq[:len(words)]
	for i, f := range forms {
		formFreq := corpus.Freq[len(words)+i]
		if formFreq == 0 || len(words)+len(q.forms) >= maxTerms {
			continue
		}
		q.forms = append(q.forms, f)
		// Every passage of a document has its title, which makes the word no commoner.
		if !f.inTitle {
			freq[f.word] += formFreq
		}
	}
	clock := q.clockTerms()
	named := nameTerms(req.Text, q.times)
	for _, i := range rarest(freq) {
		weight := match.IDF(corpus.Docs+unseenDocs, freq[i])
		q.addTerm(words[i], weight, slices.Contains(clock, words[i]), slices.Contains(named, words[i]))
	}
	for _, f := range q.forms {
		q.keywords.Terms = append(q.keywords.Terms, match.Term{Text: f.term, Weight: q.keywords.Terms[f.word].Weight})
	}
	return q, nil
}

// withParts returns the search terms of text, and the parts of those of its camelCase
// words that no record holds whole.
func withParts(r store.Reader, text string) ([]string, error) {
	words := searchTerms(text)
	for field := range strings.FieldsSeq(head(text, readBytes)) {
		parts := terms.Parts(field)
		if parts == nil {
			continue
		}
		corpus, err := r.Corpus(terms.Analyze(field))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(corpus.Freq, 0) {
			continue
		}
		for _, part := range parts {
			if !slices.Contains(words, part) && !terms.IsStop(part) {
				words = append(words, part)
			}
		}
	}
	return words, nil
}

// readWording notes the times and the people that the request speaks of.
func (q *query) readWording(req *Request) {
	// "Recently" is said of any time at all.
	q.times = slices.DeleteFunc(when.Find(req.Text, req.Now), func(r when.Range) bool { return r.Vague })
	q.asksWhen = whenQuestion.MatchString(req.Text)
	start := head(req.Text, readBytes)
	q.people = lang.Whom(start)
	q.asksYou = lang.AsksWhatYouSaid(start)
	q.asksTalk = q.asksYou || lang.RecallsTalk(start)
	q.cyrillic = lang.MostlyCyrillic(start)
}

// clockWeight marks down the words of a relative time. "Last week" in a memory
// is some other week.
const clockWeight = 0.3

func (q *query) addTerm(text string, weight float32, isClock, isName bool) {
	bit := uint64(1) << len(q.keywords.Terms)
	if terms.IsIdentifier(text) {
		q.identifiers |= bit
		if isCode(text) {
			q.codes |= bit
		}
	}
	if isClock {
		q.clock |= bit
		weight *= clockWeight
	}
	if isName {
		q.properNames |= bit
	}
	q.keywords.Terms = append(q.keywords.Terms, match.Term{Text: text, Weight: weight})
	q.total += float64(weight)
}

func (q *query) clockTerms() []string {
	var all []string
	for _, r := range q.times {
		if r.Relative {
			all = append(all, terms.Analyze(r.Words)...)
		}
	}
	return all
}

// nameTerms returns the terms of the words that text capitalises inside a sentence,
// other than those of its times.
func nameTerms(text string, times []when.Range) []string {
	var all []string
	inside := false
	for field := range strings.FieldsSeq(text) {
		word := strings.TrimFunc(field, notLetter)
		isTime := slices.ContainsFunc(times, func(r when.Range) bool { return strings.Contains(r.Words, word) })
		if inside && lang.Capitalised(word) && !isTime {
			all = append(all, terms.Analyze(word)...)
		}
		inside = strings.TrimRight(field, ".!?:") == field
	}
	return all
}

func notLetter(r rune) bool { return !unicode.IsLetter(r) }

// mergeForms counts a match of a word's other form as a match of the word. It also
// returns the words that were matched in a title.
func (q *query) mergeForms(matched uint64) (words, inTitle uint64) {
	first := len(q.keywords.Terms) - len(q.forms)
	words = matched & (1<<first - 1)
	for rest := matched >> first; rest != 0; rest &= rest - 1 {
		f := q.forms[bits.TrailingZeros64(rest)]
		words |= 1 << f.word
		if f.inTitle {
			inTitle |= 1 << f.word
		}
	}
	return words, inTitle
}

// held returns the query's own terms that are among some, in any of their forms.
func (q *query) held(some []string) uint64 {
	var set uint64
	for i, term := range q.keywords.Terms {
		if slices.Contains(some, term.Text) {
			set |= 1 << i
		}
	}
	words, _ := q.mergeForms(set)
	return words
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

// count returns the size of a set of terms.
func count(set uint64) int { return bits.OnesCount64(set) }
