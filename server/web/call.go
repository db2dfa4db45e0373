package web

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lines"
)

// call is an admitted request.
type call struct {
	*server
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	token  engine.Token
	limits limits
	body   []byte // nil until it has been read whole

	params url.Values
	scope  *engine.Scope
}

// parameter describes a query parameter.
type parameter struct{ name, kind, about string }

// Scopes are named only by these parameters, so that open is the one place to check them.
var scopeParameters = []parameter{
	{"scope", "string", "The scope; by default the token's own."},
	{"with", "array", "Other scopes to read."},
	{"parents", "boolean", "Also read the scopes above, as far as the token reaches."},
	{"children", "boolean", "Also read the scopes below."},
	{"time_zone", "string", "An IANA zone for plain dates, words such as yesterday and dates shown; by default the store's."},
}

// open reads the parameters and makes the call's handle.
func (c *call) open(extra []parameter, options ...engine.ScopeOption) (err error) {
	if c.params, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		return fault.Invalid("the query string is malformed")
	}
	for name, values := range c.params {
		if err := checkParameter(slices.Concat(scopeParameters, extra), name, values); err != nil {
			return err
		}
	}
	path := cmp.Or(c.token.Scope, c.Scope)
	if c.params.Has("scope") {
		path = c.params.Get("scope")
	}
	paths := append([]string{path}, c.params["with"]...)
	for i := range paths {
		named, err := c.engine.Scope(paths[i])
		if err != nil {
			return err
		}
		if paths[i] = named.Path(); !c.token.Reaches(paths[i]) {
			return fault.New(engine.ErrDenied, "this token does not reach that scope")
		}
	}
	for i, r := range paths[0] {
		if r == '/' && c.flag("parents") && c.token.Reaches(paths[0][:i]) {
			paths = append(paths, paths[0][:i])
		}
	}
	if options = append(options, engine.With(paths[1:]...)); c.flag("children") {
		options = append(options, engine.WithChildren())
	}
	options = append(options, engine.InZone(c.params.Get("time_zone")))
	if !c.token.Write {
		options = append(options, engine.ReadOnly())
	}
	c.scope, err = c.engine.Scope(paths[0], options...)
	return err
}

// checkParameter refuses what it does not know, since a misspelt scope must not fall back
// to the default.
func checkParameter(known []parameter, name string, values []string) (err error) {
	i := slices.IndexFunc(known, func(p parameter) bool { return p.name == name })
	switch {
	case i < 0:
		return fault.Invalid("unknown parameter %.40q", name)
	case len(values) > 1 && known[i].kind != "array":
		return fault.Invalid("the parameter %s is given twice", name)
	case known[i].kind == "boolean":
		_, err = strconv.ParseBool(values[0])
	case known[i].kind == "integer":
		_, err = strconv.ParseUint(values[0], 10, 31)
	}
	if err != nil {
		return fault.Invalid("the parameter %s must be of type %s", name, known[i].kind)
	}
	return nil
}

func (c *call) flag(name string) bool { on, _ := strconv.ParseBool(c.params.Get(name)); return on }

func (c *call) number(name string, unset int) int {
	if n, err := strconv.Atoi(c.params.Get(name)); err == nil {
		return n
	}
	return unset
}

func (c *call) id() string { return c.r.PathValue("id") }

// route is one operation of the API. The handlers, the OpenAPI description and the test of
// isolation are all made from the list of them.
type route struct {
	method, path, name, about string
	access                    access
	parameters                []parameter
	in, out                   reflect.Type // nil for no body, and for JSON Lines
	serve                     func(*call) error
}

// none is the body of a route that takes none.
type none struct{}

func jsonRoute[In, Out any](method, path, name, about string, needs access, handle func(*call, In) (Out, error), parameters ...parameter) route {
	r := route{method, path, name, about, needs, parameters, reflect.TypeFor[In](), reflect.TypeFor[Out](), nil}
	if r.in == reflect.TypeFor[none]() {
		r.in = nil
	}
	r.serve = func(c *call) error {
		var in In
		if err := c.open(parameters); err != nil {
			return err
		}
		if err := decodeBody(c.body, &in); err != nil {
			return err
		}
		if err := c.takeZone(in); err != nil {
			return err
		}
		out, err := handle(c, in)
		if err != nil {
			return err
		}
		if needs == reads {
			return c.answerRead(out)
		}
		writeJSON(c.w, http.StatusOK, out)
		return nil
	}
	return r
}

// takeZone moves the call's handle to the time zone that its body names, if any.
func (c *call) takeZone(body any) (err error) {
	zoned, ok := body.(interface {
		InZone(*engine.Scope) (*engine.Scope, error)
	})
	if ok {
		c.scope, err = zoned.InZone(c.scope)
	}
	return err
}

func decodeBody[T any](data []byte, v *T) error {
	data = bytes.TrimSpace(data)
	if len(data) == 0 {
		return nil
	}
	if !utf8.Valid(data) {
		return fault.Invalid("the body is not valid UTF-8")
	}
	if err := lines.DecodeObject(data, v); err != nil {
		advice := "see /openapi.json"
		if strings.Contains(err.Error(), `"scope"`) {
			advice = "a scope goes in the URL, as ?scope="
		}
		return fault.Invalid("the body is not what this route takes: %v; %s", err, advice)
	}
	return nil
}
