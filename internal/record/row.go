package record

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// PartKey is the metadata that names the file inside an archive or a mailbox that a passage
// comes from. Rows repeat across such files as they do across documents.
const PartKey = "inner_file"

// RowKey is equal for table rows that say the same, whatever the order of their
// columns and however their numbers are spelled. text is "Name: value; Name: value",
// and number gives the value of a column that holds one.
func RowKey(text string, number func(name string) (float64, bool)) string {
	cells := strings.Split(text, "; ")
	for i, cell := range cells {
		name, value, _ := strings.Cut(cell, ": ")
		if n, ok := number(name); ok {
			cells[i] = name + ": " + strconv.FormatFloat(n, 'g', -1, 64) + strings.Map(unitOnly, value)
		}
	}
	slices.Sort(cells)
	return strings.Join(cells, "; ")
}

// unitOnly keeps what tells $5 from €5.
func unitOnly(r rune) rune {
	if unicode.IsLetter(r) || unicode.Is(unicode.Sc, r) || r == '%' {
		return r
	}
	return -1
}

// RowKey is the package's RowKey for r.
func (r *Record) RowKey() string {
	return RowKey(r.Text, func(name string) (float64, bool) {
		i := slices.IndexFunc(r.Meta, func(f Field) bool { return f.Key == name && f.Type == NumberField })
		if i < 0 {
			return 0, false
		}
		return r.Meta[i].Number, true
	})
}
