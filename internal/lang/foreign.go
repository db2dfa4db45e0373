package lang

import (
	"strings"
	"unicode"

	"github.com/memstone/memstone/internal/lang/terms"
)

// foreignWords are the commonest function words of other languages that use the
// Latin or the Cyrillic alphabet, less those that are also English or Russian.
var foreignWords = Set(`der das ein(,e,en,er,em) ich ist sind nicht und mit mein(,e,en,er) wir im zu bei auf hat habe nach
	le les une je est sont pas et avec mon mes nous il elle dans du des au chez suis
	el los las una yo es mi mis en con tengo vivo por para que del muy de la se su
	lo gli sono mio mia che di della ho eu meu minha um uma em na os tenho
	het een ik niet mijn zijn jag och att inte min jeg og ikke er
	jest nie mam sie jsem ve bir benim bu saya aku dan yang tidak ang ng ja ei olen
	що це та від мій маю съм това сам`)

// Foreign reports whether a text seems to be in neither English nor Russian: more
// of its words show another language than show one of these. Names show nothing.
func Foreign(text string) bool {
	balance := 0
	for i, word := range Words(text) {
		folded := Fold(word)
		switch {
		case strings.ContainsFunc(folded, otherScript):
			balance++
		case i > 0 && Capitalised(word):
		case foreignWords[folded] || !Capitalised(word) && strings.ContainsFunc(folded, otherLetter):
			balance++
		case len(folded) > 1 && isStop(folded):
			balance--
		}
	}
	return balance > 0
}

// otherScript reports a letter of neither the Latin nor the Russian alphabet.
func otherScript(r rune) bool {
	return otherLetter(r) && !unicode.Is(unicode.Latin, r)
}

// otherLetter reports a letter of neither the English nor the Russian alphabet.
func otherLetter(r rune) bool {
	return unicode.IsLetter(r) && r > unicode.MaxASCII && (r < 'а' || r > 'я')
}

func isStop(word string) bool {
	stems := terms.Analyze(word)
	return len(stems) == 1 && terms.IsStop(stems[0])
}
