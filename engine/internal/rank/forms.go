package rank

import (
	"slices"
	"strings"
	"sync"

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
