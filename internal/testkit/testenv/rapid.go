package testenv

import (
	"flag"
	"strconv"
	"testing"
)

// Rapid makes a property test repeatable and quick, unless the command line sets
// -rapid.seed or -rapid.checks itself.
func Rapid(t testing.TB, checks int) {
	t.Helper()
	if testing.Short() {
		checks = max(checks/4, 1)
	}
	values := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks)}
	flag.Visit(func(f *flag.Flag) { delete(values, f.Name) })
	for name, value := range values {
		if err := flag.Lookup(name).Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
}
