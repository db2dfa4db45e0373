package redact

import (
	"encoding/json"
	"strings"
)

// JSON replaces the credentials in a JSON text, which stays JSON. Any other text is treated as Secrets does.
func JSON(text string) string {
	plain, n := Secrets(text)
	if n == 0 || json.Valid([]byte(plain)) || !json.Valid([]byte(text)) {
		return plain
	}
	// A credential was a number, or ran into an escape.
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // it is valid
	value, _ = Values(value)
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// Values cleans every string in a decoded JSON value, in place where it can, and counts
// the credentials.
func Values(v any) (any, int) {
	total := 0
	switch v := v.(type) {
	case string:
		return Clean(v)
	case []any:
		for i, item := range v {
			cleaned, n := Values(item)
			v[i] = cleaned
			total += n
		}
	case map[string]any:
		for name, item := range v {
			cleaned, n := Values(item)
			v[name] = cleaned
			total += n
		}
	}
	return v, total
}
