package lines

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
)

// Vector is a JSON array of numbers. It is read without reflection, which is most of the
// cost of a line that carries one, and it refuses a null where the decoder would put 0.
type Vector []float32

// UnmarshalJSON implements json.Unmarshaler.
func (v *Vector) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	errNotNumbers := errors.New("a vector must be an array of finite numbers")
	body, ok := bytes.CutPrefix(bytes.TrimSuffix(data, []byte("]")), []byte("["))
	if !ok {
		return errNotNumbers
	}
	*v = make(Vector, 0, bytes.Count(body, []byte(","))+1)
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	for item := range bytes.SplitSeq(body, []byte(",")) {
		x, err := strconv.ParseFloat(string(bytes.TrimSpace(item)), 32)
		if err != nil {
			return errNotNumbers
		}
		*v = append(*v, float32(x))
	}
	return nil
}

// CutVector reads the line's "vector" field and returns the line with null in its place,
// since the decoder would spend longer scanning the numbers than a search takes. If the
// field is not a plain array of numbers, it returns the line as it is, and nil.
func (l Line) CutVector() (Line, Vector) {
	const name = `"vector"` // inside a string, its last quote would be escaped
	before, rest, _ := bytes.Cut(l.data, []byte(name))
	rest, isField := bytes.CutPrefix(bytes.TrimSpace(rest), []byte(":"))
	end := bytes.IndexByte(rest, ']') + 1
	var v Vector
	if !isField || end == 0 || bytes.Contains(rest[end:], []byte(name)) || v.UnmarshalJSON(bytes.TrimSpace(rest[:end])) != nil {
		return l, nil
	}
	l.data = slices.Concat(before, []byte(name+":null"), rest[end:])
	return l, v
}
