package extract

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lang"
)

const (
	women  = `wife|girlfriend|fiancée|mother|mum|mom|daughter|sister|grandmother|grandma|granddaughter|aunt|niece|landlady|mother-in-law|жена|девушка|мама|мать|дочь|дочка|сестра|бабушка|внучка|свекровь|тёща|теща|т[её]тя|подруга|начальница|кошка`
	men    = `husband|boyfriend|fiancé|father|dad|son|brother|grandfather|grandpa|grandson|uncle|nephew|father-in-law|муж|парень|папа|отец|сын|брат|дедушка|внук|тесть|дядя|друг|начальник|кот|п[её]с`
	either = `partner|friend|boss|manager|colleague|coworker|cousin|neighbou?r|landlord|flatmate|roommate|doctor|dentist|therapist|teacher|kid|baby|dog|cat|puppy|kitten|коллега|врач|собака`
	name   = `\p{Lu}\p{Ll}+`
)

var (
	// mention matches someone of the speaker's, with their name if it follows.
	mention = lazy(`(?:^|\PL)((?i:my|our|your|an?|мо[йя]|наша?|у меня) (?:(?i:new|little|older|younger|big|best|eldest|youngest|старш\pL+|младш\pL+) )?|)((?i:` + women + `|` + men + `|` + either + `))(?:(?:,| is| is called| named| called|'s name is)? (` + name + `))?(?:\PL|$)`)
	isWoman = lazy(`(?i)^(?:` + women + `)$`)
	isMan   = lazy(`(?i)^(?:` + men + `)$`)
	isPet   = lazy(`(?i)^(?:dog|cat|puppy|kitten|baby)$`)
	// subjectName matches a name that opens a sentence about its bearer.
	subjectName = lazy(`^(` + name + `)(?:'s | (?:is|has|was|works|lives|just|got|\w+ed|\p{Cyrillic}+(?:[еи]т|ла?)(?:ся|сь)?) )`)
	pronoun     = lazy(`(?i)^(she['’]?s|he['’]?s|she|he|her|his|она|он|ей|ему|е[её]|его|у не[её]|у него) `)
	// leans matches a statement whose subject or place is in the one before.
	leans    = lazy(`(?i)^(?:it|it['’]?s|they|they['’]?re|she|he|she['’]?s|he['’]?s|her|his|their|она|он|они|оно|там|ей|ему|е[её]|его|у не[её]|у него) |^(?:i|we)\b.{0,30} there\b`)
	wasNotIs = lazy(`(?i)^(?:got|been|had) `)
)

// person is someone whom a pronoun may stand for.
type person struct{ role, name string }

// resolvePronoun names the person that a sentence's opening pronoun stands for. It returns
// nothing if there is no such pronoun, or nobody whom it fits.
func (rd *reader) resolvePronoun(s string) (string, []engine.Memory) {
	parts := pronoun().FindStringSubmatch(s)
	if parts == nil {
		return "", nil
	}
	word := strings.ReplaceAll(lang.Fold(parts[1]), "'", "")
	p, turns, ok := rd.personFor(word)
	if !ok {
		return "", nil
	}
	return p.subject(word, s[len(parts[0]):]), turns
}

// personFor returns whom a pronoun stands for, and the earlier turn that names them.
func (rd *reader) personFor(pronoun string) (person, []engine.Memory, bool) {
	for _, sentence := range slices.Backward(rd.said) {
		if p, ok := lastPerson(sentence, pronoun); ok {
			return p, nil, true
		}
	}
	// The speaker's own words come first, so that the fact keeps their trust.
	const ownTurns = 3
	own := rd.ownEarlier()
	for _, turn := range own[:min(len(own), ownTurns)] {
		if p, ok := lastPerson(talk.Head(cleaned(turn).Text, maxSentence), pronoun); ok {
			return p, []engine.Memory{turn}, true
		}
	}
	if question, turn := rd.question(); turn != nil {
		if p, ok := lastPerson(question, pronoun); ok {
			return p, []engine.Memory{*turn}, true
		}
	}
	return person{}, nil, false
}

// fits reports whether a pronoun can stand for someone in a role.
func fits(pronoun, role string) bool {
	switch pronoun {
	case "its":
		return isPet().MatchString(role)
	case "she", "shes", "her", "она", "ей", "ее", "у нее":
		return !isMan().MatchString(role)
	}
	return !isWoman().MatchString(role)
}

// nominative returns the Russian role that a word is another case of, or "".
func nominative(word string) string {
	for _, ending := range []string{"ы", "и", "у", "е", "ой", "ей"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && isWoman().MatchString(stem+"а") {
			return stem + "а"
		}
	}
	for _, ending := range []string{"а", "у", "е", "ом", "ем"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && isMan().MatchString(stem) {
			return stem
		}
	}
	return ""
}

func lastPerson(text, pronoun string) (person, bool) {
	for _, parts := range slices.Backward(mention().FindAllStringSubmatch(text, -1)) {
		role := lang.Fold(parts[2])
		owned := parts[1] != "" || lang.Cyrillic(role)
		if owned && fits(pronoun, role) {
			return person{role, parts[3]}, true
		}
	}
	for _, word := range slices.Backward(lang.Words(lang.Fold(text))) {
		if role := nominative(word); role != "" && fits(pronoun, role) {
			return person{role: role}, true
		}
	}
	if parts := subjectName().FindStringSubmatch(text); parts != nil && pronoun != "its" && englishRules().substance(parts[1]) > 0 && !leans().MatchString(text) {
		return person{name: parts[1]}, true
	}
	return person{}, false
}

// subject puts the person in the place of a pronoun. A Russian name would have to be
// declined, so it goes before a pronoun that is not the subject.
func (p person) subject(pronoun, rest string) string {
	who := strings.TrimSpace(p.role + " " + p.name)
	switch {
	case p.role == "":
	case !lang.Cyrillic(p.role):
		who = "My " + who
	case isMan().MatchString(p.role) || p.role == "врач":
		who = "Мой " + who
	default:
		who = "Моя " + who
	}
	switch pronoun {
	case "she", "he", "она", "он":
		return who + " " + rest
	case "shes", "hes":
		if wasNotIs().MatchString(rest) {
			return who + " has " + rest
		}
		return who + " is " + rest
	case "her", "his", "its":
		return who + "'s " + rest
	}
	return who + ": " + pronoun + " " + rest
}
