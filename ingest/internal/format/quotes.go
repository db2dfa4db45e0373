package format

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	forwardPrefix = regexp.MustCompile(`(?i)^(?:fwd?|wg|tr|пересл)(?:\[\d+\])?:`)
	// attribution is the line before a quote, which may be wrapped once.
	attribution = regexp.MustCompile(`(?i)(?:^|\n)(?:(?:on|am|le|el) .*\n)?.*(?:wrote|writes|schrieb.*|écrit ?|escribió|пишет|писал\S*|@.*):\s*$`)
	// originalMessage starts the earlier e-mail that Outlook puts under a reply.
	originalMessage = regexp.MustCompile(`(?im)^(?:-{2,} ?(?:original message|исходное сообщение|ursprüngliche nachricht) ?-{2,}|` +
		`(?:_{10,}\n+)?\*?(?:from|от|von|de) ?:.*\n+\*?(?:sent|отправлено|gesendet|envoyé|date|дата) ?:.*)$`)
	forwardMark = regexp.MustCompile(`(?im)^(?:> )?-* ?(?:(?:begin )?forwarded message|пересылаемое сообщение|пересланное сообщение)`)
)

func isForward(subject string) bool { return forwardPrefix.MatchString(subject) }

// splitQuotes parts what the sender wrote from the earlier e-mails that they quote. What
// they forward is the point of the e-mail, and stays.
func splitQuotes(text string, forwarded bool) (own, quoted string) {
	if forwarded {
		return text, ""
	}
	var tail, forward string
	original := originalMessage.FindStringIndex(text)
	if mark := forwardMark.FindStringIndex(text); mark != nil && (original == nil || mark[0] < original[0]) {
		text, forward = text[:mark[0]], text[mark[0]:]
	} else if original != nil {
		text, tail = text[:original[0]], text[original[0]:]
	}
	var kept, cut []byte
	quoting := false
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, ">") {
			kept = append(kept, line...)
			quoting = false
			continue
		}
		if !quoting {
			kept = withoutAttribution(kept)
			cut = append(cut, '\n')
		}
		cut = append(cut, strings.TrimLeft(line, "> ")...)
		quoting = true
	}
	return string(kept) + forward, string(cut) + "\n" + tail
}

func withoutAttribution(text []byte) []byte {
	start := max(0, len(text)-400)
	// The pattern is slow, and an e-mail may have a million quotes.
	if !bytes.HasSuffix(bytes.TrimSpace(text[start:]), []byte(":")) {
		return text
	}
	if at := attribution.FindIndex(text[start:]); at != nil && (start == 0 || at[0] > 0) {
		return append(text[:start+at[0]], '\n')
	}
	return text
}

// cutQuotes removes the quoted e-mails from a page, and returns their text.
func cutQuotes(n *html.Node) (quoted []string) {
	for _, c := range slices.Collect(n.ChildNodes()) {
		class := attribute(c, "class")
		isQuote := is(c, atom.Blockquote) && attribute(c, "type") == "cite" ||
			strings.Contains(class, "gmail_quote") || strings.Contains(class, "yahoo_quoted") || strings.Contains(class, "moz-cite-prefix")
		if !isQuote {
			quoted = append(quoted, cutQuotes(c)...)
		} else if text := rawText(c, "\n"); !forwardMark.MatchString(text[:min(len(text), 200)]) {
			quoted = append(quoted, text)
			n.RemoveChild(c)
		}
	}
	return quoted
}

// quotes remembers the paragraphs of a mailbox, so that a thread is not stored again with
// every reply. A quote is kept only where the file has no other copy of it.
type quotes struct{ seen map[uint64]bool }

const maxParagraphs = 2_000_000

// add reports whether a paragraph is new.
func (q *quotes) add(paragraph string) bool {
	hash := xxhash.New()
	for word := range strings.FieldsSeq(paragraph) {
		_, _ = hash.WriteString(word + " ") // never fails
	}
	key := hash.Sum64()
	if strings.TrimSpace(paragraph) == "" || q.seen[key] {
		return false
	}
	if q.seen == nil {
		q.seen = map[uint64]bool{}
	}
	if len(q.seen) < maxParagraphs {
		q.seen[key] = true
	}
	return true
}

func (q *quotes) saw(texts []string) {
	for paragraph := range strings.SplitSeq(strings.Join(texts, "\n\n"), "\n\n") {
		q.add(paragraph)
	}
}

func (q *quotes) unseen(texts []string) string {
	var fresh []string
	for paragraph := range strings.SplitSeq(strings.Join(texts, "\n\n"), "\n\n") {
		if q.add(paragraph) {
			fresh = append(fresh, strings.TrimSpace(paragraph))
		}
	}
	return strings.Join(fresh, "\n\n")
}
