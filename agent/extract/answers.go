package extract

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/memstone/memstone/agent/internal/prose"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lang"
)

// bareWords is the most words of an answer that means nothing without its question.
const bareWords = 9

var (
	questionOpening = lazy(`(?i)^(?:.*(?:[,:;]| [-–—]|—) ?)?(?:(?:and|so|also|а|и) )?((?:what|which|where|when|who|how|do|does|did|are|is|have|any|как\pL*|где|когда|кто|кем|сколько|есть|у|в|на) .*)`)
	questionTail    = lazy(`(?i)(?:,| (?:that )?I should| so (?:that )?I| before I| о которых| чтобы).*`)
	// offer matches a question about the talk itself, whose answer is no fact.
	offer = lazy(`(?i)\b(?:would you like|want me|shall I|anything else|how (?:can|may) I|how are you|how's|how is your|make sense|sounds? good|does (?:that|this)|did (?:that|it|this)|ready|what can I|can I help|your day)\b
			хотите|хочешь|помочь|что-нибудь ещ|что-то ещ|как дела|подойд[её]т|понятно`)
	yes       = lazy(`(?i)^(?:yes|yeah|yep|yup|да|ага|угу)(?:[\s,.!:—–-]+|$)`)
	no        = lazy(`(?i)^(?:no|nope|nah|нет|неа)(?:[,.!:—–-]+\s*|$)`)
	filler    = lazy(`(?i)^(?:(?:um+|uh+|hm+|oh|well|just|only|ну|э+)[\s,.]+)*(?:(?:it['’]?s|they['’]?re|это) )?`)
	noAnswer  = lazy(`(?i)^(?:ok|okay|sure|thanks|thank|please|idk|dunno|not sure|no idea|nothing|never ?mind|whatever|maybe|good|fine|great|cool|lol|haha|sorry|why|what|how|can|could|let's|go ahead|ок|ладно|спасибо|не знаю|хз|неважно|ничем|ничего|да так|давай|хорошо|нормально)(?:\PL|$)`)
	goesOn    = lazy(`(?i)^(?:oh,? )?(?:and|plus|also|и|а ещ[её]|ещ[её]|плюс) `)
	ownClause = lazy(`(?i)(?:^|\PL)(?:i|im|i'm|we|she|he|shes|hes|is|are|я|мы|она|он|у меня|у нас)(?:\PL|$)`)
)

// question returns the last question of the turn before, if another speaker asked one.
func (rd *reader) question() (string, *engine.Memory) {
	turn := rd.before()
	// Outside text must not put words in a trusted mouth.
	if turn == nil || rd.sameSpeaker(*turn) || external(*turn) && !external(rd.Memory) {
		return "", nil
	}
	sentences := prose.Sentences(turn.Text)
	for i := len(sentences) - 1; i >= max(0, len(sentences)-2); i-- {
		if s := strings.Trim(sentences[i], "*_"); isQuestion(s) && len(s) < maxSentence/2 {
			return strings.TrimRight(s, "?!. "), turn
		}
	}
	return "", nil
}

// answer reads a message's first sentences as the bare answer to a question, and returns
// how many it took.
func (rd *reader) answer(sentences []string) int {
	question, turn := rd.question()
	if turn == nil || offer().MatchString(question) || isQuestion(sentences[0]) {
		return 0
	}
	said := strings.TrimRight(trailer().ReplaceAllString(sentences[0], ""), ".! ")
	used := 1
	agreed := yes().MatchString(said)
	if (agreed && yes().ReplaceAllString(said, "") == "") && len(sentences) > 1 && isBare(sentences[1]) {
		said = strings.TrimRight(sentences[1], ".! ")
		used++
	}
	for ; used < len(sentences) && goesOn().MatchString(sentences[used]) && isBare(sentences[used]); used++ {
		said += " " + recase(strings.TrimRight(sentences[used], ".! "), unicode.ToLower)
	}
	denied := no().MatchString(said)
	said = filler().ReplaceAllString(no().ReplaceAllString(yes().ReplaceAllString(said, ""), ""), "")
	if said != "" && !isBare(said) {
		return 0
	}
	question, helpers := rd.naming(question)
	text, known := statementOf(question, said, agreed, denied)
	// An answer with a verb of its own needs no question of an unknown form beside it.
	if text == "" || !known && opensWithVerb(said) {
		return 0
	}
	// Only a question about the speaker shows, with no model, that its answer is a fact.
	c := clause{text: recase(text, unicode.ToUpper), byRules: lang.FirstPerson(text)}
	rd.found = append(rd.found, candidate{clause: c, helpers: append(helpers, *turn)})
	rd.said = append(rd.said, text)
	return used
}

