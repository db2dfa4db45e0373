package extract

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memstone/memstone/agent/internal/prose"
	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lang"
)

// lazy is pattern on first use.
func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return pattern(expr) })
}

var (
	// handsOver ends what a person says where they give a text to work on.
	handsOver  = lazy(`(?is)(?:^|[.!?\n] *)[^.!?\n]{0,40}(?:translate|proofread|rewrite|rephrase|summari[sz]e|correct this|check this|fix this|edit this|reply to|write|draft|wrote|sent me|says|said|e-?mail|переведи|перепиши|напиши|исправь|проверь|перескажи|пишет|написала?|письмо)[^:.!?\n]{0,80}:\s.*`)
	playBegins = lazy(`(?i)\b(?:role-?play|role play|let'?s (?:play|pretend)|pretend (?:that )?(?:you|i|we|to be)|in character|you(?: are|'re|'ll be| be| play) (?:an?|the|my) [^.]{2,60}\b(?:and )?I(?: am|'m|'ll be| play) (?:an?|the|your) )
			давай (?:по|с)ыграем|давай поиграем|ролев\pL+ игр|представь,? что ты|притворись`)
	playEnds = lazy(`(?i)\b(?:out of character|ooc|back to (?:real|normal|work|business|reality)|(?:end|stop|enough|done)(?: of| with)?(?: the| that)? (?:role-?play|game|playing|pretending|scene)|in real life|irl|for real|seriously|real question|that was fun|ok(?:ay)?,? (?:stop|enough))\b
			хватит|серь[её]зно|на самом деле|закончи\pL+ игр|конец игры|в реальн`)
	supposes = lazy(`(?i)^(?:\pL+[,!]? )?(?:imagine|suppose|hypothetically|let'?s say|what if|представь|допустим|предположим)`)
	retracts = lazy(`(?i)^\W*(?:(?:lol|haha|nah|no|ok|ладно|да)\W+)*(?:just kidding|kidding|joking|jk|scratch that|шучу|шутка)(?:\W*$|[,.!])`)
	// aside finds what a person says of themselves after a request or a question.
	aside       = lazy(`(?i)(?:[,;(]| [-–—]+|—| because| since| given that| cause| потому что| так как) ?(?:btw |but )?((?:i|i'm|im|i've|my|we|we're|our|я|у меня|мы|у нас|мо[йяи]) .*?)[?)]*$`)
	reason      = lazy(`(?i)^(?:since|because|given that|seeing as|так как|поскольку) `)
	trailer     = lazy(`(?i)(?:[ ,]+(?:btw|by the way|lol|haha|tho|though|fyi|кстати|если что))+([.!]*)$`)
	smallI      = lazy(`\bi( |'m|'ve|'d|'ll)`)
	standingAsk = lazy(`(?i)^(?:can|could|would) (?:you|u) (?:please )?((?:always|never|stop|keep|call me|from now on) .*?)(?:,? please)?\?*$`)
)

// A role play lasts until it is called off, or for this long and this many of the speaker's turns.
const (
	playTime  = 30 * time.Minute
	playTurns = 5
)

// maxStatements bounds the model's work on one message. One with more was pasted.
const maxStatements = 60

// candidatesOf returns what a message states, each made to stand alone.
func candidatesOf(m message) (found []candidate, foreign bool) {
	sentences := ownSentences(m.Text)
	inPlay := m.inRolePlay()
	rd := reader{message: m}
	for i := 0; i < len(sentences) && len(rd.found) < maxStatements; i++ {
		s := sentences[i]
		switch {
		case len(lang.Words(s)) > 2 && lang.Foreign(s) || isUnspaced(s):
			foreign = true
		case playEnds().MatchString(s) && inPlay:
			inPlay = false
			rd.read(strings.TrimLeft(s[playEnds().FindStringIndex(s)[1]:], " ,.:;!—–-"))
		case playBegins().MatchString(s) || supposes().MatchString(s):
			inPlay = true
		case inPlay:
		case retracts().MatchString(s):
			rd.found = rd.found[:max(0, len(rd.found)-1)]
		case rd.correct(s):
		case i == 0:
			if used := rd.answer(sentences); used > 0 {
				i += used - 1
			} else {
				rd.read(s)
			}
		default:
			rd.read(s)
		}
	}
	return rd.found, foreign
}

// isUnspaced reports a sentence in a script that does not part its words.
func isUnspaced(s string) bool { return !strings.Contains(s, " ") && len(s) > 12 && lang.Foreign(s) }

// ownSentences returns what a message's speaker says, without what they only hand over.
func ownSentences(text string) []string {
	if at := handsOver().FindStringIndex(text); at != nil {
		text = text[:at[0]]
	}
	return slices.DeleteFunc(prose.Sentences(text), func(s string) bool { return len(s) > maxSentence })
}

// ownEarlier returns the speaker's turns before the message, newest first.
func (m message) ownEarlier() []engine.Memory {
	var own []engine.Memory
	for _, turn := range slices.Backward(m.earlier) {
		if m.sameSpeaker(turn) {
			own = append(own, turn)
		}
	}
	return own
}

