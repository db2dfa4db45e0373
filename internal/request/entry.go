// Package request holds the JSON requests that the HTTP API and the command line's batches
// share, and turns them into the engine's types.
//
// Each request is laid over some defaults, which for a batch are the command's flags. A
// field that is set replaces its default, except that tags, metadata and conditions add up.
package request

import (
	"cmp"
	"maps"
	"slices"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/span"
)

// Entry is something to remember.
type Entry struct {
	Text     string        `json:"text"`
	Kind     engine.Kind   `json:"kind,omitempty" jsonschema:"fact (the default), message, chunk or note."`
	Key      string        `json:"key,omitempty" jsonschema:"A slot that holds one value at a time."`
	Replaces []string      `json:"replaces,omitempty" jsonschema:"The ids of memories that it supersedes, with no judge."`
	Nature   engine.Nature `json:"nature,omitempty" jsonschema:"rule, state, event or passing. By default the judge reads it from a fact's text."`
	At       string        `json:"at,omitempty" jsonschema:"When it became true: RFC 3339 or a date."`
	Zoned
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

// Over returns the entry that the request makes of the defaults in e.
func (r Entry) Over(e engine.Entry) (engine.Entry, error) {
	e.Text = r.Text
	e.Kind = cmp.Or(r.Kind, e.Kind)
	e.Key = cmp.Or(r.Key, e.Key)
	e.Replaces = r.Replaces
	e.Nature = cmp.Or(r.Nature, e.Nature)
	e.Source = cmp.Or(r.Source, e.Source)
	e.Speaker = cmp.Or(r.Speaker, e.Speaker)
	e.Session = cmp.Or(r.Session, e.Session)
	e.Tags = joined(e.Tags, r.Tags)
	e.Meta = merged(e.Meta, r.Meta)
	e.Pin = e.Pin || r.Pin
	e.Vector = r.Vector
	e.From = r.From
	e.Place = r.Place
	if err := r.setTime(&e.At, r.At, span.Time); err != nil {
		return engine.Entry{}, err
	}
	if r.TTL != "" {
		ttl, err := span.Duration(r.TTL)
		if err != nil {
			return engine.Entry{}, err
		}
		e.TTL = ttl
	}
	return e, nil
}

// joined and merged change neither argument. With no defaults they return what was given,
// since an edit tells an empty list, which clears, from a missing one, which keeps.

func joined[T any](defaults, given []T) []T {
	if len(defaults) == 0 {
		return given
	}
	return slices.Concat(defaults, given)
}

func merged(defaults, given map[string]engine.Value) map[string]engine.Value {
	if len(defaults) == 0 {
		return given
	}
	all := maps.Clone(defaults)
	maps.Copy(all, given)
	return all
}
