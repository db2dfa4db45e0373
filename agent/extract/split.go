package extract

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// A fence that is never closed runs to the end.
	notOwnWords = regexp.MustCompile("(?s:```.*?(?:```|$))|(?s:<([\\w-]+)>.*?</[\\w-]+>)|(?m:^[ \t]*>.*$)")
	bullet      = regexp.MustCompile(`^\s*(?:[-*•–—]|\d{1,2}[.)])\s+`)
	sentenceEnd = regexp.MustCompile(`[.!?…]+["”»')]*\s+`)
	wordPattern = regexp.MustCompile(`[\pL\pN][\pL\pN\pM]*(?:['’][\pL]+)?`)
	respell     = strings.NewReplacer("’", "'", "ё", "е")

	abbreviations = set(`mr mrs ms dr prof st jr sr vs approx e.g i.e ул пр пер кв корп стр тел им г т.е т.к`)
)

// sentences cuts what a person wrote into sentences, leaving out code, quoted lines and
// tagged blocks.
func sentences(text string) (all []string) {
	add := func(s string) {
		if s = strings.Join(strings.Fields(s), " "); s != "" {
			all = append(all, s)
		}
	}
	for line := range strings.Lines(notOwnWords.ReplaceAllString(text, "\n")) {
		line, start := bullet.ReplaceAllString(line, ""), 0
		for _, end := range sentenceEnd.FindAllStringIndex(line, -1) {
			before := line[start:end[0]]
			if line[end[0]] != '.' || !abbreviated(before[strings.LastIndexByte(before, ' ')+1:]) {
				add(line[start:end[1]])
				start = end[1]
			}
		}
		add(line[start:])
	}
	return all
}

// abbreviated reports whether a full stop belongs to the word before it.
func abbreviated(word string) bool {
	return abbreviations[strings.ToLower(word)] || utf8.RuneCountInString(word) == 1 && capitalised(word) && word != "I"
}

func capitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

func recase(text string, to func(rune) rune) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(to(first)) + text[size:]
}

func fold(text string) string { return respell.Replace(strings.ToLower(text)) }

func cyrillic(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Cyrillic, r) })
}

func set(list string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		words[word] = true
	}
	return words
}
