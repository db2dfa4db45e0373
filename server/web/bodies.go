package web

import (
	"cmp"
	"time"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/span"
)

// The bodies of requests. Their fields are named as in the command line's JSON.

type entryBody struct {
	Text    string                  `json:"text"`
	Kind    engine.Kind             `json:"kind,omitempty" jsonschema:"fact (the default), message, chunk or note."`
	Key     string                  `json:"key,omitempty" jsonschema:"A slot that holds one value at a time."`
	At      string                  `json:"at,omitempty" jsonschema:"When it became true: RFC 3339 or a date."`
	Source  engine.Source           `json:"source,omitempty" jsonschema:"user (the default), agent or external."`
	Speaker string                  `json:"speaker,omitempty"`
	Session string                  `json:"session,omitempty"`
	Tags    []string                `json:"tags,omitempty"`
	Meta    map[string]engine.Value `json:"meta,omitempty"`
	TTL     string                  `json:"ttl,omitempty" jsonschema:"Erase it after this long, such as 12h or 30d."`
	Pin     bool                    `json:"pin,omitempty"`
	Vector  lines.Vector            `json:"vector,omitempty"`
	From    []string                `json:"from,omitempty" jsonschema:"The ids of the memories that it was drawn from."`
	Place   engine.Place            `json:"place,omitzero"`
}

func (b entryBody) entry() (e engine.Entry, err error) {
	e = engine.Entry{
		Text: b.Text, Kind: b.Kind, Key: b.Key, Source: b.Source, Speaker: b.Speaker, Session: b.Session,
		Tags: b.Tags, Meta: b.Meta, Pin: b.Pin, Vector: b.Vector, From: b.From, Place: b.Place,
	}
	if e.At, err = span.Time(b.At); err == nil && b.TTL != "" {
		e.TTL, err = span.Duration(b.TTL)
	}
	return e, err
}

type filterBody struct {
	Kinds    []engine.Kind   `json:"kinds,omitempty"`
	Sources  []engine.Source `json:"sources,omitempty"`
	Tags     []string        `json:"tags,omitempty"`
	Where    []string        `json:"where,omitempty" jsonschema:"Conditions on metadata, such as amount>=20."`
	Speaker  string          `json:"speaker,omitempty"`
	Session  string          `json:"session,omitempty"`
	Document string          `json:"document,omitempty"`
	Match    string          `json:"match,omitempty" jsonschema:"Words that must all occur."`
	Pinned   bool            `json:"pinned,omitempty"`
	From     string          `json:"from,omitempty"`
	To       string          `json:"to,omitempty" jsonschema:"Before this time, or to the end of this date."`
	AsOf     string          `json:"as_of,omitempty" jsonschema:"Answer with what was true then."`
	Now      string          `json:"now,omitempty"`
}

func (b filterBody) filter() (f engine.Filter, err error) {
	read := func(parse func(string) (time.Time, error), text string) time.Time {
		t, bad := parse(text)
		err = cmp.Or(err, bad)
		return t
	}
	f = engine.Filter{
		Kinds: b.Kinds, Sources: b.Sources, Tags: b.Tags, Speaker: b.Speaker, Session: b.Session, Document: b.Document, Match: b.Match, Pinned: b.Pinned,
		From: read(span.Time, b.From), To: read(span.End, b.To), AsOf: read(span.Time, b.AsOf), Now: read(span.Time, b.Now),
	}
	for _, text := range b.Where {
		c, bad := engine.ParseCondition(text)
		f.Where, err = append(f.Where, c), cmp.Or(err, bad)
	}
	return f, err
}

type queryBody struct {
	Query        string       `json:"query,omitempty"`
	Vector       lines.Vector `json:"vector,omitempty"`
	K            int          `json:"k,omitempty"`
	Mode         engine.Mode  `json:"mode,omitempty" jsonschema:"hybrid (the default), vector or keyword."`
	NoDecay      bool         `json:"no_decay,omitempty"`
	Rerank       bool         `json:"rerank,omitempty"`
	MinRelevance float64      `json:"min_relevance,omitempty"`
	Budget       int          `json:"budget,omitempty" jsonschema:"The most tokens that the answer may take."`
	Explain      bool         `json:"explain,omitempty"`
	Why          string       `json:"why,omitempty" jsonschema:"The id of a memory whose fate is to be told."`
	filterBody
}

func (b queryBody) query() (q engine.Query, err error) {
	q = engine.Query{Text: b.Query, Vector: b.Vector, K: b.K, Mode: b.Mode, Rerank: b.Rerank, MinRelevance: b.MinRelevance, Budget: b.Budget, Explain: b.Explain, Why: b.Why}
	if b.NoDecay {
		q.Decay = &decay.Curve{}
	}
	q.Filter, err = b.filter()
	return q, err
}

type listBody struct {
	All     bool   `json:"all,omitempty" jsonschema:"Include every status."`
	Reverse bool   `json:"reverse,omitempty" jsonschema:"Start with the last written."`
	Limit   int    `json:"limit,omitempty" jsonschema:"100 by default, and at most 1000."`
	After   string `json:"after,omitempty" jsonschema:"The previous page's next."`
	filterBody
}

type summaryBody struct {
	Sum     string `json:"sum,omitempty" jsonschema:"A column or metadata key to add up."`
	GroupBy string `json:"group_by,omitempty"`
	filterBody
}

type eraseBody struct {
	IDs       []string    `json:"ids,omitempty"`
	Filter    *filterBody `json:"filter,omitempty"`
	Documents []string    `json:"documents,omitempty"`
	Only      bool        `json:"only,omitempty" jsonschema:"Take just those versions, not their chains."`
	All       bool        `json:"all,omitempty" jsonschema:"Take the whole scope, which must be named."`
	Recursive bool        `json:"recursive,omitempty"`
	DryRun    bool        `json:"dry_run,omitempty"`
}

type batchBody struct {
	Entries []entryBody `json:"entries"`
}

type documentBody struct {
	ID       string      `json:"id"`
	URL      string      `json:"url,omitempty"`
	Passages []entryBody `json:"passages"`
}
