package extract

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/memstone/memstone/agent/internal/prose"
	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/terms"
)

// The patterns are compiled on first use, to spare every command their cost.
var englishRules, russianRules = sync.OnceValue(english), sync.OnceValue(russian)

// maxSentence is in bytes. Anything longer was pasted, not said.
const maxSentence = 600

// Statements returns the sentences of a person's message, in English or Russian, that
// are worth knowing in a later conversation: what they say of themselves and theirs,
// plain statements about named things, and standing instructions. Questions, requests,
// suppositions and small talk are dropped. It needs no model.
//
// A sentence keeps its words, but loses an opening such as "by the way" and a question
// at its end, and gains the "I" or "my" that chat leaves out.
func Statements(text string) (kept []string) {
	for _, s := range prose.Sentences(text) {
		if len(s) > maxSentence {
			continue
		}
		if s, ok := rulesFor(s).statement(s); ok && !slices.Contains(kept[max(0, len(kept)-64):], s) {
			kept = append(kept, s)
		}
	}
	return kept
}

var (
	quoted          = regexp.MustCompile(`"[^"]*"|“[^”]*”|«[^»]*»`)
	notAnOrder      = regexp.MustCompile(`^(?:always|never) (?:been|seen|had|thought|knew|here|there|an?|the|good|great|so|\w{3,}ing|\w{3,}ed) `)
	asksWithoutMark = regexp.MustCompile(`^(?:wh|how |что |где |как|почему |сколько )`)
	// laterVerb shows that a sentence's first word is its subject, as in "Staging is down".
	laterVerb   = regexp.MustCompile(`^(?:\S+ ){1,4}(?:is|are|was|were|has|have|will|must|should|takes|makes|helps|works|runs|uses|starts|goes|happens|costs) |^\w+ing (?:\w+[^s\s]s|\w{3,}ed) (?:the|an?|on|at|to|in|from) |^(?:morning|evening|\w*thing|during|according|regarding|speaking|including) `)
	bareI       = regexp.MustCompile(`\b[Ii](m|ve)\b`)
	codeSymbols = regexp.MustCompile(`[{}]|[=!:]=|=>|\w\(.*\);|^[$#] `)
)

func (l *language) statement(s string) (string, bool) {
	c, ok := l.read(s)
	return c.text, ok && c.byRules
}

// clause is a sentence that states something, as it would be stored.
type clause struct {
	text string
	// byRules is the sentence rules' verdict, and marked says that it was asked to be remembered.
	byRules, marked bool
	// chatty says that the rules take it for small talk or a question, and do not merely fail to know it.
	chatty bool
	// change says that it ends something, so that losing it would leave a stale fact.
	change bool
}

// read tidies a sentence. It reports false for one that states nothing.
func (l *language) read(s string) (clause, bool) {
	leadIn := l.leadIn.FindString(s)
	s = bareI.ReplaceAllString(s[len(leadIn):], "I'$1")
	if at := l.request.FindStringIndex(s); at != nil {
		s = trailer().ReplaceAllString(s[:at[0]], "") + "."
	}
	// What is in quotes is someone else's, so it decides nothing.
	unquoted := quoted.ReplaceAllString(s, " Quote ")
	own := lang.Words(unquoted)
	words := lang.Fold(strings.Join(own, " ")) + " "
	c := clause{change: l.change.MatchString(words)}
	if len(own) < 2 && !c.change || l.unreal.MatchString(words) {
		return clause{}, false
	}
	if strings.Contains(s, "? ") || isQuestion(s) || strings.HasSuffix(s, ":") || codeSymbols.MatchString(s) {
		return clause{}, false
	}
	switch {
	case l.rule.MatchString(words) && !notAnOrder.MatchString(words):
		c.byRules = true
	case l.asks.MatchString(words):
		c.chatty = asksWithoutMark.MatchString(words)
	case l.marked.MatchString(leadIn):
		c.byRules = l.substance(s) > 0
		c.marked = c.byRules
	case l.chat.MatchString(words), l.passing.MatchString(words):
		c.chatty = true
	case l.pointing.MatchString(words):
		c.chatty = true
		c.byRules = lang.FirstPerson(unquoted) && l.substance(s) >= 4
	case l.relative.MatchString(words):
		// Without its pronoun the store could not tell this speaker's from another's.
		c.byRules = l.substance(s) > 1
		s = l.my + recase(s, unicode.ToLower)
	case l.implied.MatchString(words) && !l.hasSubject(own):
		c.byRules = l.substance(s) > 1
		s = l.i + recase(s, unicode.ToLower)
	case lang.FirstPerson(unquoted):
		c.byRules = l.substance(s) > 0
	default:
		c.byRules = (l.state.MatchString(words) || strings.Contains(s, " — ")) && l.substance(s) > 1 && (specific(own) || l.habit.MatchString(words))
		s = l.withSubject(s, own)
	}
	c.text = recase(s, unicode.ToUpper)
	return c, true
}

// withSubject restores the subject of a sentence that opens with its verb.
func (l *language) withSubject(s string, own []string) string {
	words := lang.Fold(strings.Join(own, " ")) + " "
	if l.hasSubject(own) || laterVerb.MatchString(words) {
		return s
	}
	for _, e := range l.elided {
		if e.opening.MatchString(words) {
			return e.subject + recase(s, unicode.ToLower)
		}
	}
	return s
}

func isQuestion(s string) bool { return strings.HasSuffix(strings.TrimRight(s, `!.)"»”`), "?") }

func rulesFor(s string) *language {
	if lang.Cyrillic(s) {
		return russianRules()
	}
	return englishRules()
}

var (
	subjects    = lang.Set("i we я мы меня нас")
	thirdPerson = regexp.MustCompile(`..(?:[еи]т|[аиея]ла?)(?:ся|сь)?$`)
)

// hasSubject reports whether a sentence that opens like a verb has a subject after all,
// as when that word is a name.
func (l *language) hasSubject(words []string) bool {
	return slices.ContainsFunc(words[:min(len(words), 4)], func(w string) bool { return subjects[lang.Fold(w)] }) ||
		len(words) > 1 && thirdPerson.MatchString(lang.Fold(words[0])) && thirdPerson.MatchString(lang.Fold(words[1]))
}

// substance counts the words that say something.
func (l *language) substance(s string) (n int) {
	for _, term := range terms.Analyze(s) {
		if !terms.IsStop(term) && !l.vague[term] {
			n++
		}
	}
	return n
}

// specific reports whether a sentence has a number, or a name after its first word.
func specific(words []string) bool {
	return slices.ContainsFunc(words[1:], func(w string) bool { return lang.Capitalised(w) || strings.ContainsFunc(w, unicode.IsDigit) })
}

func recase(text string, to func(rune) rune) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(to(first)) + text[size:]
}
