package rank

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/window"
)

// passageTokens is about what a cross-encoder reads beside the query.
const passageTokens = 400

// passage returns what the reranker reads of a hit: its text, led by the
// question that it answers.
func (q *query) passage(h *Hit) string {
	text := h.Record.Searchable()
	if window.Estimate(text) > passageTokens {
		text = q.excerpt(text)
	}
	if h.lead != "" {
		return lastQuestion(h.lead) + "\n" + text
	}
	return text
}

// lastQuestion returns the last sentence of text that asks something.
func lastQuestion(text string) string {
	const most = 400 // bytes
	end := max(0, strings.LastIndexAny(text, "?？"))
	text = strings.TrimRight(text[:end], "?!.")
	start := strings.LastIndexAny(text, ".!\n") + 1
	return head(strings.TrimSpace(text[start:]), most) + "?"
}

// excerpt returns the stretch of a long text around its best match, since the
// reranker would read only the start.
func (q *query) excerpt(text string) string {
	const pieceTokens, before, count = 64, 3, 9
	pieces := window.Split(text, pieceTokens, window.Estimate)
	best, most := 0, float32(0)
	for i, piece := range pieces {
		held := terms.Analyze(piece)
		var weight float32
		for _, term := range q.keywords.Terms {
			if slices.Contains(held, term.Text) {
				weight += term.Weight
			}
		}
		if weight > most {
			best, most = i, weight
		}
	}
	from := max(0, min(best-before, len(pieces)-count))
	return strings.Join(pieces[from:min(from+count, len(pieces))], " ")
}
