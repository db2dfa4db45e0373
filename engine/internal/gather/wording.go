package gather

import (
	"regexp"
	"slices"
	"sync"

	"github.com/memstone/memstone/internal/lang/terms"
)

// The wording of the facts that a profile holds. The terms find candidates in the keyword
// index, and the patterns decide.

var ruleTerms = termsOf(`never always must don't avoid forbidden allergic allergy intolerant vegan vegetarian coeliac celiac halal kosher
	никогда всегда нельзя запрещено обязательно аллергия непереносимость веган вегетарианец вегетарианка ем`)

var allergyTerms = termsOf(`allergic allergy intolerant intolerance anaphylaxis coeliac celiac аллергия непереносимость`)

var coreTerms = termsOf(`name call live lives based moved work works job wife husband partner married daughter son kids old project written
	зовут переехал переехала переехали живу живём живёт работаю работает жена муж женат замужем дочь сын лет проект написан`)

func termsOf(words string) func() []string {
	return sync.OnceValue(func() []string { return slices.Compact(slices.Sorted(slices.Values(terms.Analyze(words)))) })
}

// words compiles alternatives that match as whole words, in any case.
func words(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|\PL)(` + alternatives + `)(\PL|$)`)
}

const (
	allergy    = `allerg(ic|y|ies)|intoleran(t|ce)|anaphyla\pL+|co?eliac|аллерги\pL+|непереносимость`
	healthRule = allergy + `|vegan|vegetarian|halal|kosher|(can['’]?t|cannot|don['’]?t|do not|doesn['’]?t|does not) (eat|drink)|` +
		`веган\pL*|вегетариан\pL+|не (ем|ест|пью|пьёт)`
	firmRule = `^\PL*(please )?(never|always|do not|don['’]?t)|(must|should|we|:) (not|never|always)|must|forbidden|not allowed|` +
		`^\PL*(никогда|всегда|не \pL+[йи](те)?)|нельзя|запрещ\pL+|обязательно`
)

var (
	allergyWords = sync.OnceValue(func() *regexp.Regexp { return words(allergy) })
	healthWords  = sync.OnceValue(func() *regexp.Regexp { return words(healthRule) })
	firmWords    = sync.OnceValue(func() *regexp.Regexp { return words(firmRule + `|never|никогда`) })
	ruleWords    = sync.OnceValue(func() *regexp.Regexp { return words(healthRule + `|` + firmRule) })
)

// firmness orders rules by the harm of breaking them: those of health, then prohibitions
// and musts, then the rest.
func firmness(text string) int {
	switch {
	case healthWords().MatchString(text):
		return 0
	case firmWords().MatchString(text):
		return 1
	}
	return 2
}

// self is the subject of a fact about the scope's own person. A sister's home is no part of who this is.
const self = `(^\PL*|(^|\PL)(i|we|я|мы) |^(the )?user |^пользователь(ница)? )(now |currently |still |теперь |сейчас )?`

// coreAspects match the facts that say who a person or a project is, the most telling first.
var coreAspects = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		words(`(my|user['’]s) name( is|['’]s)|call me|меня зовут|пользователя зовут|зови меня|^(user[._ ])?name:$`),
		words(self + `(lives? (in|on|near|with|alone)|(am |are |is )?based in|жив(у|[её]м|[её]т) (в|во|на|под|с))|(i['’]m|we['’]re) (based|living) in|` +
			self + `((have |has |just )?(moved|relocated) to|переехал[аи]? (в|во|на)) (?-i:\p{Lu})\pL+|^(user[._ ])?(home|city|address):$`),
		words(self + `(works? (as|at|for)|работа(ю|ет) (в|на|\pL+(ом|ем|ой|ей)))|my job is|^(user[._ ])?(job|employer|occupation):$`),
		words(`^(the|this|our) (project|repo|repository|app|service|codebase) is (an?|written|built)|^(наш |этот )?(проект|сервис) (—|это|написан)`),
		words(`my (wife|husband|partner|spouse)(['’]s name)? is|i(['’]m| am) married|(мою жену|моего мужа|жену|мужа) зовут|я (женат|замужем)`),
		words(`(i|we) have (an?|one|two|three|four|\d) (son|daughter|kid|child|children|boy|girl)s?|my (son|daughter)( \pL+)? is (\d+|called|named)|у (меня|нас) (есть )?(сын|дочь|дочка|\pL+ детей)`),
		words(`i(['’]m| am) \d\d( years old)?$|i(['’]m| am) \d\d years old|мне \d\d (год|года|лет)`),
	}
})
