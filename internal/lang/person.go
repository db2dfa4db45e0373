package lang

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	firstPerson = Set(`i im ive me my mine myself we us our ours ourselves
		я меня мне мной мо(й,я,е,и,ю,его,ей,ему,им,их,ем,ими) мы нас нам нами наш(,а,е,и,у,его,ей,ему,им,их,ем,ими)`)
	// Russian leaves "я" out before a verb that shows the person by its ending.
	firstPersonVerb = regexp.MustCompile(`^\pL+(?:ю|юсь|жу|шу|чу|щу|ву)\PL`)
)

// FirstPerson reports whether the writer of a text speaks of themselves.
func FirstPerson(text string) bool {
	for word := range strings.FieldsFuncSeq(text, notLetter) {
		if word != "US" && firstPerson[Fold(word)] {
			return true
		}
	}
	return firstPersonVerb.MatchString(text)
}

func notLetter(r rune) bool { return !unicode.IsLetter(r) }
