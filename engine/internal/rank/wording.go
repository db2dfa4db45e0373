package rank

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
)

const (
	readBytes   = 2048 // of a text, for its wording
	scriptBytes = 256  // of a text, for its alphabet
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
		if c.inTitle != 0 {
			s[title] = q.titleMatch(c.record)
		}
		switch c.Kind {
		case record.Chunk:
			if c.Row && c.Matched != 0 {
				values := valueTerms(text)
				k.setCells(c, q.held(values), terseness(values))
			}
		case record.Fact:
			s[otherPerson] = one(q.aboutAnother(text))
		case record.Message:
			k.turnWording(c, text)
		}
	}
}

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
