package limit

import (
	"math"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Finite reports whether n is neither NaN nor an infinity.
func Finite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

// UniqueTags drops repeats and keeps the order. It stops one past the limit, which is
// enough for CheckTags to refuse.
func UniqueTags(tags []string) []string {
	var unique []string
	for _, tag := range tags {
		if len(unique) <= Tags && !slices.Contains(unique, tag) {
			unique = append(unique, tag)
		}
	}
	return unique
}

// CheckTags refuses too many tags, or a blank or long one.
func CheckTags(tags []string) error {
	if err := CheckCount("tags", len(tags), Tags); err != nil {
		return err
	}
	for _, tag := range tags {
		if err := CheckName("a tag", tag, Tag); err != nil {
			return err
		}
	}
	return nil
}

// CheckMeta refuses metadata that is too large or that JSON cannot hold.
func CheckMeta(fields []record.Field) error {
	size := 0
	for _, f := range fields {
		size += len(f.Key) + len(f.Text)
		if err := First(CheckName("a metadata key", f.Key, Tag), CheckText("a metadata value", f.Text, Meta)); err != nil {
			return err
		}
		if !Finite(f.Number) {
			return fault.Invalid("metadata %q is %v; it must be a finite number", f.Key, f.Number)
		}
	}
	return First(CheckCount("metadata keys", len(fields), Fields), CheckCount("bytes of metadata", size, Meta))
}