func (m message) sameSpeaker(turn engine.Memory) bool {
	return turn.Speaker == m.Speaker && talk.Role(turn) == talk.Role(m.Memory)
}

func (m message) inRolePlay() bool {
	own := m.ownEarlier()
	for _, turn := range own[:min(len(own), playTurns)] {
		text := talk.Head(turn.Text, 2*maxSentence)
		if playEnds().MatchString(text) || m.At.Sub(turn.At) > playTime {
			return false
		}
		if playBegins().MatchString(text) {
			return true
		}
	}
	return false
}

// reader gathers the candidates of one message.
type reader struct {
	message
	found []candidate
	// said is the message's sentences so far, in which a pronoun's subject may be.
	said []string
}

// read takes a sentence that is neither an answer nor a correction.
func (rd *reader) read(s string) {
	defer func(sentence string) { rd.said = append(rd.said, sentence) }(s)
	s = smallI().ReplaceAllString(trailer().ReplaceAllString(s, "$1"), "I$1")
	s = standingAsk().ReplaceAllString(reason().ReplaceAllString(s, ""), "$1.")
	l := rulesFor(s)
	resolved, helpers := rd.resolvePronoun(s[len(l.leadIn.FindString(s)):])
	if resolved != "" {
		s = resolved
	}
	c, ok := l.read(s)
	if !ok || l.asks.MatchString(lang.Fold(strings.Join(lang.Words(c.text), " "))+" ") {
		if parts := aside().FindStringSubmatch(s); parts != nil && !conditional().MatchString(s) {
			c, ok = l.read(parts[1])
		}
	}
	if !ok && isQuestion(s) {
		c, ok = l.beforeQuestion(s)
	}
	switch {
	case !ok:
	case resolved == "" && leans().MatchString(c.text):
		rd.join(c)
	default:
		rd.found = append(rd.found, candidate{clause: c, helpers: helpers})
		rd.addHome(c)
	}
}

var (
	// homeInPassing finds the town in a statement of whom or where one lives with, as in
	// "I moved in with my aunt in Cork".
	homeInPassing = lazy(`^(I|We)(?:'m|'re|'ve| am| are| have)? (?:just |finally |now )?(?:moved (?:in with|into)|(?:live|living) (?:with|at)) [^,.;]+ in (` + name + `(?: ` + name + `)?)(?:[,.;!]| now|$)`)
	namesTime     = lazy(`^(?:January|February|March|April|May|June|July|August|September|October|November|December)`)
)

// addHome says plainly where the speaker lives, since the judge misses a move that is told in passing.
func (rd *reader) addHome(c clause) {
	parts := homeInPassing().FindStringSubmatch(c.text)
	if parts == nil || namesTime().MatchString(parts[2]) {
		return
	}
	home := candidate{clause: clause{text: parts[1] + " live in " + parts[2], byRules: true}}
	rd.found = append(rd.found, home)
}

// beforeQuestion reads the statement that leads up to a question, with only a comma between them.
func (l *language) beforeQuestion(s string) (clause, bool) {
	const leastWords = 3
	head := s[:max(strings.LastIndex(s, ", "), 0)]
	words := lang.Words(head)
	if len(words) < leastWords || conditional().MatchString(head) {
		return clause{}, false
	}
	c, ok := l.read(head + ".")
	return c, ok && !c.chatty && !l.asks.MatchString(lang.Fold(c.text)+" ")
}

var conditional = lazy(`(?i)^(?:if|unless|when|если|когда) `)

// previous returns the speaker's last statement, and the turn that it is in unless that is this one.
func (rd *reader) previous() (candidate, []engine.Memory, bool) {
	if n := len(rd.found); n > 0 {
		return rd.found[n-1], nil, true
	}
	for i, turn := range slices.Backward(rd.earlier) {
		if !rd.sameSpeaker(turn) {
			continue
		}
		found, _ := candidatesOf(message{cleaned(turn), rd.earlier[:i]})
		if len(found) == 0 {
			break
		}
		return found[len(found)-1], []engine.Memory{turn}, true
	}
	return candidate{}, nil, false
}

// amend puts a statement in the place of the previous one.
func (rd *reader) amend(old candidate, turns []engine.Memory, text string) {
	amended := candidate{clause: old.clause, helpers: slices.Concat(old.helpers, turns), corrects: old.corrects}
	amended.text = text
	if turns == nil {
		rd.found[len(rd.found)-1] = amended
		return
	}
	amended.corrects = old.text
	rd.found = append(rd.found, amended)
}

// join keeps a statement that makes sense only after the previous one together with that.
// With none before it, it is left for the model to drop.
func (rd *reader) join(c clause) {
	old, turns, ok := rd.previous()
	ofPerson := pronoun().MatchString(c.text) && rulesFor(c.text).substance(c.text) > 2
	specific := specific(lang.Words(c.text)) || c.byRules || ofPerson
	if !ok || !specific || len(old.text)+len(c.text) > maxSentence/2 || turns != nil && len(rd.said) > 0 {
		rd.found = append(rd.found, candidate{clause: c})
		return
	}
	rd.amend(old, turns, strings.TrimRight(old.text, ".! ")+". "+c.text)
}
