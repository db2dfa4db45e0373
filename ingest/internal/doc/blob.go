package doc

import (
	"regexp"
	"strings"
)

// Encoded data means nothing to a model or to a search, and one picture would make hundreds
// of chunks of it.
const (
	blobMark = "[encoded data]"

	minBlob     = 120 // letters; an id, a hash or a short key is less
	minBlobLine = 56  // base64 is wrapped at 60, 64 or 76
	maxLineGap  = 12  // between its lines: a line's end, and perhaps quotes and indentation
	minHexBlob  = 256
)

var (
	dataURI   = regexp.MustCompile(`data:[\w.+/-]*(?:;[\w.=-]+)*;base64,[\w+/=%-]*|data:image/[\w.+-]+(?:;[\w.=-]+)*,[^\s)"']{80,}`)
	uuencoded = regexp.MustCompile("(?m)(?:^M[ -`]{60}(?:\n|$)){3,}")
)

// withoutBlobs replaces base64, long runs of hexadecimal and the like with a mark. It keeps
// their line ends, so that the lines after them keep their numbers.
func withoutBlobs(text string) string {
	if len(text) < 20 {
		return text
	}
	var out strings.Builder
	copied := 0
	for start, end := nextRun(text, 0); start < len(text); start, end = nextRun(text, end) {
		if end-start < minBlobLine {
			continue
		}
		if end = wrappedEnd(text, end); isEncoded(text[start:end]) {
			out.WriteString(text[copied:start] + mark(text[start:end]))
			copied = end
		}
	}
	if copied > 0 {
		text = out.String() + text[copied:]
	}
	if strings.Contains(text, "data:") {
		text = strings.ReplaceAll(dataURI.ReplaceAllString(text, blobMark), blobMark+blobMark, blobMark)
	}
	if strings.Contains(text, "\nM") {
		text = uuencoded.ReplaceAllStringFunc(text, mark)
	}
	if strings.Contains(text, blobMark) && strings.TrimSpace(strings.ReplaceAll(text, blobMark, "")) == "" {
		return ""
	}
	return text
}

func mark(blob string) string { return blobMark + strings.Repeat("\n", strings.Count(blob, "\n")) }

// The classes of base64's letters.
const (
	notBase64 = iota
	upper
	lower
	digit
	symbol
)

func classOf(b byte) int {
	switch {
	case b >= 'a' && b <= 'z':
		return lower
	case b >= 'A' && b <= 'Z':
		return upper
	case b >= '0' && b <= '9':
		return digit
	case b == '+' || b == '/' || b == '-' || b == '_':
		return symbol
	}
	return notBase64
}

// nextRun finds the next run of base64's letters, with its padding.
func nextRun(text string, from int) (start, end int) {
	for start = from; start < len(text) && classOf(text[start]) == notBase64; {
		start++
	}
	for end = start; end < len(text) && classOf(text[end]) != notBase64; {
		end++
	}
	for end < len(text) && text[end] == '=' {
		end++
	}
	return start, end
}

// wrappedEnd follows a run that ends at end over the lines that continue it. The last of
// them is short, and is known by its padding or by standing alone on its line.
func wrappedEnd(text string, end int) int {
	for text[end-1] != '=' {
		start, next := nextRun(text, end)
		for next-start == 1 && start-end < maxLineGap { // the + that joins two strings
			start, next = nextRun(text, next)
		}
		if start == len(text) || start-end > maxLineGap {
			break
		}
		if next-start >= minBlobLine {
			end = next
			continue
		}
		alone := text[end:start] == "\n" && (next == len(text) || text[next] == '\n') && (next-start)%4 == 0 && changesOften(text[start:next])
		if alone || text[next-1] == '=' && (next-start)%4 == 0 {
			end = next
		}
		break
	}
	return end
}

// isEncoded tells base64 from a long path, a rule of dashes or a list of hashes.
func isEncoded(run string) bool {
	if len(run) < minBlob {
		return false
	}
	if strings.Trim(run, "0123456789abcdefABCDEF") == "" {
		return len(run) >= minHexBlob
	}
	var classes [symbol + 1]int
	for i := range len(run) {
		classes[classOf(run[i])]++
	}
	mixedCase := classes[upper]*5 > len(run) && classes[lower]*10 > len(run)
	zeros := strings.Count(run, "AAAA")*8 > len(run) && !strings.Contains(run, "CG")
	return mixedCase && changesOften(run) || zeros
}

// changesOften reports whether letters change their class as often as in encoded data: about
// every other one, against every fifth in words.
func changesOften(run string) bool {
	changes := 0
	for i := 1; i < len(run); i++ {
		if classOf(run[i]) != classOf(run[i-1]) {
			changes++
		}
	}
	return changes*5 >= len(run)*2
}
