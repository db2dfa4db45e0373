package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// talkRule finds a credential by the words around it.
type talkRule struct {
	name string
	// hints are in lower case. A text without any is not searched.
	hints []string
	// pattern has one group, which is the value.
	pattern func() *regexp.Regexp
	// isSecret gets the value without its quotes, and the text after it.
	isSecret func(value string, quoted bool, after string) bool
}

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

const (
	value = `("[^"\n]{1,200}"|'[^'\n]{1,200}'|` + "`[^`\n]{1,200}`" + `|«[^»\n]{1,200}»|“[^”\n]{1,200}”|[^\s"'` + "`" + `]+)`
	// owner is the few words in "the password for the staging database is".
	owner = `(?: (?:for|to|of|on|at|от|для|к|на|в|у)(?: [^\s:=]+){1,4}?)?`
	// link joins a name to its value, in a sentence or in a file of settings.
	link = `(?:(?:'s| is| was| будет| теперь| это| такой| стал| (?:has been |was )?(?:changed|set|reset) to| to| на)(?: now| still| just)?:? +|\\?["'*]* *(?::=|=>|[:=—–]| - ) *\\?)`

	passwordNames = `(?:pass(?:word|wd|phrase|code)|(?:\b|_)pwd?|_pass|парол[ьяюе]м?)`
	tokenNames    = `(?:token|secret|(?:api|secret|access|private|licen[sc]e|signing|encryption|master|app)[ _-]?key|токен|секрет|ключ(?: api| доступа)?)`
)

var talkRules = []talkRule{
	{
		"private-key", []string{"private key"},
		// A key that was cut short is still most of a key.
		lazy(`(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?s:.*?)-----END [A-Z0-9 ]*-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+))`),
		always,
	},
	{
		"url-password", []string{"://"},
		lazy(`://[^\s:/@]*:([^\s/]+)@[\w\[]`),
		func(v string, _ bool, _ string) bool { return !isPlaceholder(v) },
	},
	{
		"authorization", []string{"bearer ", "basic "},
		lazy(`(?i)(?:\bbearer|authorization["']?: *["']?basic) ([\w.~+/=-]{12,})`),
		func(v string, _ bool, _ string) bool { return !isPlaceholder(v) && (hasDigit(v) || mixesCase(v)) },
	},
	{
		// Providers change the lengths of their keys more often than the prefixes.
		"api-key", []string{"sk-", "k_live_", "k_test_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox", "hf_", "npm_", "akia", "aiza"},
		lazy(`\b((?:sk-|[sr]k_(?:live|test)_|gh[posu]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|AKIA|AIza)[\w-]{16,})`),
		func(v string, _ bool, _ string) bool { return hasDigit(v) && longestRun(v) >= 12 && entropy(v) > 3 },
	},
	{"password", []string{"pass", "pw", "парол"}, lazy(`(?i)` + passwordNames + owner + link + value), isPassword},
	{
		"password", []string{"pass", "парол"},
		lazy(`(?i)(?:password|passphrase|парол[ьяюе]м?)` + strings.Replace(owner, "{1,4}?", "{1,2}", 1) + ` ` + value),
		isUnannouncedPassword,
	},
	{"password", []string{"pass", "парол"}, lazy(`(?i)(?:password|passphrase|парол[ьяюе]м?) ` + value), isUnannouncedPassword},
	{"password", []string{"pass"}, lazy(`(?i)\bpass` + link + value), isUnannouncedPassword},
	{"password", []string{"mysql", "mariadb"}, lazy(`\b(?:mysql|mariadb)\w* [^\n]{0,100}?-p(\S{4,})`), isUnannouncedPassword},
	{"token", []string{"token", "secret", "key", "токен", "секрет", "ключ"}, lazy(`(?i)` + tokenNames + owner + link + value), isToken},
	{"token", []string{"token", "secret", "key", "токен", "ключ"}, lazy(`(?i)` + tokenNames + ` ` + value), isUnannouncedToken},
	{"pin", []string{"pin", "пин", "cvv", "cvc"}, lazy(`(?i)(?:(?-i:\bPIN)|\b(?:my|card) pin|\bpin[ -]?code|\bcv[vc]|пин-?код)` + owner + `(?:` + link + `| )(\d{3,8})\b`), always},
}

