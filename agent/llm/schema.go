package llm

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// resolve returns the schema that a reply is checked against, and the one to send.
func resolve(text string) (check *jsonschema.Resolved, portable string, err error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return nil, "", err
	}
	unbound(&schema)
	check, err = schema.Resolve(nil)
	return check, withoutBounds(shown(text)), err
}

// unbound lifts the limits on the lengths of arrays. They ask a small model not to repeat
// itself without end, and are no reason to refuse a whole reply.
func unbound(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	s.MaxItems = nil
	unbound(s.Items)
	for _, property := range s.Properties {
		unbound(property)
	}
}

// shown returns a valid schema on one line.
func shown(schema string) string {
	var line bytes.Buffer
	_ = json.Compact(&line, []byte(schema)) // it has been parsed
	return line.String()
}

// bound matches a keyword that Anthropic's and Gemini's APIs refuse, with a comma beside
// it. A property of such a name has a schema for its value, and not a number.
var bound = regexp.MustCompile(`(,?)"(?:m(?:in|ax)(?:Items|Length|imum)|exclusiveM(?:in|ax)imum|multipleOf)":[-+.\deE]+(,?)`)

// withoutBounds works on the text, because a model fills in the properties in their order,
// which decoding would lose.
func withoutBounds(compact string) string {
	for {
		at := bound.FindStringIndex(compact)
		if at == nil {
			return compact
		}
		match, between := compact[at[0]:at[1]], ""
		if strings.HasPrefix(match, ",") && strings.HasSuffix(match, ",") {
			between = ","
		}
		compact = compact[:at[0]] + between + compact[at[1]:]
	}
}
