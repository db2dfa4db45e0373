package extract

import (
	"regexp"
	"strings"

	"github.com/memstone/memstone/internal/lang"
)

var (
	// correction has the signs that a sentence puts the last statement right.
	correction = lazy(`(?i)^(?:(?:sorry|oops|whoops|wait|no|oh|ah|ugh|hmm|actually|my bad|typo|correction|ой|тьфу|нет|стоп|извини|прости|сорри)[\s,.:!—–-]+)*(?:i meant?|make that|make it|that should be|should be|то есть|точнее|вернее|(?:я )?имел[а]? в виду|\*) ?[,:]? ?
			^(?:(?:sorry|oops|whoops|wait|no wait|actually|my bad|typo|no sorry|correction|ой|тьфу|вру|ошиб(?:ся|лась)|стоп|извини|сорри)[\s,.:!—–-]+)+(?:no[, ]+)?(?:it['’]?s |its )?`)
	thisNotThat = lazy(`(?i)^(?:it['’]?s )?(.+?),? (?:not|а не) (.+)$`)
	notThatThis = lazy(`(?i)^(?:not|не) (.+?),(?: but| а)? (.+)$`)
	leading     = lazy(`(?i)^(?:on|at|in|the|во?|на) `)

	// slots are the kinds of value that a correction may swap for another of the kind.
	slots = []func() *regexp.Regexp{
		lazy(`(?i)\b(?:mon|tues|wednes|thurs|fri|satur|sun)days?\b|(?:понедельник|вторник|сред|четверг|пятниц|суббот|воскресень)\pL{0,3}`),
		lazy(`(?i)\b(?:january|february|march|april|may|june|july|august|september|october|november|december)\b|(?:январ|феврал|март|апрел|ма[йяе]|июн|июл|август|сентябр|октябр|ноябр|декабр)\pL?`),
		lazy(`(?i)\b\d{1,2}(?::\d\d)? ?[ap]m\b|\b\d{1,2}:\d\d\b`),
		lazy(`(?i)\b\d+(?:st|nd|rd|th)\b`),
		lazy(`(?i)\b\d+(?:[.,]\d+)*k?\b|\b(?:two|three|four|five|six|seven|eight|nine|ten)\b`),
		lazy(`\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)*`),
	}
)

// correctionWords is the most words of a correction that is no statement of its own.
const correctionWords = 4

// correct reports whether a sentence puts the previous statement right, and does so.
func (rd *reader) correct(s string) bool {
	sign := correction().FindString(s)
	right := strings.TrimRight(s[len(sign):], ".!* ")
	wrong := ""
	if parts := notThatThis().FindStringSubmatch(right); parts != nil {
		wrong, right = parts[1], parts[2]
	} else if parts := thisNotThat().FindStringSubmatch(right); parts != nil {
		right, wrong = parts[1], parts[2]
	}
	if sign == "" && wrong == "" || right == "" || isQuestion(s) || len(lang.Words(right)) > correctionWords || ownClause().MatchString(right) {
		return false
	}
	old, turns, ok := rd.previous()
	if !ok {
		return false
	}
	text, ok := swap(old.text, wrong, right)
	if ok {
		rd.amend(old, turns, text)
	}
	return ok
}

// swap replaces what is wrong in a statement. If that is not named, it is the statement's
// only value of the kind that the right one has.
func swap(statement, wrong, right string) (string, bool) {
	if wrong != "" {
		named := regexp.MustCompile(`(?i)(^|\PL)` + regexp.QuoteMeta(strings.ToValidUTF8(leading().ReplaceAllString(wrong, ""), "")) + `($|\PL)`)
		at := named.FindStringSubmatchIndex(statement)
		if at == nil {
			return "", false
		}
		return statement[:at[3]] + leading().ReplaceAllString(right, "") + statement[at[4]:], true
	}
	swapped := false
	for _, slot := range slots {
		value := slot().FindString(right)
		places := slot().FindAllStringIndex(statement, -1)
		if len(places) > 1 && places[0][0] == 0 { // a sentence's first word is no name
			places = places[1:]
		}
		if value != "" && len(places) == 1 && places[0][0] > 0 {
			statement = statement[:places[0][0]] + value + statement[places[0][1]:]
			right = strings.Replace(right, value, "", 1)
			swapped = true
		}
	}
	return statement, swapped
}
