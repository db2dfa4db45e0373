package window

// SplitPassage is Split for a passage of an ingested document. It leaves out the
// gist, which would halve the rate of ingestion for about a point of recall by
// vector alone.
func SplitPassage(text string, window int, count func(string) int) []string {
	return Split(text, min(window, shortText), count)
}
