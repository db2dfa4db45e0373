package engine

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Value is a metadata value: a string, a number or a boolean. The zero Value is
// the empty string. Values can be compared with ==.
type Value struct {
	kind   record.FieldType
	text   string
	number float64
}

// String makes a string Value.
func String(s string) Value { return Value{text: s} }

// Number makes a numeric Value.
func Number(n float64) Value { return Value{kind: record.NumberField, number: n} }

// Bool makes a boolean Value.
func Bool(b bool) Value { return Value{kind: record.BoolField, text: strconv.FormatBool(b)} }

// ParseValue makes a number of a canonical decimal, a boolean of "true" or
// "false", and a string of anything else, so "007" and "1.50" stay as written.
func ParseValue(text string) Value {
	if n, ok := finite(text); ok && Number(n).String() == text && text != "-0" {
		return Number(n)
	}
	if text == "true" || text == "false" {
		return Bool(text == "true")
	}
	return String(text)
}

func finite(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && limit.Finite(n)
}

// String returns the value as text, whatever its type.
func (v Value) String() string {
	if v.kind == record.NumberField {
		return strconv.FormatFloat(v.number, 'f', -1, 64)
	}
	return v.text
}

// Number returns the value if it is a number.
func (v Value) Number() (n float64, ok bool) { return v.number, v.kind == record.NumberField }

// Bool returns the value if it is a boolean.
func (v Value) Bool() (b, ok bool) {
	ok = v.kind == record.BoolField
	return ok && v.text == "true", ok
}

// MarshalJSON writes a plain JSON string, number or boolean.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.kind {
	case record.NumberField:
		return json.Marshal(v.number)
	case record.BoolField:
		return []byte(v.text), nil
	}
	return json.Marshal(v.text)
}

// UnmarshalJSON reads a JSON string, number or boolean. A whole number too long
// for a float64, such as a 19-digit id, becomes a string so that no digit is lost.
func (v *Value) UnmarshalJSON(data []byte) error {
	text := string(data)
	n, isNumber := finite(text)
	switch {
	case text == "true" || text == "false":
		*v = Bool(text == "true")
	case bytes.HasPrefix(data, []byte(`"`)):
		*v = Value{}
		return json.Unmarshal(data, &v.text)
	case !isNumber:
		return fault.Invalid("a metadata value must be a string, a number or a boolean")
	default:
		*v = Number(n)
		if _, whole := new(big.Int).SetString(text, 10); whole && n != 0 && v.String() != text {
			*v = String(text)
		}
	}
	return nil
}
