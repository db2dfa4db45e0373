// Package layout rebuilds lines, columns and tables from where words stand on a page.
// A PDF holds its text in the order of drawing, which need not be that of reading.
//
// Distances are compared with the size of the type, so any unit will do.
package layout

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Word is a run of letters with no space in it. Baseline grows down the page.
type Word struct {
	Text        string
	Left, Right float64
	Baseline    float64
	Size        float64 // of its type
	Taken       bool    // it has gone into a table, and is left out of the page's text
}

// Line is words that stand side by side, from left to right. It is never empty.
type Line []*Word

// Left is where the line starts.
func (l Line) Left() float64 { return l[0].Left }

// Right is where the line ends.
func (l Line) Right() float64 { return l[len(l)-1].Right }

// Text joins the words with spaces.
func (l Line) Text() string {
	texts := make([]string, len(l))
	for i, w := range l {
		texts[i] = w.Text
	}
	return strings.Join(texts, " ")
}

// Take marks the words as part of a table.
func (l Line) Take() {
	for _, w := range l {
		w.Taken = true
	}
}

// Phrases cuts the line wherever two words are more than a space apart.
func (l Line) Phrases() []Line {
	return l.cut(Apart)
}

func (l Line) cut(apart func(a, b *Word) bool) []Line {
	var parts []Line
	start := 0
	for i := 1; i <= len(l); i++ {
		if i == len(l) || apart(l[i-1], l[i]) {
			parts = append(parts, l[start:i:i])
			start = i
		}
	}
	return parts
}

// Apart reports whether more than a space lies between a and the next word, b. A space
// is a quarter of the size in most type, and as wide as a letter in a typewriter's.
func Apart(a, b *Word) bool {
	size := min(a.Size, b.Size)
	space := 0.42 * size
	if wa, wb := a.letterWidth(), b.letterWidth(); math.Abs(wa-wb) < 0.02*size {
		space = max(space, min(wa, 0.65*size))
	}
	return b.Left-a.Right > 1.25*space
}

func (w *Word) letterWidth() float64 {
	return (w.Right - w.Left) / float64(utf8.RuneCountInString(w.Text))
}

// Overlap is the width that two spans share. It is minus their distance if they share none.
func Overlap(left1, right1, left2, right2 float64) float64 {
	return min(right1, right2) - max(left1, left2)
}

// Page returns the lines of a page from the top, each across its whole width.
func Page(words []Word) []Line {
	var placed []*Word
	for i := range words {
		w := &words[i]
		if sum := w.Left + w.Right + w.Baseline + w.Size; math.IsNaN(sum) || math.IsInf(sum, 0) {
			*w = Word{Text: w.Text}
		}
		w.Size = max(w.Size, 0.01)
		w.Right = max(w.Right, w.Left)
		placed = appendWithoutLeaders(placed, w)
	}
	return lines(placed)
}

// leader is a row of dots or a rule that leads the eye from a label to its value.
var leader = regexp.MustCompile(`\.{5,}|_{4,}|…{2,}`)

func appendWithoutLeaders(words []*Word, w *Word) []*Word {
	if w.Text == "" {
		return words
	}
	if len(w.Text) < 4 || len(w.Text) > 1000 || !leader.MatchString(w.Text) {
		return append(words, w)
	}
	width := w.letterWidth()
	start := 0
	for _, dots := range append(leader.FindAllStringIndex(w.Text, -1), []int{len(w.Text), len(w.Text)}) {
		if part := *w; dots[0] > start {
			part.Text = w.Text[start:dots[0]]
			part.Left = w.Left + width*float64(utf8.RuneCountInString(w.Text[:start]))
			part.Right = part.Left + width*float64(utf8.RuneCountInString(part.Text))
			words = append(words, &part)
		}
		start = dots[1]
	}
	return words
}

// lines sorts words by their baselines, and groups those that share one.
func lines(words []*Word) []Line {
	slices.SortStableFunc(words, func(a, b *Word) int { return cmp.Compare(a.Baseline, b.Baseline) })
	var all []Line
	for _, band := range Line(words).cut(onAnotherLine) {
		all = appendLines(all, band, 0)
	}
	return all
}

// onAnotherLine allows for a superscript, which stands a third of the size higher.
func onAnotherLine(a, b *Word) bool {
	return b.Baseline-a.Baseline > min(0.4*max(a.Size, b.Size), 0.6*min(a.Size, b.Size))
}

// appendLines adds a band of words whose baselines are each near the next. Columns that
// are out of step can chain several lines together, and then it is cut at its widest step.
func appendLines(all []Line, band Line, depth int) []Line {
	first, last := band[0], band[len(band)-1]
	if last.Baseline-first.Baseline > 0.65*max(first.Size, last.Size) && depth < 64 {
		widest := 1
		for i := 2; i < len(band); i++ {
			if band[i].Baseline-band[i-1].Baseline > band[widest].Baseline-band[widest-1].Baseline {
				widest = i
			}
		}
		all = appendLines(all, band[:widest:widest], depth+1)
		return appendLines(all, band[widest:], depth+1)
	}
	line := slices.Clone(band)
	slices.SortStableFunc(line, func(a, b *Word) int { return cmp.Compare(a.Left, b.Left) })
	// Some programs make bold type by drawing a word twice.
	return append(all, slices.CompactFunc(line, func(a, b *Word) bool {
		return a.Text == b.Text && math.Abs(a.Left-b.Left) < 0.15*a.Size
	}))
}
