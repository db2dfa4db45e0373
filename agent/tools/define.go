package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/redact"
)

const maxArguments = 16 << 20

// definition is a tool and the code behind it.
type definition struct {
	Tool
	call func(context.Context, *Set, json.RawMessage) (Result, error)
}

// session is what one call works with.
type session struct {
	scope    *engine.Scope
	personal Opener
}

// define makes a tool whose schema is that of the struct A: a field is required unless
// it is omitempty, and its jsonschema tag describes it.
func define[A any](t Tool, run func(context.Context, session, A) (Result, error), adjust ...func(*jsonschema.Schema)) *definition {
	schema, broken := schemaOf[A](adjust...)
	var resolved *jsonschema.Resolved
	if broken == nil {
		resolved, broken = schema.Resolve(nil)
	}
	t.InputSchema, _ = json.Marshal(schema) // a schema that resolves also encodes
	return &definition{t, func(ctx context.Context, s *Set, arguments json.RawMessage) (Result, error) {
		if broken != nil {
			return Result{}, broken
		}
		var args A
		// A tool that removes must be able to name a credential that is stored already.
		redacted, err := decode(resolved, arguments, &args, !t.Destructive)
		if err != nil {
			return Result{}, fmt.Errorf("invalid arguments: %s\n%s takes %s", clip(err.Error(), 400), t.Name, usage(schema))
		}
		scope, err := s.open(ctx)
		if err != nil {
			return Result{}, err
		}
		if zoned, ok := any(args).(interface{ zone() string }); ok {
			scope, err = scope.InZone(zoned.zone())
			if err != nil {
				return Result{}, err
			}
		}
		result, err := run(ctx, session{scope, s.options.Personal}, args)
		if redacted > 0 && !t.ReadOnly {
			result.Text += "\n" + redact.Notice(redacted) + ", since credentials are never stored."
		}
		return result, err
	}}
}

// says adapts a tool whose whole result is text.
func says[A any](run func(session, context.Context, A) (string, error)) func(context.Context, session, A) (Result, error) {
	return func(ctx context.Context, s session, args A) (Result, error) {
		text, err := run(s, ctx, args)
		return Result{Text: text}, err
	}
}

func schemaOf[T any](adjust ...func(*jsonschema.Schema)) (*jsonschema.Schema, error) {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	// Several model APIs refuse a list of types, or an object without properties.
	walk(schema, func(s *jsonschema.Schema) {
		if len(s.Types) > 0 {
			s.Type = s.Types[len(s.Types)-1]
			s.Types = nil
		}
		if s.Type == "object" && s.Properties == nil {
			s.Properties = map[string]*jsonschema.Schema{}
		}
	})
	for _, f := range adjust {
		f(schema)
	}
	return schema, nil
}

func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(s.Items, visit)
	for _, p := range s.Properties {
		walk(p, visit)
	}
}

func between(property string, least, most float64) func(*jsonschema.Schema) {
	return func(s *jsonschema.Schema) {
		s.Properties[property].Minimum = &least
		s.Properties[property].Maximum = &most
	}
}

// decode checks a call's arguments. If they are to be clean it redacts them, and counts the credentials.
func decode[A any](schema *jsonschema.Resolved, arguments json.RawMessage, args *A, clean bool) (redacted int, err error) {
	if len(arguments) > maxArguments {
		return 0, fmt.Errorf("they are %d bytes long and the limit is %d", len(arguments), maxArguments)
	}
	var fields map[string]any
	if len(bytes.TrimSpace(arguments)) > 0 {
		if err := json.Unmarshal(arguments, &fields); err != nil {
			return 0, errors.New("they are not one JSON object")
		}
	}
	// Models often send null for an argument that they mean to leave out.
	given := map[string]any{}
	maps.Copy(given, fields)
	maps.DeleteFunc(given, func(_ string, v any) bool { return v == nil })
	if err := schema.Validate(given); err != nil {
		return 0, errors.New(plainly.Replace(err.Error()))
	}
	if clean {
		_, redacted = redact.Values(given)
	}
	plain, err := json.Marshal(given) // which also turns 5.0 into 5
	if err != nil {
		return 0, err
	}
	return redacted, json.Unmarshal(plain, args)
}

// plainly drops the validator's paths, and the fractions that it makes of whole numbers.
var plainly = strings.NewReplacer("validating root: ", "", "validating /properties/", "", "/properties/", ".", "/1 is ", " is ", ".000000", "")

// usage writes a schema in a line, as {text: string, tags?: [string]}.
func usage(s *jsonschema.Schema) string {
	switch s.Type {
	case "array":
		return "[" + usage(s.Items) + "]"
	case "object":
		var fields []string
		for _, name := range s.PropertyOrder {
			separator := "?: "
			if slices.Contains(s.Required, name) {
				separator = ": "
			}
			fields = append(fields, name+separator+usage(s.Properties[name]))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return s.Type
}
