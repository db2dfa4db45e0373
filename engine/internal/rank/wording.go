package rank

import (
	"math/bits"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
)

const (
	readBytes    = 2048 // of a text, for its wording
	scriptBytes  = 256  // of a text, for its alphabet
	headingBytes = 300  // of the longest first line that is a heading
)

// wordingSignals sets the signals that need a candidate's text.
func (k *ranker) wordingSignals(shortlist []*candidate) {
	q := k.query
	for _, c := range shortlist {
		s := &c.signals
		text := head(c.record.Text, readBytes)
		k.mentionSignals(c, text)
		if k.req.Vector != nil && q.text != "" {
			s[otherScript] = one(lang.MostlyCyrillic(head(text, scriptBytes)) != q.cyrillic)
		}
		if s[sentence] > 0 && count(c.Matched) > 1 {
			s[sentence] = k.documents * c.density() * q.scale(q.bestSentence(c.record.Searchable(), c.Matched))
		}
		if c.inTitle != 0 {
			s[title] = q.titleMatch(c.record)
		}
		switch c.Kind {
		case record.Chunk:
			k.passageWording(c, text)
		case record.Fact:
			s[otherPerson] = one(q.aboutAnother(text))
		case record.Message:
			k.turnWording(c, text)
		}
	}
}

func (k *ranker) passageWording(c *candidate, text string) {
	q := k.query
	if c.Matched == 0 {
		return
	}
	if c.Row {
		k.setCells(c, q.held(terms.Analyze(columnName.ReplaceAllString(text, " "))))
		return
	}
	first, _, more := strings.Cut(head(c.record.Searchable(), headingBytes), "\n")
	if more {
		c.signals[heading] = q.scale(q.weight(q.held(terms.Analyze(first))))
	}
}

// columnName matches the names in a row's text, "Name: value; Name: value".
var columnName = regexp.MustCompile(`(?:^|; )[^:;]*: `)

func (k *ranker) turnWording(c *candidate, text string) {
	s := &c.signals
	var asked *candidate
	s[reply], asked = replyTo(c, asks)
	if asked != nil {
		c.lead = asked.record.Searchable()
	}
	s[smallTalk] = (one(!lang.FirstPerson(text)) + one(!k.hasNames(text))) / 2
	s[question] = one(strings.HasSuffix(strings.TrimSpace(c.record.Text), "?"))
}

// bestSentence returns the most weight that one sentence of text holds, of the terms that
// the whole holds. It looks for words that start with a stem, which costs a small part of
// what stemming the text would. A term that is not found so counts in every sentence.
func (q *query) bestSentence(text string, matched uint64) float64 {
	text = strings.ToLower(head(text, 2*maxPassage))
	var found uint64
	var sentences []uint64
	for part := range strings.SplitSeq(text, ". ") {
		var held uint64
		for rest := matched; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest)
			if startsAWord(part, q.keywords.Terms[i].Text) {
				held |= 1 << i
			}
		}
		found |= held
		sentences = append(sentences, held)
	}
	best := 0.0
	for _, held := range sentences {
		best = max(best, q.weight(held|matched&^found))
	}
	return best
}

func startsAWord(text, stem string) bool {
	// The English stemmer makes "studi" of "study".
	if len(stem) > 3 {
		stem = strings.TrimSuffix(stem, "i")
	}
	for {
		before, after, found := strings.Cut(text, stem)
		if !found {
			return false
		}
		if last, _ := utf8.DecodeLastRuneInString(before); !unicode.IsLetter(last) {
			return true
		}
		text = after
	}
}

// titleMatch says, from 0 to 1, how nearly the query is one of the names of a record's
// document. A document is best met at its start, so later passages get half.
func (q *query) titleMatch(r *record.Record) float64 {
	best := 0.0
	for _, name := range r.Titles() {
		for _, words := range [][]string{searchTerms(name), terms.Parts(name)} {
			if held := q.held(words); held != 0 {
				best = max(best, q.share(held)*float64(count(held))/float64(len(words)))
			}
		}
	}
	if r.Place.Index > 1 {
		return best / 2
	}
	return best
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// head returns at most n bytes from the start of text, in whole runes.
func head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// asks reports whether a turn holds a question. One that matched too poorly to
// be loaded would lend little anyway.
func asks(c *candidate) bool { return c.record != nil && strings.ContainsAny(c.record.Text, "?？") }

// hasNames reports whether text has a capitalised word inside a sentence, other
// than a form of address.
func (k *ranker) hasNames(text string) bool {
	inside := false
	for field := range strings.FieldsSeq(text) {
		word := strings.TrimFunc(field, notLetter)
		first, size := utf8.DecodeRuneInString(word)
		second, _ := utf8.DecodeRuneInString(word[size:])
		if inside && unicode.IsUpper(first) && unicode.IsLetter(second) && !k.isSpeaker(word) {
			return true
		}
		last, _ := utf8.DecodeLastRuneInString(field)
		inside = unicode.IsLetter(last) || last == ','
	}
	return false
}

func (k *ranker) isSpeaker(word string) bool {
	for name := range k.named {
		if strings.HasPrefix(name, word) {
			return true
		}
	}
	return false
}
