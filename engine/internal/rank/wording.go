package rank

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/when"
)

// readBytes is how much of a text is read for its wording.
const readBytes = 2048

// wordingSignals sets the signals that need a candidate's text.
func (k *ranker) wordingSignals(best []*candidate) {
	q := k.query
	for _, c := range best {
		s := &c.signals
		text := head(c.record.Text, readBytes)
		if len(q.times) > 0 || q.asksWhen {
			// "Yesterday" in a message is the day before the message.
			mentioned := when.Find(text, time.UnixMicro(c.At).In(k.req.Now.Location()))
			s[period] = max(s[period], k.timeWeight*q.overlap(mentioned))
			s[dated] = one(q.asksWhen && len(mentioned) > 0)
		}
		if c.isTurn() {
			var question *candidate
			s[reply], question = replyTo(c, asks)
			if question != nil {
				c.lead = question.record.Searchable()
			}
			s[personal] = one(lang.FirstPerson(text))
			s[names] = one(k.hasNames(text))
			s[statement] = one(!strings.HasSuffix(strings.TrimSpace(c.record.Text), "?"))
		}
	}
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
	for !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// asks reports whether a turn holds a question. One that matched too poorly to
// be loaded would lend little anyway.
func asks(c *candidate) bool { return c.record != nil && strings.ContainsAny(c.record.Text, "?？") }

func notLetter(r rune) bool { return !unicode.IsLetter(r) }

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
