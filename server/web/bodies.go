package web

import "github.com/memstone/memstone/internal/request"

// The bodies of the requests that only HTTP has. Package request has the others.

type listBody struct {
	All     bool   `json:"all,omitempty" jsonschema:"Include every status."`
	Reverse bool   `json:"reverse,omitempty" jsonschema:"Start with the last written."`
	Limit   int    `json:"limit,omitempty" jsonschema:"100 by default, and at most 1000."`
	After   string `json:"after,omitempty" jsonschema:"The previous page's next."`
	AnyCase bool   `json:"any_case,omitempty" jsonschema:"Let a condition that nothing meets exactly ignore case."`
	request.Filter
}

type summaryBody struct {
	Sum          string   `json:"sum,omitempty" jsonschema:"A column or metadata key to add up."`
	GroupBy      string   `json:"group_by,omitempty"`
	ThenBy       []string `json:"then_by,omitempty" jsonschema:"Up to three more things to group by."`
	CountRepeats bool     `json:"count_repeats,omitempty" jsonschema:"Count a row in every document that has it."`
	AnyCase      bool     `json:"any_case,omitempty" jsonschema:"Let a condition that nothing meets exactly ignore case."`
	request.Filter
}

type eraseBody struct {
	IDs       []string        `json:"ids,omitempty"`
	Filter    *request.Filter `json:"filter,omitempty"`
	Documents []string        `json:"documents,omitempty"`
	Only      bool            `json:"only,omitempty" jsonschema:"Take just those versions, not their chains."`
	All       bool            `json:"all,omitempty" jsonschema:"Take the whole scope, which must be named."`
	Recursive bool            `json:"recursive,omitempty"`
	DryRun    bool            `json:"dry_run,omitempty"`
}

type batchBody struct {
	Entries []request.Entry `json:"entries"`
}

type documentBody struct {
	ID       string          `json:"id"`
	URL      string          `json:"url,omitempty"`
	Passages []request.Entry `json:"passages"`
}

// editBody is an entry whose text may be left out.
type editBody struct {
	request.Entry
	Text *string `json:"text,omitempty" jsonschema:"Left out, the text stays. So do the tags and metadata; an empty list or object removes them. The ttl never ends an expiry."`
}

type reviewBody struct {
	Apply bool `json:"apply,omitempty" jsonschema:"Mend what is found, which needs a token that writes."`
}

type judgeBody struct {
	Policy string `json:"policy" jsonschema:"retire, or flag to retire and merge nothing on a judge's word alone."`
}