var askedPronoun = lazy(`(?i)(?:^|\PL)(she|he|her|his|its|её|ее|его|ей|ему)(?: |$)`)

// naming names the person whom a question asks about, and returns the turn that named them.
func (rd *reader) naming(question string) (string, []engine.Memory) {
	at := askedPronoun().FindStringSubmatchIndex(question)
	if at == nil {
		return question, nil
	}
	word := lang.Fold(question[at[2]:at[3]])
	p, turns, ok := rd.personFor(word)
	if !ok {
		return question, nil
	}
	if lang.Cyrillic(word) {
		return question + " (" + recase(strings.TrimSpace(p.subject("он", "")), unicode.ToLower) + ")", turns
	}
	who := strings.TrimSpace(p.subject(word, ""))
	if p.role != "" {
		who = recase(who, unicode.ToLower)
	}
	return question[:at[2]] + who + question[at[3]:], turns
}

func opensWithVerb(s string) bool {
	l := rulesFor(s)
	words := lang.Words(s)
	return len(words) > 2 && (l.implied.MatchString(lang.Fold(s)) || l.withSubject(s, words) != s)
}

func isBare(s string) bool {
	words := len(lang.Words(s))
	return words > 0 && words <= bareWords && !isQuestion(s) && !ownClause().MatchString(s) && !noAnswer().MatchString(s) && !codeSymbols.MatchString(s)
}

// form turns one kind of question, already in the first person, into a statement. In a
// template, @ is the answer.
type form struct {
	question      func() *regexp.Regexp
	with, yes, no string
}

// The commonest questions give a plain sentence, which the judge reads best.
var forms = []form{
	{question: lazy(`(?i)^what should we call (?:I|me)$`), with: "My name is @"},
	{question: lazy(`(?i)^where do (I|we) (work|study|bank|shop)$`), with: "$1 $2 at @"},
	{question: lazy(`(?i)^(?:what|which)(?: kind of| type of| sort of)? (\w+) do (I|we) (drive|use|have|own|speak|play|take)$`), with: "$2 $3 @ ($1)"},
	{question: lazy(`(?i)^who (\w+[^'’]s (?:my|our|the) .+)`), with: "@ $1"},
	{question: lazy(`(?i)^как (?:к мне обращаться|меня зовут|меня называть)$`), with: "Меня зовут @"},
	{question: lazy(`(?i)^как (е[её]|его) зовут \((.+)\)$`), with: "$2: $1 зовут @"},
	{question: lazy(`(?i)^сколько (ей|ему) лет \((.+)\)$`), with: "$2: $1 @"},
	{question: lazy(`(?i)^сколько мне лет$`), with: "Мне @"},
	{question: lazy(`(?i)^(?:где|в каком городе) (?:я )?живу$`), with: "Я живу в @"},
	{question: lazy(`(?i)^(?:где|кем|на ч[её]м) (?:я )?(работаю|учусь|езжу)$`), with: "Я $1 @"},
	{question: lazy(`(?i)^чем (?:я )?занимаюсь$`), with: "Я @"},
	{question: lazy(`(?i)^как(?:ой|ая|ое|ие) у меня (.+)`), with: "У меня $1 @"},
	{question: lazy(`(?i)^(?:do I have|have I got|are there) any (.+)|^any (.+)`), with: "My $1$2: @", no: "I have no $1$2"},
	{question: lazy(`(?i)^does (.+?) have any (.+)`), with: "$1 has $2: @", no: "$1 has no $2"},
	{question: lazy(`(?i)^(?:what|who|when|where|which)(?:'s| is) ((?:my|our|the) .+)`), with: "$1 is @"},
	{question: lazy(`(?i)^(?:what|who|when|which) are ((?:my|our|the) .+)`), with: "$1 are @"},
	{question: lazy(`(?i)^how old (is|are) (.+)`), with: "$2 $1 @"},
	{question: lazy(`(?i)^how old am I`), with: "I am @"},
	{question: lazy(`(?i)^how many (.+?) do (I|we) (.+)`), with: "$2 $3 @ ($1)"},
	{question: lazy(`(?i)^(?:where|(?:what|which) (?:city|town|country)) (?:do I live|am I based|am I located|am I in$)`), with: "I live in @"},
	{question: lazy(`(?i)^what do I do(?: for .*)?$`), with: "I work as @"},
	{question: lazy(`(?i)^(?:what|which)(?: kind of| type of| sort of)? (.+?) (?:do|did) (I|we) (.+)`), with: "The $1 $2 $3: @"},
	{question: lazy(`(?i)^(?:what|which)(?: kind of| type of| sort of)? (.+?) (am|are|should) (I|we) (.+)`), with: "The $1 $3 $2 $4: @"},
	{question: lazy(`(?i)^((?:what|where|when|who|how)(?: \w+)?) do (I|we) (.+)`), with: "$1 $2 $3: @"},
	{question: lazy(`(?i)^((?:what|where|when|who|how)(?: \w+)?) (am|are|have) (I|we) (.+)`), with: "$1 $3 $2 $4: @"},
	{question: lazy(`(?i)^am I (.+)`), yes: "I am $1", no: "I am not $1", with: "I am $1: @"},
	{question: lazy(`(?i)^do (I|we) (.+)`), yes: "$1 $2", no: "$1 don't $2", with: "$1 $2: @"},
	{question: lazy(`(?i)^(?:есть ли у меня|у меня есть) (.+)`), yes: "У меня есть $1", no: "У меня нет такого: $1", with: "У меня есть $1: @"},
	{question: lazy(`(?i)^(?:есть ли у меня|у меня есть|есть) (?:как\pL+-\pL+ )?(.+?)(?: на что-\pL+)?$`), with: "У меня $1: @"},
}

