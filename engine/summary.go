package engine

import (
	"context"

	"github.com/memstone/memstone/engine/internal/wire"
)

// Aggregate says what Summarize works out besides a count.
type Aggregate struct {
	// Sum is a metadata key, such as a table's column, whose numbers are added up.
	Sum string
	// GroupBy is a metadata key, or else one of year, month, day, document, kind,
	// source, speaker, session and scope.
	GroupBy string
}

// Summary is a count and a sum. Table rows that several documents repeat count
// once; repeats within one document all count.
type Summary struct {
	Total
	// Folded is how many rows were left out as repeats from other documents.
	Folded int `json:"folded"`
	// Skipped is how many of the counted memories have no number to sum.
	Skipped int     `json:"skipped,omitempty"`
	Groups  []Group `json:"groups,omitempty"`
}

// Total is a number of memories and, if one was asked for, their sum.
type Total struct {
	Count int      `json:"count"`
	Sum   *float64 `json:"sum,omitempty"`
}

// Group is the total of the memories with one value of GroupBy.
type Group struct {
	Value string `json:"group"`
	Total
}

// Summarize counts, and sums, everything that a listing selects. A count alone costs
// about as much as Count, unless several documents hold table rows.
func (s *Scope) Summarize(ctx context.Context, l Listing, a Aggregate) (Summary, error) {
	listing, err := l.request()
	if err != nil {
		return Summary{}, err
	}
	reply, err := call(ctx, s, wire.Summarize, wire.SummarizeRequest{Listing: listing, Sum: a.Sum, GroupBy: a.GroupBy})
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Total: totalOf(reply.Total), Folded: reply.Folded, Skipped: reply.Skipped}
	for _, g := range reply.Groups {
		summary.Groups = append(summary.Groups, Group{g.Value, totalOf(g.Total)})
	}
	return summary, nil
}

func totalOf(t wire.Total) Total { return Total(t) }
