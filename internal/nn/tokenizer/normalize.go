package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/unicode/norm"
)

// A normalizer is one step that rewrites text before it is split.
type normalizer struct {
	Kind     string
	Old, New string `json:",omitempty"` // for replace
}

// The kinds of normalizer, other than Unicode's four forms.
const (
	cleanText   = "clean"
	spaceHan    = "han"
	dropMarks   = "accents"
	lowercase   = "lowercase"
	precompiled = "charsmap"
	replace     = "replace"
	squeeze     = "squeeze" // runs of spaces become New
	stripLeft   = "lstrip"
	stripRight  = "rstrip"
)

var forms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

// normalize returns a string that lives in e's buffers until its next call.
func (t *Tokenizer) normalize(e *encoding, text string) string {
	for i, step := range t.Normalizers {
		out := t.apply(step, e.buffers[i%2][:0], text)
		e.buffers[i%2], text = out, view(out)
	}
	return text
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (t *Tokenizer) apply(step normalizer, out []byte, text string) []byte {
	switch step.Kind {
	case cleanText:
		return appendClean(out, text)
	case spaceHan:
		return appendSpacedHan(out, text)
	case dropMarks:
		return appendUnmarked(out, text)
	case lowercase:
		return appendLower(out, text)
	case precompiled:
		return t.charsmap.append(out, text)
	case replace:
		return append(out, strings.ReplaceAll(text, step.Old, step.New)...)
	case squeeze:
		return appendSqueezed(out, text, step.New)
	case stripLeft:
		return append(out, strings.TrimLeftFunc(text, unicode.IsSpace)...)
	case stripRight:
		return append(out, strings.TrimRightFunc(text, unicode.IsSpace)...)
	}
	return appendForm(out, text, forms[step.Kind])
}

func appendClean(out []byte, text string) []byte {
	for _, r := range text {
		switch {
		case ' ' <= r && r <= '~':
			out = append(out, byte(r))
		case r == '\t' || r == '\n' || r == '\r':
			out = append(out, ' ')
		case r == utf8.RuneError || unicode.Is(controls, r):
		case unicode.IsSpace(r):
			out = append(out, ' ')
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

func appendSpacedHan(out []byte, text string) []byte {
	for _, r := range text {
		if r >= utf8.RuneSelf && unicode.Is(ideographs, r) {
			out = append(utf8.AppendRune(append(out, ' '), r), ' ')
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

func appendUnmarked(out []byte, text string) []byte {
	for _, r := range text {
		if r < utf8.RuneSelf || !unicode.Is(accents, r) {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

func appendLower(out []byte, text string) []byte {
	for _, r := range text {
		if r == 'İ' { // the one letter whose lower case is two
			out = append(out, "i\u0307"...)
		} else {
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	return out
}

func appendSqueezed(out []byte, text, with string) []byte {
	for {
		before, after, found := strings.Cut(text, "  ")
		if out = append(out, before...); !found {
			return out
		}
		out, text = append(out, with...), strings.TrimLeft(after, " ")
	}
}

// appendForm normalises around the characters that are newer than the reference
// library's tables, which it leaves as they are.
func appendForm(out []byte, text string, form norm.Form) []byte {
	done := 0
	for i, r := range text {
		if r >= utf8.RuneSelf && unicode.Is(undecomposed, r) {
			out = utf8.AppendRune(append(out, form.String(text[done:i])...), r)
			done = i + utf8.RuneLen(r)
		}
	}
	return append(out, form.String(text[done:])...)
}
