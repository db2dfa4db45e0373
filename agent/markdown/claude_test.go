package markdown

import (
	"slices"
	"testing"
)

func TestATopicsTypeAndDateMayBeNested(t *testing.T) {
	// The second description is not valid YAML.
	for _, description := range []string{"Tabs", "Style: tabs"} {
		text := "---\nname: tabs\ndescription: " + description + "\nmetadata:\n  type: feedback\n  modified: 2025-03-01T10:00:00Z\n---\nUse tabs.\n"
		e := (&importer{Folder: &Folder{}}).topic(file{name: "tabs.md", text: text})
		if _, kept := e.Meta["metadata"]; kept || !slices.Equal(e.Tags, []string{"feedback"}) || e.At.Year() != 2025 {
			t.Errorf("%+v", e)
		}
	}
}
