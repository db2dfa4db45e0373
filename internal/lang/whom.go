package lang

import (
	"regexp"
	"strings"
)

// People is a set of the people that a text speaks of: its writer, and those whom
// it names by their relation to the writer.
type People uint32

// Writer is the one who says "I". The other bits are the rows of relationWords.
const Writer People = 1

// relationWords has a row for each relation. A word such as "parents" is in several.
var relationWords = []string{
	`mother mom mum mommy mummy mama parent(,s) мам(а,ы,е,у,ой) мать матер(и,ью) родител(и,ей,ям,ями,ях)`,
	`father dad daddy papa parent(,s) пап(а,ы,е,у,ой) отец отц(а,у,ом,е) родител(и,ей,ям,ями,ях)`,
	`sister(,s) sibling(,s) сестр(а,ы,е,у,ой) сестренк(а,и,е,у,ой)`,
	`brother(,s) sibling(,s) брат(,а,у,ом,е,ья,ьев)`,
	`son(,s) kid(,s) child(,ren) baby сын(,а,у,ом,е,овья) дет(и,ей,ям,ьми) ребен(ок,ка,ку,ком)`,
	`daughter(,s) kid(,s) child(,ren) baby доч(ь,ери,ерью,ка,ки,ке,ку,кой) дет(и,ей,ям,ьми) ребен(ок,ка,ку,ком)`,
	`wife husband spouse partner girlfriend boyfriend fiance(,e) жен(а,ы,е,у,ой) муж(,а,у,ем,е) супруг(,а,и,е,у,ой,ом)
		девушк(а,и,е,у,ой) пар(ень,ня,ню,нем)`,
	`grandmother grandma granny grandparents бабушк(а,и,е,у,ой)`,
	`grandfather grandpa granddad grandad grandparents дед(,а,у,ом) дедушк(а,и,е,у,ой)`,
	`grandson granddaughter grandchild(,ren) grandkids внук(,а,у,ом,и,ов) внучк(а,и,е,у,ой)`,
	`aunt uncle cousin(,s) тет(я,и,е,ю,ей) дяд(я,и,е,ю,ей) тещ(а,и,е,у,ей) тест(ь,я,ю) свекров(ь,и,ью) свек(ор,ра,ру)`,
	`niece nephew племянни(к,ка,ку,ком,ца,цы,це,цу,цей)`,
	`friend(,s) друг(,а,у,ом) друз(ья,ей) подруг(а,и,е,у,ой)`,
	`colleague(,s) coworker(,s) boss коллег(а,и,е,у,ой) начальни(к,ка,ку,ком,ца,цы,це)`,
	`neighbo(r,rs,ur,urs) roommate(,s) flatmate(,s) landlord landlady сосед(,а,у,ом,и,ей,ка,ки,ке)`,
}

var (
	relations = tableRelations()
	// groupWords speak of the writer together with any of the others.
	groupWords  = Set(`family relatives everyone anyone семь(я,и,е,ю,ей) родственник(и,ов)`)
	possessives = Set(`my our мо(й,я,е,и,ю,его,ей,ему,им,их,ем,ими) наш(,а,е,и,у,его,ей,ему,им,их,ем,ими)`)
)

func tableRelations() map[string]People {
	table := map[string]People{}
	for i, words := range relationWords {
		for word := range Set(words) {
			table[word] |= Writer << (i + 1)
		}
	}
	return table
}

// Whom returns the people that a text speaks of. "My sister lives in Oslo" speaks of
// the sister alone, and "I live with my sister" of the writer too.
func Whom(text string) People {
	var people People
	possesses := false
	for word := range strings.FieldsFuncSeq(text, notLetter) {
		folded := Fold(word)
		switch {
		case groupWords[folded]:
			return ^People(0)
		case possessives[folded]:
			possesses = true
		case firstPerson[folded] && word != "US":
			people |= Writer
		default:
			people |= relations[folded]
		}
	}
	if people == 0 && possesses || firstPersonVerb.MatchString(text) {
		people |= Writer
	}
	return people
}

var whatYouSaid = regexp.MustCompile(`(?i)(?:^|\PL)(?:` +
	`(?:did|didn['’]t|have|had|were) you|according to you|` +
	`you(?:['’](?:ve|d))? (?:\pL+ly |just |once |also )?(?:\pL{2,}[^e\PL]ed|said|told|gave|wrote|made|sent|thought|came|put|found|chose|had|were)|` +
	`your (?:\pL+ )?(?:advice|answer|explanation|idea|list|plan|recommendation|reply|suggestion|tip)s?|` +
	`(?:ты|вы) (?:\pL+ ){0,2}\pL+[аеияы]л[аи]?|` +
	`(?:тво|ваш)\pL* (?:совет|ответ|рекомендаци|предложени|план|спис)\pL*` +
	`)(?:\PL|$)`)

// AsksWhatYouSaid reports whether a question is about what its listener said or did
// earlier. A request such as "can you suggest a film?" is not.
func AsksWhatYouSaid(text string) bool { return whatYouSaid.MatchString(text) }

var earlierTalk = regexp.MustCompile(`(?i)(?:^|\PL)(?:remind me (?:what|which|who|how|where|of|about)|` +
	`our (?:\pL+ )?(?:chat|conversation|discussion)s?|we (?:\pL+ )?(?:discuss(?:ed)?|talk(?:ed)?|spoke|came up)|` +
	`напомни(?:те)?|мы (?:\pL+ )?(?:обсуждали|говорили)|наш\pL* (?:\pL+ )?(?:разговор|бесед)\pL*)(?:\PL|$)`)

// RecallsTalk reports whether a question goes back to an earlier conversation, whoever
// said the thing that it asks for.
func RecallsTalk(text string) bool { return earlierTalk.MatchString(text) }
