package engine

import (
	"github.com/oklog/ulid/v2"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// parseID treats a malformed id like any other that names nothing.
func parseID(text string) (record.ID, error) {
	id, err := ulid.ParseStrict(text)
	if err != nil || id.IsZero() {
		return record.ID{}, fault.NoSuchMemory(text)
	}
	return id, nil
}

// parseOptionalID returns the zero id for an empty text.
func parseOptionalID(text string) (record.ID, error) {
	if text == "" {
		return record.ID{}, nil
	}
	return parseID(text)
}

func parseIDs(texts []string) ([]record.ID, error) {
	var ids []record.ID
	for _, text := range texts {
		id, err := parseID(text)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// optionalID returns an empty text for the zero id.
func optionalID(id record.ID) string {
	if id.IsZero() {
		return ""
	}
	return id.String()
}

// idStrings never returns nil, so that JSON has a list.
func idStrings(ids []record.ID) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return texts
}

// optionalIDs returns nil for no ids.
func optionalIDs(ids []record.ID) []string {
	if len(ids) == 0 {
		return nil
	}
	return idStrings(ids)
}
