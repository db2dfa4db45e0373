package window

// SplitPassage is Split, for a passage of an ingested document.
func SplitPassage(text string, window int, count func(string) int) []string {
	return Split(text, window, count)
}
