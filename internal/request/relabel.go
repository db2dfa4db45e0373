package request

import (
	"maps"
	"slices"

	"github.com/memstone/memstone/engine"
)

// Relabel changes some of a memory's tags and metadata, where an edit sets them whole.
type Relabel struct {
	AddTags, RemoveTags []string
	SetMeta             map[string]engine.Value
	RemoveMeta          []string
}

// Tags returns the tags that the memory is to have. It is never nil, which would keep them.
func (r Relabel) Tags(m engine.Memory) []string {
	tags := []string{}
	for _, tag := range slices.Concat(m.Tags, r.AddTags) {
		if !slices.Contains(tags, tag) && !slices.Contains(r.RemoveTags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// Meta is Tags for the metadata.
func (r Relabel) Meta(m engine.Memory) map[string]engine.Value {
	meta := map[string]engine.Value{}
	maps.Copy(meta, m.Meta)
	maps.Copy(meta, r.SetMeta)
	for _, key := range r.RemoveMeta {
		delete(meta, key)
	}
	return meta
}
