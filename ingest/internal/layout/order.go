package layout

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	maxCuts       = 6  // gutters, one inside another
	maxCandidates = 12 // left edges that are tried as a column's
)

// Text returns the words that no table has taken, a line at a time, in the order of
// reading. Columns of prose come one after the other. Anything else is read across the
// page, so that a label stays beside its value.
func Text(page []Line) string {
	var texts []string
	for _, line := range inOrder(Free(page), maxCuts) {
		if isRightToLeft(line) {
			line = slices.Clone(line)
			slices.Reverse(line)
		}
		texts = append(texts, line.Text())
	}
	return strings.Join(texts, "\n")
}

// Free returns the lines of the words that no table has taken.
func Free(page []Line) []Line {
	return linesOf(page, func(w *Word) bool { return !w.Taken })
}

func linesOf(page []Line, keep func(*Word) bool) []Line {
	var words []*Word
	for _, line := range page {
		for _, w := range line {
			if keep(w) {
				words = append(words, w)
			}
		}
	}
	return lines(words)
}

func isRightToLeft(line Line) bool {
	n := 0
	for _, w := range line {
		if strings.ContainsFunc(w.Text, func(r rune) bool { return r >= 0x590 && unicode.In(r, unicode.Arabic, unicode.Hebrew) }) {
			n++
		}
	}
	return n*2 > len(line)
}

// gutter is a white strip that ends at x, and runs through the lines from first to before end.
type gutter struct {
	x          float64
	first, end int
}

func inOrder(page []Line, cuts int) []Line {
	g, found := longestGutter(page)
	if !found || cuts == 0 {
		return page
	}
	left := linesOf(page[g.first:g.end], func(w *Word) bool { return w.Right <= g.x })
	right := linesOf(page[g.first:g.end], func(w *Word) bool { return w.Right > g.x })
	return slices.Concat(inOrder(page[:g.first], cuts-1), inOrder(left, cuts-1), inOrder(right, cuts-1), inOrder(page[g.end:], cuts-1))
}

func longestGutter(page []Line) (best gutter, found bool) {
	for _, x := range columnStarts(page) {
		first := 0
		for end := 0; end <= len(page); end++ {
			if end < len(page) && !crosses(page[end], x) {
				continue
			}
			if end-first > best.end-best.first && partsProse(page[first:end], x) {
				best = gutter{x, first, end}
				found = true
			}
			first = end + 1
		}
	}
	return best, found
}

// columnStarts returns the left edges that most phrases share.
func columnStarts(page []Line) []float64 {
	counts := map[float64]int{}
	for _, line := range page {
		for _, phrase := range line.Phrases() {
			counts[math.Floor(phrase.Left())]++
		}
	}
	edges := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(x float64) bool { return counts[x]+counts[x+1] < 3 })
	slices.SortStableFunc(edges, func(a, b float64) int { return cmp.Compare(counts[b], counts[a]) })
	return edges[:min(len(edges), maxCandidates)]
}

func crosses(line Line, x float64) bool {
	return slices.ContainsFunc(line, func(w *Word) bool { return w.Left < x-0.25*w.Size && w.Right > x-0.5*w.Size })
}

// side counts the lines on one side of a gutter, and those of them that read as prose.
type side struct{ lines, prose int }

// proseWords is how many words a line of prose has at least.
const proseWords = 4

func (s *side) add(phrase Line) {
	s.lines++
	// Chinese and Japanese are written without spaces.
	if len(phrase) >= proseWords || phrase.Right()-phrase.Left() > 14*phrase[0].Size {
		s.prose++
	}
}

func (s side) isProse() bool { return s.prose >= 3 && s.prose*2 > s.lines }

// partsProse reports whether the lines on the two sides of x are texts of their own, and
// not the cells of rows: both are prose, or one is and their baselines seldom meet.
func partsProse(page []Line, x float64) bool {
	var left, right side
	level := 0
	loose := func(a, b *Word) bool { return b.Left-a.Right > 1.5*a.Size } // justified lines have wide spaces
	for _, line := range page {
		at := slices.IndexFunc(line, func(w *Word) bool { return w.Right > x })
		if at < 0 {
			at = len(line)
		}
		if before := line[:at].cut(loose); len(before) > 0 {
			left.add(before[len(before)-1])
		}
		if after := line[at:].cut(loose); len(after) > 0 {
			right.add(after[0])
		}
		if at > 0 && at < len(line) && math.Abs(line[at].Baseline-line[at-1].Baseline) < 0.05*line[at].Size {
			level++
		}
	}
	fewest := min(left.lines, right.lines)
	return left.isProse() && right.isProse() || (left.isProse() || right.isProse()) && fewest >= 3 && level*3 < fewest
}
