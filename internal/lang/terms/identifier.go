package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsIdentifier reports whether a term names one exact thing: a code such as
// err_conn_42, txn-98765 or e1234, a version, an address or a file name. Plain
// numbers, amounts such as 10am or 3-year-old, and hyphenated words are not.
func IsIdentifier(term string) bool {
	switch {
	case strings.ContainsAny(term, "_@"):
		return true
	case decimal(term) || amount(term):
		return false
	case strings.Contains(term, "."):
		return !initials(term)
	}
	return strings.ContainsFunc(term, unicode.IsDigit)
}

// decimal reports whether term is a number such as 42, 3.14 or 1,200.50.
func decimal(term string) bool {
	return strings.Count(term, ".") <= 1 &&
		!strings.ContainsFunc(term, func(r rune) bool { return !unicode.IsDigit(r) && r != '.' && r != ',' })
}

// amount reports whether term is a short number followed only by words.
func amount(term string) bool {
	unit := strings.TrimLeftFunc(term, unicode.IsDigit)
	digits := len(term) - len(unit)
	return digits > 0 && digits <= 4 &&
		!strings.ContainsFunc(unit, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
}

// initials reports whether term is single letters between dots, as in u.s.a.
func initials(term string) bool {
	for part := range strings.SplitSeq(term, ".") {
		if r, size := utf8.DecodeRuneInString(part); size != len(part) || !unicode.IsLetter(r) {
			return false
		}
	}
	return true
}
