package main

import (
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// operation is the part of an OpenAPI operation that clients depend on.
type operation struct {
	OperationID string
	Parameters  []struct {
		Name, In string
		Required bool
		Schema   *jsonschema.Schema
	}
	RequestBody payload
	Responses   map[string]payload
}

type payload struct {
	Content map[string]struct{ Schema *jsonschema.Schema }
}

// routes holds the operations by path and method.
type routes map[string]map[string]operation

func (s surface) addRoutes(all routes) {
	for path, methods := range all {
		for method, op := range methods {
			route := s.offer("http %s %s", strings.ToUpper(method), path)
			s.offer("%s is named %s", route, op.OperationID)
			for _, p := range op.Parameters {
				s.addInput(fmt.Sprintf("%s %s.%s", route, p.In, p.Name), p.Schema)
				if p.Required {
					s.demand(route, "%s.%s", p.In, p.Name)
				}
			}
			for _, content := range op.RequestBody.Content {
				s.addInput(route+" body", content.Schema)
				if len(content.Schema.Required) > 0 {
					s.demand(route, "a body")
				}
			}
			for status, response := range op.Responses {
				for _, content := range response.Content {
					s.addOutput(route+" "+status, content.Schema)
				}
			}
		}
	}
}

type tool struct {
	Name                      string
	InputSchema, OutputSchema *jsonschema.Schema
}

func (s surface) addTools(tools []tool) {
	for _, t := range tools {
		name := s.offer("tool %s", t.Name)
		s.addInput(name+" input", t.InputSchema)
		if t.OutputSchema != nil {
			s.addOutput(name+" output", t.OutputSchema)
		}
	}
}

func typesOf(schema *jsonschema.Schema) []string {
	if schema.Type != "" {
		return []string{schema.Type}
	}
	return schema.Types
}

// addInput records what a caller may send. Each type is an offer, since taking more is no break.
func (s surface) addInput(name string, schema *jsonschema.Schema) {
	s.offer("%s", name)
	for _, kind := range typesOf(schema) {
		s.offer("%s may be %s", name, kind)
	}
	for _, value := range schema.Enum {
		s.demand(name, "a listed value")
		s.offer("%s may be %q", name, fmt.Sprint(value))
	}
	for _, field := range schema.Required {
		s.demand(name, "%s", field)
	}
	demandBound(s, name, "value >=", schema.Minimum)
	demandBound(s, name, "value <=", schema.Maximum)
	demandBound(s, name, "items >=", schema.MinItems)
	demandBound(s, name, "items <=", schema.MaxItems)
	demandBound(s, name, "length >=", schema.MinLength)
	demandBound(s, name, "length <=", schema.MaxLength)
	for part, inner := range parts(schema) {
		s.addInput(name+part, inner)
	}
}

func demandBound[T int | float64](s surface, name, kind string, bound *T) {
	if bound != nil {
		s.demand(name, "%s %v", kind, *bound)
	}
}

// addOutput records what a caller may read. Its types are one offer, since sending another is a break.
func (s surface) addOutput(name string, schema *jsonschema.Schema) {
	s.offer("%s is %s", name, strings.Join(typesOf(schema), " or "))
	for _, field := range schema.Required {
		s.offer("%s always has %s", name, field)
	}
	for part, inner := range parts(schema) {
		s.addOutput(name+part, inner)
	}
}

// parts returns the schemas directly inside one, by what they add to its name.
func parts(schema *jsonschema.Schema) map[string]*jsonschema.Schema {
	found := map[string]*jsonschema.Schema{}
	for name, property := range schema.Properties {
		found["."+name] = property
	}
	if schema.Items != nil {
		found["[]"] = schema.Items
	}
	if values := schema.AdditionalProperties; values != nil && len(typesOf(values)) > 0 {
		found[".*"] = values
	}
	return found
}
