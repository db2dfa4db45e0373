package lines

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// DecodeObject reads one JSON value into v. It refuses unknown fields, and words its
// errors for someone who does not know Go.
func DecodeObject[T any](data []byte, v *T) error {
	if halfACharacter(data) {
		return errors.New(`it has half of a surrogate pair, such as \ud83d alone; the text was cut inside a character`)
	}
	in := json.NewDecoder(bytes.NewReader(data))
	in.DisallowUnknownFields()
	var mismatch *json.UnmarshalTypeError
	switch err := in.Decode(v); {
	case errors.As(err, &mismatch) && mismatch.Field != "":
		field := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		return fmt.Errorf("%q has a JSON %s where it needs %s", field, mismatch.Value, jsonName(mismatch.Type))
	case mismatch != nil:
		return errors.New("it is not a JSON object")
	case err != nil:
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	case in.InputOffset() != int64(len(data)):
		return errors.New("it holds more than one JSON value")
	}
	return nil
}

func jsonName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice, reflect.Array:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Float32, reflect.Float64:
		return "a number within range"
	default:
		return "a whole number within range"
	}
}

// Matching escaped backslashes and whole pairs as well keeps them from being misread.
var escapes = regexp.MustCompile(`\\\\|\\u(?i:d[89ab]..)\\u(?i:d[c-f]..)|(\\u(?i:d[89a-f]..))`)

// halfACharacter reports an escape that encoding/json would quietly turn into U+FFFD.
func halfACharacter(data []byte) bool {
	if !bytes.Contains(data, []byte(`\ud`)) && !bytes.Contains(data, []byte(`\uD`)) {
		return false
	}
	for _, found := range escapes.FindAllSubmatchIndex(data, -1) {
		if found[2] >= 0 {
			return true
		}
	}
	return false
}
