package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/memstone/memstone/ingest"
)

// textPage is the letters of one page, in the order of drawing.
type textPage struct {
	sandbox pdfium.Pdfium
	handle  references.FPDF_TEXTPAGE
}

// word is a PDFWord whose place is measured along its own direction of writing.
type word struct {
	ingest.PDFWord
	letters []rune
	degrees int     // of its direction, against the clock
	middle  float64 // of its last letter, across that direction
}

// readPage returns a page's text, and its words if it has no more than maxLetters letters.
func readPage(sandbox pdfium.Pdfium, page requests.Page, maxLetters int) (string, []ingest.PDFWord, error) {
	loaded, err := sandbox.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", nil, err
	}
	p := textPage{sandbox, loaded.TextPage}
	defer sandbox.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.handle}) //nolint:errcheck // The sandbox is discarded anyway.
	count, err := sandbox.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.handle})
	if err != nil {
		return "", nil, err
	}
	letters := make([]rune, max(count.Count, 0))
	for i := range letters {
		code, err := sandbox.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.handle, Index: i})
		if err != nil {
			return "", nil, err
		}
		letters[i] = rune(code.Unicode)
	}
	if len(letters) > maxLetters {
		return textOf(letters), nil, nil
	}
	words, err := p.words(letters)
	return textOf(letters), upright(words), err
}

// textOf joins the halves in which PDFium gives a letter beyond the first 65,536.
func textOf(letters []rune) string {
	var text strings.Builder
	for i := 0; i < len(letters); i++ {
		r := letters[i]
		if utf16.IsSurrogate(r) && i+1 < len(letters) {
			i++
			r = utf16.DecodeRune(r, letters[i])
		}
		if r != 0 {
			text.WriteRune(r)
		}
	}
	return text.String()
}

// words ends a word at a space, and wherever the next letter is drawn somewhere else.
func (p textPage) words(letters []rune) ([]word, error) {
	var words []word
	spaced := true
	for i, r := range letters {
		if r == 0 {
			continue
		}
		if unicode.IsSpace(r) {
			spaced = true
			continue
		}
		found, err := p.sandbox.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.handle, Index: i})
		if err != nil {
			return nil, err
		}
		b := box{float64(found.Rect.Left), float64(found.Rect.Bottom), float64(found.Rect.Right), float64(found.Rect.Top)}
		goesOn := len(words) > 0 && words[len(words)-1].goesOnAt(b)
		if goesOn && spaced {
			if goesOn, err = p.isFalseSpace(i-1, &words[len(words)-1], b); err != nil {
				return nil, err
			}
		}
		if spaced = false; !goesOn {
			w, err := p.startWord(i, b)
			if err != nil {
				return nil, err
			}
			words = append(words, w)
		}
		words[len(words)-1].add(r, b)
	}
	return words, nil
}

// isFalseSpace reports whether letter i is a space that PDFium has put between two letters
// that touch, as it does for some kerned text.
func (p textPage) isFalseSpace(i int, before *word, next box) (bool, error) {
	if gap := next.turned(before.degrees).left - before.Right; gap > 0.03*before.Size || gap < -0.2*before.Size {
		return false, nil
	}
	space, err := p.sandbox.FPDFText_IsGenerated(&requests.FPDFText_IsGenerated{TextPage: p.handle, Index: i})
	if err != nil {
		return false, err
	}
	return space.IsGenerated && before.letters[len(before.letters)-1] != 'f', nil // an f overhangs a real space
}

// box is a rectangle of the page, whose y grows upwards.
type box struct{ left, bottom, right, top float64 }

// turned returns the box as it lies once the page is turned so that text at the given angle
// runs to the right.
func (b box) turned(degrees int) box {
	if degrees == 0 {
		return b
	}
	sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
	turned := box{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
	for _, x := range []float64{b.left, b.right} {
		for _, y := range []float64{b.bottom, b.top} {
			along, across := x*cos+y*sin, y*cos-x*sin
			turned = box{min(turned.left, along), min(turned.bottom, across), max(turned.right, along), max(turned.top, across)}
		}
	}
	return turned
}

func (p textPage) startWord(i int, first box) (word, error) {
	transform, err := p.sandbox.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: p.handle, Index: i})
	if err != nil {
		return word{}, err
	}
	origin, err := p.sandbox.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: p.handle, Index: i})
	if err != nil {
		return word{}, err
	}
	font, err := p.sandbox.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: p.handle, Index: i})
	if err != nil {
		return word{}, err
	}
	m := transform.Matrix
	flip := math.Copysign(1, font.FontSize)
	// The text layer of a scan is a few degrees askew, and counts as straight.
	degrees := math.Atan2(flip*float64(m.B), flip*float64(m.A)) * 180 / math.Pi
	w := word{degrees: (int(math.Round(degrees/15))*15 + 360) % 360}
	b := first.turned(w.degrees)
	w.Left = b.left
	w.Right = b.right
	w.Baseline = -box{origin.X, origin.Y, origin.X, origin.Y}.turned(w.degrees).top
	w.Size = math.Abs(font.FontSize) * math.Hypot(float64(m.C), float64(m.D))
	// A font of drawn letters has a scale of its own, so its stated size means nothing.
	if height := b.top - b.bottom; height > 0 && (w.Size < height/4 || w.Size > height*8) {
		w.Size = height
	}
	return w, nil
}

func (w *word) goesOnAt(next box) bool {
	b := next.turned(w.degrees)
	near := b.left < w.Right+0.5*w.Size && b.right > w.Left-0.5*w.Size
	return near && math.Abs((b.top+b.bottom)/2-w.middle) < 0.7*w.Size
}

func (w *word) add(r rune, at box) {
	b := at.turned(w.degrees)
	w.letters = append(w.letters, r)
	w.Left = min(w.Left, b.left)
	w.Right = max(w.Right, b.right)
	w.middle = (b.top + b.bottom) / 2
}

// upright keeps the words of the page's main direction in place. Those of each other
// direction, such as a watermark or a note up the margin, go far below.
func upright(words []word) []ingest.PDFWord {
	const farBelow = 100_000
	counts := map[int]int{}
	var directions []int
	for _, w := range words {
		if counts[w.degrees]++; counts[w.degrees] == 1 {
			directions = append(directions, w.degrees)
		}
	}
	slices.SortStableFunc(directions, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	placed := make([]ingest.PDFWord, len(words))
	for i, w := range words {
		w.Text = textOf(w.letters)
		w.Baseline += farBelow * float64(slices.Index(directions, w.degrees))
		placed[i] = w.PDFWord
	}
	return placed
}
