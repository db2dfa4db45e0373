package redact

import (
	_ "embed"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// gitleaksFile is config/gitleaks.toml of github.com/zricethezav/gitleaks/v8 v8.30.1,
// unchanged. To update it, copy the file of a later release over it. The module itself is
// not imported, since it would bring some fifty others.
//
//go:embed gitleaks/gitleaks.toml
var gitleaksFile []byte

type allowlist struct {
	RegexTarget               string
	Regexes, Stopwords, Paths []string
}

type ruleSpec struct {
	ID, Regex, Path string
	Keywords        []string
	Entropy         float64
	SecretGroup     int
	Allowlists      []allowlist
}

// rule compiles its expressions only once a text has one of its keywords.
type rule struct {
	ruleSpec
	pattern func() *regexp.Regexp
	allowed []func(secret, match string) bool
}

// In source code a key ends at a quote or a space. In talk it also ends at punctuation.
const (
	codeEnding = `(?:[\x60'"\s;]|\\[nr]|$)`
	talkEnding = `(?:[\x60'"\s;,.:!?)\]}>&»”]|\\[nr]|$)`
	// namePrefix widens a match to the start of a variable's name. It never changes the
	// secret, and makes matching many times slower.
	namePrefix = `[\w.-]{0,50}?`
)

var gitleaksRules = sync.OnceValue(func() []rule {
	var file struct {
		Allowlist allowlist
		Rules     []ruleSpec
	}
	_ = toml.Unmarshal(gitleaksFile, &file) // a test loads and compiles every rule
	everywhere := file.Allowlist.compile()
	var rules []rule
	for _, spec := range file.Rules {
		if spec.Path != "" { // it is for files of one type
			continue
		}
		r := rule{ruleSpec: spec, allowed: []func(string, string) bool{everywhere}}
		r.pattern = sync.OnceValue(func() *regexp.Regexp {
			return regexp.MustCompile(strings.NewReplacer(codeEnding, talkEnding, namePrefix, "").Replace(spec.Regex))
		})
		for _, list := range spec.Allowlists {
			if len(list.Paths) == 0 {
				r.allowed = append(r.allowed, list.compile())
			}
		}
		rules = append(rules, r)
	}
	return rules
})

func (a allowlist) compile() func(secret, match string) bool {
	pattern := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:" + strings.Join(a.Regexes, ")|(?:") + ")")
	})
	return func(secret, match string) bool {
		lower := strings.ToLower(secret)
		if slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(lower, word) }) {
			return true
		}
		if a.RegexTarget == "" {
			match = secret
		}
		return len(a.Regexes) > 0 && pattern().MatchString(match)
	}
}

func findByGitleaks(text, lower string) []Secret {
	var found []Secret
	for _, area := range keyAreas(text) {
		words := lower[area.start:area.end]
		for _, r := range gitleaksRules() {
			if slices.ContainsFunc(r.Keywords, func(word string) bool { return strings.Contains(words, word) }) {
				found = append(found, r.find(text[area.start:area.end], area.start)...)
			}
		}
	}
	return found
}

type area struct{ start, end int }

// keyAreas returns the parts of a text that are worth the rules' time: each run of
// characters that could be a key, with enough before it to hold the key's name.
func keyAreas(text string) []area {
	const shortestKey, before = 10, 120
	var areas []area
	start, unusual := 0, false
	for i := 0; i <= len(text); i++ {
		if i < len(text) && text[i] > ' ' && text[i] < 0x7f {
			c := text[i]
			unusual = unusual || '0' <= c && c <= '9' || i > start && 'A' <= c && c <= 'Z'
			continue
		}
		if unusual && i-start >= shortestKey {
			from := max(0, start-before)
			if last := len(areas) - 1; last >= 0 && from <= areas[last].end && i-areas[last].start < 4*before {
				areas[last].end = i
			} else {
				areas = append(areas, area{from, i})
			}
		}
		start = i + 1
		unusual = false
	}
	return areas
}

func (r rule) find(text string, offset int) []Secret {
	var found []Secret
	for _, groups := range r.pattern().FindAllStringSubmatchIndex(text, -1) {
		start, end := r.secretOf(groups)
		secret := strings.TrimRight(text[start:end], ".")
		match := text[groups[0]:groups[1]]
		if entropy(secret) <= r.Entropy || slices.ContainsFunc(r.allowed, func(allows func(string, string) bool) bool { return allows(secret, match) }) {
			continue
		}
		if r.ID == "generic-api-key" && (!hasDigit(secret) || isPlaceholder(secret)) {
			continue
		}
		found = append(found, Secret{offset + start, offset + start + len(secret), r.ID})
	}
	return found
}

// secretOf returns the rule's chosen group, or the first that matched, or the whole match.
// A group that is a small part of a key's pattern, and no key itself, is passed over.
func (r rule) secretOf(groups []int) (start, end int) {
	const shortest = 8
	for group := max(r.SecretGroup, 1); 2*group < len(groups); group++ {
		if groups[2*group+1]-groups[2*group] >= shortest {
			return groups[2*group], groups[2*group+1]
		}
	}
	return groups[0], groups[1]
}

// entropy is Shannon's, in bits for each byte.
func entropy(text string) float64 {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	bits := 0.0
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(text))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
