package gather

import (
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/record"
)

// check tests each line of a list. Those with a leading minus must not match.
func check(t *testing.T, matches func(string) bool, list string) {
	t.Helper()
	for line := range strings.SplitSeq(list, "\n") {
		text, negative := strings.CutPrefix(strings.TrimSpace(line), "-")
		if matches(text) == negative {
			t.Errorf("%q: got %v", text, negative)
		}
	}
}

func TestRulesByTheirWording(t *testing.T) {
	check(t, member{Record: &record.Record{}, rule: unknown}.isRule, `Never rebase a shared branch
		Always answer in French
		I'm allergic to latex
		The user is vegetarian
		Migrations must be reversible
		Don't call me before ten
		Мне нельзя сладкое
		Не используй смайлики
		У меня аллергия на пыль
		-I have never been to Peru
		-I don't know where the charger is
		-Я не был в Перу`)
}

func TestCoreFactsByTheirWording(t *testing.T) {
	check(t, func(text string) bool {
		_, is := member{Record: &record.Record{}, core: unknown}.aspect(text)
		return is
	}, `My name is Ines
		I live in Turin
		User works as a midwife
		Lives in Leeds with two cats
		We have two kids
		This project is a billing service in Go
		Меня зовут Олег
		Живу в Казани
		Я работаю врачом
		Мне 34 года
		I moved to Tbilisi
		Мы переехали в Ереван
		-I moved to a standing desk
		-My sister moved to Oslo
		-My sister lives in Bergen
		-I like live jazz concerts
		-Мой брат работает в банке
		-The build works on Linux`)
}
