package rank

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/terms"
)

// irregular lists words whose forms no stemmer brings together. A question asks
// what someone did buy, and the answer says "bought". Forms that are commonly
// another word (left, saw, rose, lay) are left out.
const irregular = `
become became, begin began begun, bite bitten, blow blew blown, break broke broken, bring brought, build built,
buy bought, catch caught, choose chose chosen, come came, deal dealt, dig dug, draw drew drawn, drink drank drunk,
drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
forget forgot forgotten, forgive forgave, freeze froze frozen, get got gotten, give gave given, go went gone,
grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led,
learn learnt, lend lent, lose lost, make made, mean meant, meet met, pay paid, ride rode ridden, run ran, say said,
see seen, seek sought, sell sold, send sent, shake shook, shoot shot, show shown, sing sang sung, sit sat,
sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam, take took taken,
teach taught, tell told, think thought, throw threw thrown, understand understood, wake woke, wear wore worn,
win won, write wrote written,
child children, foot feet, man men, mouse mice, person people, tooth teeth, wife wives, woman women,
ребенок ребенка дети детей детьми, человек люди людей, друг друзья, мать матери, дочь дочери, сын сыновья`

// otherForms gives, for a term, the terms of its word's other forms.
var otherForms = sync.OnceValue(func() map[string][]string {
	forms := map[string][]string{}
	for word := range strings.SplitSeq(irregular, ",") {
		all := slices.Compact(terms.Analyze(word))
		for i, term := range all {
			forms[term] = slices.Concat(all[:i], all[i+1:])
		}
	}
	return forms
})

// form is a further term that counts as one of a query's words.
type form struct {
	term    string
	word    int // its place among the query's words
	inTitle bool
}

func irregularForms(words []string) []form {
	var forms []form
	for i, word := range words {
		for _, term := range otherForms()[word] {
			if !slices.Contains(words, term) {
				forms = append(forms, form{term: term, word: i})
			}
		}
	}
	return forms
}

// titleForms returns the terms by which the words would stand in a document's name.
func titleForms(words []string) []form {
	if len(words) >= maxTerms {
		return nil
	}
	forms := make([]form, len(words))
	for i, word := range words {
		forms[i] = form{term: terms.InTitle(word), word: i, inTitle: true}
	}
	return forms
}

// transliteratedForms returns the words of text as the other alphabet spells them, so
// that a name is found in either. Short words would match by chance, unless they are names.
func transliteratedForms(text string, words []string) []form {
	const shortestName, shortestWord = 4, 6
	if len(words) >= maxTerms {
		return nil
	}
	var forms []form
	seen := slices.Clone(words)
	for word := range strings.FieldsFuncSeq(text, notLetter) {
		length := utf8.RuneCountInString(word)
		if length < shortestName || length < shortestWord && !lang.Capitalised(word) {
			continue
		}
		own := terms.Analyze(word)
		if len(own) != 1 || !slices.Contains(words, own[0]) {
			continue
		}
		for _, term := range spellings(word, own[0]) {
			if !slices.Contains(seen, term) && !terms.IsStop(term) {
				seen = append(seen, term)
				forms = append(forms, form{term: term, word: slices.Index(words, own[0])})
			}
		}
	}
	return forms
}

// spellings returns the terms that a word with a stem may have in the other alphabet.
func spellings(word, stem string) []string {
	spelt := lang.Transliterations(word)
	if lang.Cyrillic(word) {
		// The word may be declined. Its plain form is the stem, or the stem and a vowel.
		spelt = slices.Concat(spelt, lang.Transliterations(stem), lang.Transliterations(stem+"а"))
	}
	// A name that is declined keeps the whole of its plain form as its stem.
	return append(terms.Analyze(strings.Join(spelt, " ")), spelt...)
}
