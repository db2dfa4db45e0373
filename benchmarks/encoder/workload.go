package encoder

import (
	"math/rand/v2"
	"strings"

	"github.com/memstone/memstone/embed"
)

const query = "Where did my sister move to in the spring?"

// Speed depends on how many tokens a text has and not on which, so the texts are
// stretches of one paragraph.
const prose = `Nino moved to Tbilisi in March, a week before the plum trees flowered, and rented two rooms above a bakery.
She had meant to stay for one season. The work at the archive was slow: boxes of letters, shipping lists and school
reports, each to be numbered, photographed and described. On Fridays she called her brother, who wanted to know when
she was coming home and whether she had found a dentist yet. By autumn she could order lunch without pointing, had
adopted a grey cat with a torn ear, and had stopped checking the price of flights. The landlord fixed the boiler twice
and refused to be paid for either visit. When the grant was renewed for 18 months, nobody who knew her was surprised.`

type workload struct {
	name   string
	texts  []string
	tokens int
	repeat int // times in each turn
}

func workloads(counter embed.TokenCounter) []workload {
	rng, words := rand.New(rand.NewPCG(1, 1)), strings.Fields(prose)
	// Lengths run from half the mean to one and a half times it.
	texts := func(n, meanWords int) (texts []string) {
		for range n {
			text, first := make([]string, meanWords/2+rng.IntN(meanWords+1)), rng.IntN(len(words))
			for i := range text {
				text[i] = words[(first+i)%len(words)]
			}
			texts = append(texts, strings.Join(text, " "))
		}
		return texts
	}
	all := []workload{
		{name: "query", texts: []string{query}, repeat: 30},
		{name: "messages", texts: texts(32, 24), repeat: 1},
		{name: "passages", texts: texts(16, 104), repeat: 1},
	}
	for i := range all {
		for _, text := range all[i].texts {
			all[i].tokens += counter.CountTokens(text)
		}
	}
	return all
}