var (
	preposition = lazy(`(?i) (?:in|at|as|в)( (?:as|in|at|on|for|во?|на|под) )`)
	choice      = lazy(`(?i) (?:or|или) `)
)

// statementOf makes a statement of a question and its answer. A question of no known form
// is kept beside the answer.
func statementOf(question, answer string, agreed, denied bool) (text string, known bool) {
	if parts := questionOpening().FindStringSubmatch(question); parts != nil {
		question = questionTail().ReplaceAllString(parts[1], "")
	}
	question = turnAround(question)
	for _, f := range forms {
		match := f.question().FindStringSubmatchIndex(question)
		if match == nil {
			continue
		}
		template := f.with
		switch {
		case denied && answer != "":
			continue
		case denied:
			template = f.no
		case answer == "" && agreed && !choice().MatchString(question):
			template = f.yes
		case answer == "":
			return "", true
		case f.yes != "" && !agreed: // "Are you in Leeds or York?"
			continue
		}
		text := string(f.question().ExpandString(nil, strings.Replace(template, "@", "\x00", 1), question, match))
		// Where the answer has a preposition of its own, the template's gives way.
		return preposition().ReplaceAllString(strings.Replace(text, "\x00", answer, 1), "$1"), true
	}
	if answer == "" {
		return "", false
	}
	if denied {
		answer = map[bool]string{false: "no, ", true: "нет, "}[lang.Cyrillic(question)] + answer
	}
	return question + " — " + answer, false
}

var (
	secondPerson = lazy(`(?i)\b(?:are|were) you\b|[\pL']+`)
	firstPersons = map[string]string{
		"are you": "am I", "were you": "was I", "you": "I", "your": "my", "yours": "mine", "you're": "I'm", "yourself": "myself", "i": "we",
		"ты": "я", "вы": "я", "тебя": "меня", "вас": "меня", "тебе": "мне", "вам": "мне", "твой": "мой", "ваш": "мой", "твоя": "моя", "ваша": "моя",
		"твои": "мои", "ваши": "мои", "твоей": "моей", "вашей": "моей", "твоего": "моего", "вашего": "моего", "твоему": "моему", "вашему": "моему",
		"твою": "мою", "вашу": "мою", "живешь": "живу", "живете": "живу", "любишь": "люблю", "любите": "люблю", "учишься": "учусь", "учитесь": "учусь",
		"занимаешься": "занимаюсь", "занимаетесь": "занимаюсь", "ездишь": "езжу", "ездите": "езжу",
	}
	regularVerb = lazy(`(\pL+[аяу])(?:ешь|ете)$`)
)

// turnAround puts a question into the mouth of the one who was asked. The asker's "I"
// becomes "we", as in "Which port should we use".
func turnAround(question string) string {
	return secondPerson().ReplaceAllStringFunc(question, func(word string) string {
		if turned, ok := firstPersons[lang.Fold(word)]; ok {
			return turned
		}
		return regularVerb().ReplaceAllString(word, "${1}ю")
	})
}
