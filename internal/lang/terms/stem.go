package terms

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
)

type stemmed struct{ word, stem string }

// stems remembers the last word to hash to each slot, which bounds its size
// and needs no lock. Stemming costs many times more than everything else here.
var (
	stems    [1 << 15]atomic.Pointer[stemmed]
	stemSeed = maphash.MakeSeed()
)

// stem returns the stem of a folded word.
func stem(word string) string {
	if len(word) <= 2 {
		return word
	}
	slot := &stems[maphash.String(stemSeed, word)%uint64(len(stems))]
	if known := slot.Load(); known != nil && known.word == word {
		return known.stem
	}
	word = strings.Clone(word) // or the cache would keep the whole text alive
	fresh := &stemmed{word, snowball(word)}
	slot.Store(fresh)
	return fresh.stem
}

// snowball picks the stemmer by script. Words with digits are left whole.
func snowball(word string) string {
	if strings.ContainsFunc(word, unicode.IsDigit) {
		return word
	}
	env := snowballstem.NewEnv(word)
	if strings.ContainsFunc(word, func(r rune) bool { return r >= 'а' && r <= 'я' }) {
		russian.Stem(env)
	} else {
		english.Stem(env)
	}
	if env.Current() == "" {
		return word
	}
	return env.Current()
}
