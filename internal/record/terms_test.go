package record

import (
	"slices"
	"testing"

	"github.com/memstone/memstone/internal/lang/terms"
)

func TestTermsHoldNamesAndFrontMatter(t *testing.T) {
	passage := func(index, row int) *Record {
		return &Record{
			Kind: Chunk, Text: "Call getUser", Document: `C:\notes\Dr. Feld.md`, Place: Place{Index: index, Row: row},
			Meta: []Field{{Key: "Aliases", Text: "doc, GP"}, {Key: "description", Text: "clinic"}},
		}
	}
	for _, c := range []struct {
		name       string
		record     *Record
		has, lacks []string
	}{
		{"first passage", passage(1, 0), []string{"getus", "user", "clinic", terms.InTitle("feld"), terms.InTitle("gp")}, []string{"feld", terms.InTitle("md")}},
		{"later passage", passage(2, 0), []string{terms.InTitle("feld")}, []string{"clinic"}},
		{"first row", passage(1, 2), []string{terms.InTitle("feld")}, []string{"feld", "clinic", terms.InTitle("gp")}},
		{"later row", passage(2, 3), nil, []string{terms.InTitle("feld")}},
	} {
		got := c.record.Terms()
		for _, term := range slices.Concat(c.has, c.lacks) {
			if want := slices.Contains(c.has, term); slices.Contains(got, term) != want {
				t.Errorf("%s: holding %q should be %v; got %q", c.name, term, want, got)
			}
		}
	}
	renamed := passage(2, 0)
	renamed.Meta[0].Text = "physician"
	if SameTerms(passage(2, 0), renamed) || !SameTerms(passage(2, 0), passage(3, 0)) {
		t.Error("SameTerms does not follow the aliases alone")
	}
}