func findInTalk(text string) []Secret {
	var found []Secret
	lower := strings.ToLower(text)
	for _, r := range talkRules {
		if !slices.ContainsFunc(r.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		for _, groups := range r.pattern().FindAllStringSubmatchIndex(text, -1) {
			start, end, quoted := bare(text, groups[2], groups[3])
			if start < end && r.isSecret(text[start:end], quoted, text[end:]) {
				found = append(found, Secret{start, end, r.name})
			}
		}
	}
	return found
}

// bare narrows a value to what is inside its quotes, or before the sentence's punctuation.
func bare(text string, start, end int) (from, to int, quoted bool) {
	first, size := utf8.DecodeRuneInString(text[start:end])
	if strings.ContainsRune("\"'`«“", first) && end-start > size {
		_, lastSize := utf8.DecodeLastRuneInString(text[start:end])
		return start + size, start + size + len(strings.TrimSuffix(text[start+size:end-lastSize], `\`)), true
	}
	return start, start + len(strings.TrimRight(text[start:end], `.,;:?)}\`)), false
}

func always(string, bool, string) bool { return true }

// placeholder matches what stands for a credential: a variable, a call, a path, a blank to fill in.
var placeholder = lazy(`^(?:[$%][A-Za-z_]+%?$|\$[{(]|[<\[{(…]|[~.]?/[a-z.]|\w+://|[*xX•._-]+$|[A-Z]+(?:_[A-Z0-9]+)+$|[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+$` +
	`|(?i:your|example|my[_-]?(?:password|token|secret)$|(?:pass(?:word)?|pwd?|secret|token|пароль|string|str|true|false|null|nil|none)$))|\.\.\.|…|\[redacted`)

func isPlaceholder(v string) bool { return placeholder().MatchString(v) }

// description matches a word that says something of a password, and is not the password.
var description = lazy(`(?i)^(?:\w+(?:ed|ing|ly|ble|al|less|ive|ous|ent|ant|ary|ory)|wrong|right|correct|incorrect|invalid|valid|empty|blank|weak|strong|long|short|same|safe|secure|insecure|unsafe` +
	`|fine|good|okay|here|there|below|above|hidden|unknown|known|forgotten|stolen|lost|gone|reset|unset|kept|sent|shown|given|taken|written|broken|simple|easy|hard|complex|random|unique|private|public|stale|ready|enough|what|that|this|mine|yours|them|login|default|\w+-\w+ed|case-sensitive)$`)

func isPassword(v string, quoted bool, after string) bool {
	switch {
	case len(v) < 4 || isPlaceholder(v):
		return false
	case quoted || hasDigit(v):
		return true
	case description().MatchString(v) || strings.ContainsFunc(v, func(r rune) bool { return r > unicode.MaxASCII }):
		return false
	}
	// A plain word is the password only if nothing follows it in its clause.
	after = strings.TrimLeft(after, " ")
	return hasSymbol(v) || mixesCase(v) || len(v) >= 6 && (after == "" || strings.ContainsAny(after[:1], ".,;\r\n"))
}

// isUnannouncedPassword is for a value with no "is" or "=" before it, which must look the part.
func isUnannouncedPassword(v string, _ bool, _ string) bool {
	return len(v) >= 6 && !isPlaceholder(v) && hasDigit(v) && !strings.Contains(v, " ") && (strings.ContainsFunc(v, unicode.IsLetter) || longestRun(v) == len(v))
}

func isToken(v string, _ bool, _ string) bool {
	if len(v) < 8 || isPlaceholder(v) || strings.Contains(v, " ") || strings.ContainsFunc(v, func(r rune) bool { return r > unicode.MaxASCII }) {
		return false
	}
	return hasDigit(v) && strings.ContainsFunc(v, unicode.IsLetter) && longestRun(v) >= 5 || len(v) >= 20 && mixesCase(v) && entropy(v) > 4
}

func isUnannouncedToken(v string, quoted bool, after string) bool {
	return isToken(v, quoted, after) && longestRun(v) >= 12
}

func hasDigit(v string) bool  { return strings.ContainsAny(v, "0123456789") }
func hasSymbol(v string) bool { return strings.ContainsAny(strings.TrimRight(v, "!*"), "!@#$%^&*+") }

// mixesCase reports a capital letter right after a small one.
func mixesCase(v string) bool {
	for i := 1; i < len(v); i++ {
		if unicode.IsLower(rune(v[i-1])) && unicode.IsUpper(rune(v[i])) {
			return true
		}
	}
	return false
}

// longestRun is the length of the longest stretch of letters and digits.
func longestRun(v string) int {
	longest := 0
	for run := range strings.FieldsFuncSeq(v, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		longest = max(longest, len(run))
	}
	return longest
}
