package lines

import (
	"bytes"
	"errors"
	"strconv"
)

// Vector is a JSON array of numbers. It is read without reflection, which is most of the
// cost of a line that carries one, and it refuses a null where the decoder would put 0.
type Vector []float32

// UnmarshalJSON implements json.Unmarshaler. The decoder has checked the syntax.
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
