package wire

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/rpc"
)

var update = flag.Bool("update", false, "add new operations and optional fields to the golden file")

// describer lists a line for each operation and for each field of each struct in one.
type describer struct {
	t     *testing.T
	lines map[string]bool
	seen  map[reflect.Type]bool
}

func (d describer) describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[interface{ MarshalText() ([]byte, error) }]()):
		return t.String()
	case kind == reflect.Pointer:
		return "*" + d.describe(t.Elem())
	case kind == reflect.Slice:
		return "[]" + d.describe(t.Elem())
	case kind == reflect.Map:
		return "map[" + d.describe(t.Key()) + "]" + d.describe(t.Elem())
	case kind != reflect.Struct:
		return kind.String()
	}
	if !d.seen[t] {
		d.seen[t] = true
		d.describeFields(t)
	}
	return t.String()
}

func (d describer) describeFields(t reflect.Type) {
	for _, field := range reflect.VisibleFields(t) {
		tag := field.Tag.Get("json")
		if field.Anonymous || !field.IsExported() || tag == "-" {
			continue
		}
		if tag == "" {
			d.t.Errorf("%s.%s has no JSON tag", t, field.Name)
		}
		d.lines[fmt.Sprintf("%s %s %s", t, tag, d.describe(field.Type))] = true
	}
}

func TestTheWireIsThatOfItsProtocol(t *testing.T) {
	d := describer{t, map[string]bool{}, map[reflect.Type]bool{}}
	d.describe(reflect.TypeFor[Caller]())
	d.describe(reflect.TypeFor[rpc.Request]())
	for _, op := range Shapes {
		d.lines[fmt.Sprintf("op %s %s -> %s", op.Name, d.describe(op.Request), d.describe(op.Reply))] = true
	}
	now := strings.Join(slices.Sorted(maps.Keys(d.lines)), "\n") + "\n"

	path := fmt.Sprintf("testdata/protocol-%d.golden", rpc.Protocol)
	golden, err := os.ReadFile(path)
	if err != nil && !*update {
		t.Fatalf("%v; write it with -update", err)
	}
	for line := range strings.Lines(string(golden)) {
		if !d.lines[strings.TrimSpace(line)] {
			t.Fatalf("protocol %d has %q; changing or removing it needs a new rpc.Protocol", rpc.Protocol, line)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(now), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if now != string(golden) {
		t.Errorf("the wire has grown beyond %s; add to it with -update", path)
	}
}

func TestAnUnknownFieldIsRefused(t *testing.T) {
	var req EraseRequest
	err := Decode([]byte(`{"selection": {"filter": {"colour": "red"}}}`), &req)
	if !errors.Is(err, fault.ErrVersion) || !strings.Contains(err.Error(), "colour") || !strings.Contains(err.Error(), "restart") {
		t.Errorf("got %v", err)
	}
}
