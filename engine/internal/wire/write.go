package wire

import (
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Draft is a checked entry on its way to the owner.
type Draft struct {
	// Record has no sequence numbers or times of writing, and usually no id.
	Record   *record.Record `json:"record"`
	Dated    bool           `json:"dated,omitzero"`    // At was given
	Wall     bool           `json:"wall,omitzero"`     // with no zone
	Explicit bool           `json:"explicit,omitzero"` // Source was given
	Natured  bool           `json:"natured,omitzero"`  // the nature was given, not read by the judge
	TTL      int64          `json:"ttl,omitzero"`
	Windows  [][]float32    `json:"windows,omitzero"` // a unit vector for each window of its text
	// Edits is the memory of which this is the next version.
	Edits record.ID `json:"edits,omitzero"`
	// LabelsOnly says that the edit gave no text, and ClearTTL that it ends the expiry.
	LabelsOnly bool `json:"labels_only,omitzero"`
	ClearTTL   bool `json:"clear_ttl,omitzero"`
	// Replaces lists the memories that the writer says it supersedes.
	Replaces []record.ID `json:"replaces,omitzero"`

	// Verdicts holds what the judges have said so far of each candidate, and Rounds
	// how often they have been asked.
	Verdicts map[record.ID]Verdict `json:"verdicts,omitzero"`
	Rounds   int                   `json:"rounds,omitzero"`
}

// Judging says who judges a request's facts.
type Judging string

// The ways of judging.
const (
	NoJudge     Judging = "none"
	LocalJudge  Judging = "local"
	SecondJudge Judging = "second" // the local judge, then the caller's where it is unsure
	CallerJudge Judging = "caller"
)

// Fact is one side of a pair. Its text is without its outdated claims.
type Fact struct {
	Text   string `json:"text"`
	Nature string `json:"nature,omitzero"`
	At     int64  `json:"at"`
	// Offset is that of the request's zone at the time, in microseconds.
	Offset int64 `json:"offset,omitzero"`
}

// Question is a pair of facts that awaits a verdict, or a second one.
type Question struct {
	Candidate record.ID `json:"candidate"` // the stored fact, which may be either side
	Old       Fact      `json:"old"`
	New       Fact      `json:"new"`
	Nearness  float64   `json:"nearness,omitzero"`
	Verdict   Verdict   `json:"verdict,omitzero"`
}

// Verdict is a judge's answer to a Question.
type Verdict struct {
	Relation string `json:"relation"` // a judge.Relation
	// Stale quotes the claims of the older fact that are replaced, if not all are.
	Stale    []string        `json:"stale,omitzero"`
	Related  bool            `json:"related,omitzero"`
	Decision record.Decision `json:"decision,omitzero"`
}

// RememberRequest writes drafts in order, each as if by itself.
type RememberRequest struct {
	Drafts    []Draft   `json:"drafts"`
	Embedding Embedding `json:"embedding"`
	Judging   Judging   `json:"judging"`
	DryRun    bool      `json:"dry_run,omitzero"`
}

// RememberReply has an outcome for each draft.
type RememberReply struct {
	Embeds
	Outcomes []Outcome `json:"outcomes"`
}

// Outcome is a result, an error, or questions for the caller's own judge.
type Outcome struct {
	Result    Result      `json:"result,omitzero"`
	Err       *fault.Wire `json:"err,omitzero"`
	Questions []Question  `json:"questions,omitzero"`
	// Verdicts holds those of the earlier rounds, for the caller to send back.
	Verdicts map[record.ID]Verdict `json:"verdicts,omitzero"`
}

// Action is what a write did.
type Action string

// The actions.
const (
	Added      Action = "added"
	Duplicate  Action = "duplicate"
	Superseded Action = "superseded"
	Conflict   Action = "conflict"
)

// Result is what became of a draft.
type Result struct {
	ID         record.ID       `json:"id"`
	Action     Action          `json:"action"`
	Status     record.Status   `json:"status"`
	Nature     string          `json:"nature,omitzero"`
	Superseded []record.ID     `json:"superseded,omitzero"`
	Amended    []record.ID     `json:"amended,omitzero"`
	Conflicts  []record.ID     `json:"conflicts,omitzero"`
	Related    []record.ID     `json:"related,omitzero"`
	Decision   record.Decision `json:"decision,omitzero"`
	Warning    string          `json:"warning,omitzero"`
}

// ApplyRequest is a transaction: all of it is committed, or none.
type ApplyRequest struct {
	If        []Precondition `json:"if,omitzero"`
	Forget    []record.ID    `json:"forget,omitzero"`
	End       []record.ID    `json:"end,omitzero"`
	Drafts    []Draft        `json:"drafts,omitzero"`
	Embedding Embedding      `json:"embedding"`
}

// Precondition says that a record is as it was read.
type Precondition struct {
	ID      string `json:"id,omitzero"`
	Kind    string `json:"kind,omitzero"`
	Key     string `json:"key,omitzero"`
	Version uint64 `json:"version"`
}

// ApplyReply has a result for each draft.
type ApplyReply struct {
	Embeds
	Results []Result `json:"results"`
}

// Verb is a change to a stored record.
type Verb string

// The verbs.
const (
	Forget  Verb = "forget"
	Restore Verb = "restore"
	End     Verb = "end"
	Confirm Verb = "confirm"
	Pin     Verb = "pin"
	Unpin   Verb = "unpin"

	LeaveProfile  Verb = "leave-profile"
	RejoinProfile Verb = "rejoin-profile"
)

// ChangeRequest applies a verb to all of some records, or to none.
type ChangeRequest struct {
	Verb Verb        `json:"verb"`
	IDs  []record.ID `json:"ids"`
}

// Ruling is a person's word on a pair of records.
type Ruling string

// The rulings.
const (
	Prevail  Ruling = "prevail"
	KeepBoth Ruling = "keep-both"
	Undo     Ruling = "undo"
	// Reinstate undoes whatever Other did to ID, whoever decided it.
	Reinstate Ruling = "reinstate"
)

// SettleRequest rules on ID and Other. Without Other it rules on every open conflict
// of ID, or undoes every ruling on it.
type SettleRequest struct {
	Ruling Ruling    `json:"ruling"`
	ID     record.ID `json:"id"`
	Other  record.ID `json:"other,omitzero"`
}

// ReviewRequest judges again the links of one page of facts.
type ReviewRequest struct {
	After uint64 `json:"after,omitzero"` // the sequence number that ended the last page
	Apply bool   `json:"apply,omitzero"`
}

// ReviewReply is what one page of a review found.
type ReviewReply struct {
	Findings []Finding `json:"findings,omitzero"`
	Examined int       `json:"examined"` // links
	Natures  int       `json:"natures"`  // facts that had no nature
	Last     uint64    `json:"last"`
	Done     bool      `json:"done"`
}

// Standing is how a fact stands to another.
type Standing string

// The standings.
const (
	StandsCurrent    Standing = "current"
	StandsDisputed   Standing = "conflict"
	StandsOutdated   Standing = "outdated"
	StandsSuperseded Standing = "superseded"
	StandsMerged     Standing = "merged"
)

// Finding is a link that the judge would now decide otherwise.
type Finding struct {
	Was      Standing        `json:"was"`
	Now      Standing        `json:"now"`
	Fact     Found           `json:"fact"`
	Other    Found           `json:"other"`
	Decision record.Decision `json:"decision"`
}

// RetainRequest sets a scope's retention period, in microseconds; 0 is none.
type RetainRequest struct {
	Period int64 `json:"period"`
}
