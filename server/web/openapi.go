package web

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/memstone/memstone/engine"
)

// The parts of OpenAPI 3.1 that the description uses.
type (
	description struct {
		OpenAPI    string                                  `json:"openapi"`
		Info       map[string]string                       `json:"info"`
		Security   []map[string][]string                   `json:"security"`
		Components map[string]map[string]map[string]string `json:"components"`
		Paths      map[string]map[string]operation         `json:"paths"`
	}
	operation struct {
		ID         string               `json:"operationId"`
		Summary    string               `json:"summary"`
		Parameters []describedParameter `json:"parameters"`
		Body       *payload             `json:"requestBody,omitempty"`
		Responses  map[string]*payload  `json:"responses"`
	}
	describedParameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		About    string             `json:"description"`
		Required bool               `json:"required,omitempty"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		About   string                                   `json:"description"`
		Content map[string]map[string]*jsonschema.Schema `json:"content"`
	}
)

var describe = sync.OnceValues(func() (d description, err error) {
	d = description{
		OpenAPI:    "3.1.0",
		Info:       map[string]string{"title": "memstone", "version": "1", "description": "Long-term memory for AI agents. Later releases may add fields to any reply."},
		Security:   []map[string][]string{{"token": {}}},
		Components: map[string]map[string]map[string]string{"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
		Paths:      map[string]map[string]operation{},
	}
	for _, r := range routes {
		if d.Paths[r.path] == nil {
			d.Paths[r.path] = map[string]operation{}
		}
		op, err := r.operation()
		if err != nil {
			return description{}, err
		}
		d.Paths[r.path][strings.ToLower(r.method)] = op
	}
	return d, nil
})

func (r route) operation() (op operation, err error) {
	text := &jsonschema.Schema{Type: "string"}
	op = operation{ID: r.name, Summary: r.about}
	if strings.Contains(r.path, "{id}") {
		op.Parameters = append(op.Parameters, describedParameter{"id", "path", "The memory's id.", true, text})
	}
	for _, p := range slices.Concat(scopeParameters, r.parameters) {
		schema := &jsonschema.Schema{Type: p.kind}
		if p.kind == "array" {
			schema.Items = text
		}
		op.Parameters = append(op.Parameters, describedParameter{p.name, "query", p.about, false, schema})
	}
	if r.in != nil {
		op.Body, err = payloadOf("The request.", r.in)
		if err != nil {
			return operation{}, err
		}
	}
	answer, err := payloadOf("The answer.", r.out)
	if err != nil {
		return operation{}, err
	}
	problem, err := payloadOf("What went wrong.", reflect.TypeFor[failure]())
	if err != nil {
		return operation{}, err
	}
	op.Responses = map[string]*payload{"200": answer, "default": problem}
	for _, response := range op.Responses {
		leaveOpen(response.Content["application/json"]["schema"])
	}
	return op, nil
}

// payloadOf describes a body of type t, or of JSON Lines if t is nil.
func payloadOf(about string, t reflect.Type) (*payload, error) {
	if t == nil {
		return &payload{about, map[string]map[string]*jsonschema.Schema{"application/jsonl": {"schema": {Type: "string"}}}}, nil
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[engine.Value](): {Types: []string{"string", "number", "boolean"}},
		reflect.TypeFor[time.Time]():    {Type: "string", Format: "date-time"},
		reflect.TypeFor[[]byte]():       {Type: "string", ContentEncoding: "base64"},
	}})
	if err != nil {
		return nil, err
	}
	return &payload{about, map[string]map[string]*jsonschema.Schema{"application/json": {"schema": schema}}}, nil
}

// leaveOpen lets a reply gain fields without breaking a client that validates it.
func leaveOpen(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	for _, field := range s.Properties {
		s.AdditionalProperties = nil
		leaveOpen(field)
	}
	leaveOpen(s.Items)
}

func serveDescription(w http.ResponseWriter, _ *http.Request) {
	if d, err := describe(); err != nil {
		writeError(w, err)
	} else {
		writeJSON(w, http.StatusOK, d)
	}
}
