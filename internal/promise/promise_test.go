package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// change replaces some text of a release. It should break the line that holds want, or
// nothing if want is empty.
type change struct{ old, new, want string }

func checkChanges(t *testing.T, released string, read func(text string) surface, changes []change) {
	t.Helper()
	before := parseSurface(read(released).String())
	for _, c := range changes {
		if !strings.Contains(released, c.old) {
			t.Fatalf("the release has no %q", c.old)
		}
		found := strings.Join(breaks(before, read(strings.Replace(released, c.old, c.new, 1))), "\n")
		if !strings.Contains(found, c.want) || c.want == "" && found != "" {
			t.Errorf("%q became %q: want %q, found:\n%s", c.old, c.new, c.want, found)
		}
	}
}

func TestGoAPI(t *testing.T) {
	const released = `package api
import "m/internal/moved"
var _ moved.Kind
type Kind string
const Fact Kind = "fact"
type Pair struct{ Old string "json:\"old\"" }
func (Pair) Swap() {}
type Judge interface{ Judge(p Pair) Kind }
func Open(dir string) error { return nil }
`
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module m\ngo 1.26\n")
	write("internal/moved/moved.go", "package moved\ntype Kind string\n")
	checkChanges(t, released, func(source string) surface {
		write("api/api.go", source)
		s := surface{}
		if err := s.addModule(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		return s
	}, []change{
		{"func Open(dir", "type New interface{ M() }\nfunc Open(folder", ""},
		{"type Kind string", "type Kind = moved.Kind", ""},
		{"struct{ ", "struct{ New string; ", ""},
		{"func Open", "func open", "func m/api.Open(string)"},
		{"dir string", "dir string, more ...int", "func m/api.Open(string)"},
		{"struct{ ", "struct{ names []string; ", "Pair is comparable"},
		{`\"old\"`, `\"older\"`, `is "old" in JSON`},
		{"func (Pair)", "func (*Pair)", "(m/api.Pair) Swap()"},
		{`"fact"`, `"Fact"`, "const m/api.Fact"},
		{"interface{ ", "interface{ Name() string; ", "requires Name()"},
		{"interface{ ", "interface{ sealed(); ", "can be implemented"},
	})
}

func TestFlags(t *testing.T) {
	const released = "Flags:\n  -k, --limit int   the most\n      --explain     show parts\n"
	checkChanges(t, released, func(help string) surface {
		s := surface{}
		s.addHelp([]string{"recall"}, help)
		return s
	}, []change{
		{"Flags:\n", "Flags:\n      --new string  more\n", ""},
		{"--limit", "--most", "cli memstone recall --limit"},
		{"-k, ", "    ", "is also -k"},
		{"--explain ", "--explain string", "--explain stands alone"},
	})
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestRoutes(t *testing.T) {
	const released = `{"/v1/remember":{"post":{"operationId":"remember",
"requestBody":{"content":{"application/json":{"schema":{"type":"object","required":["text"],"properties":{"text":{"type":"string"},"key":{"type":"string"}}}}}},
"responses":{"200":{"content":{"application/json":{"schema":{"type":"object","required":["ids"],"properties":{"ids":{"type":"array"}}}}}}}}}}`
	checkChanges(t, released, func(text string) surface {
		s := surface{}
		s.addRoutes(decoded[routes](t, text))
		return s
	}, []change{
		{`"key":`, `"new":{"type":"object","required":["x"]},"key":`, ""},
		{`["text"]`, `[]`, ""},
		{`"post"`, `"put"`, "http POST /v1/remember"},
		{`"key":`, `"slot":`, "body.key"},
		{`["text"]`, `["text","key"]`, "body requires key"},
		{`["ids"]`, `[]`, "always has ids"},
		{`"array"`, `["null","array"]`, "200.ids is array"},
	})
}

func TestTools(t *testing.T) {
	const released = `[{"name":"recall","inputSchema":{"type":"object","properties":{"k":{"type":"integer","minimum":1,"maximum":200},"kind":{"type":"string"}}}}]`
	checkChanges(t, released, func(text string) surface {
		s := surface{}
		s.addTools(decoded[[]tool](t, text))
		return s
	}, []change{
		{`[{`, `[{"name":"new","inputSchema":{"type":"object","required":["x"]}},{`, ""},
		{`"minimum":1,"maximum":200`, `"minimum":0,"maximum":500`, ""},
		{`"recall"`, `"search"`, "tool recall"},
		{`200`, `100`, "k requires value <= 100"},
		{`"minimum":1`, `"minimum":2`, "k requires value >= 2"},
		{`"string"`, `"string","enum":["fact"]`, "kind requires a listed value"},
		{`"integer"`, `"string"`, "k may be integer"},
	})
}
