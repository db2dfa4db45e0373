package engine

import (
	"context"

	"github.com/memstone/memstone/engine/internal/wire"
)

// ReviewOptions configure Review.
type ReviewOptions struct {
	// Apply mends what is found, and gives a nature to each fact that has none.
	Apply bool
}

// Standing is how a fact stands beside another.
type Standing string

// The standings.
const (
	StandsCurrent    Standing = "current"    // both stand
	StandsDisputed   Standing = "conflict"   // both stand, in conflict
	StandsOutdated   Standing = "outdated"   // it stands, but for a claim
	StandsSuperseded Standing = "superseded" // it is history
	StandsMerged     Standing = "merged"     // it is kept only as a wording of the other
)

// Finding is a stored decision that the judge would now make otherwise.
type Finding struct {
	// Memory is the fact that was retired or merged away, or the older of two in
	// conflict, as it stands once the finding is applied.
	Memory Memory `json:"memory"`
	// Other is the fact that it gave way to, or was in conflict with.
	Other Memory   `json:"other"`
	Was   Standing `json:"was"`
	Now   Standing `json:"now"`
	// Decision is the judge's present word on the two.
	Decision
}

// Review is the outcome of Scope.Review.
type Review struct {
	// Examined counts the supersessions, merges and conflicts that were judged again.
	Examined int       `json:"examined"`
	Findings []Finding `json:"findings"`
	// Natures counts the facts that had no nature.
	Natures int  `json:"natures"`
	Applied bool `json:"applied"`
}

// Review has the local judge decide again the supersessions, merges and conflicts that it
// once made in the handle's own scope. It leaves alone whatever a key, a writer, a person
// or another judge decided. A fact that it restores is also judged against the facts that
// came while it was out of sight, since one of those may have ended it.
//
// After an error, what has been applied stays so, and the result says what that is.
func (s *Scope) Review(ctx context.Context, o ReviewOptions) (Review, error) {
	review := Review{Findings: []Finding{}, Applied: o.Apply}
	req := wire.ReviewRequest{Apply: o.Apply}
	for {
		page, err := call(ctx, s, wire.Review, req)
		if err != nil {
			return review, err
		}
		review.Examined += page.Examined
		review.Natures += page.Natures
		for _, f := range page.Findings {
			review.Findings = append(review.Findings, Finding{
				Memory:   memoryOf(f.Fact),
				Other:    memoryOf(f.Other),
				Was:      Standing(f.Was),
				Now:      Standing(f.Now),
				Decision: decisionOf(f.Decision),
			})
		}
		if page.Done {
			return review, nil
		}
		req.After = page.Last
	}
}
