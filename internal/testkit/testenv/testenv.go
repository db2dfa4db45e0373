// Package testenv finds the real parts that tests run against, and stands in
// for a model where the test is not about one.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Need skips the test if err says that a model, server or browser is missing.
// In CI, where everything is installed, it fails the test instead.
func Need(t testing.TB, what string, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("%s is required in CI: %v", what, err)
	default:
		t.Skipf("needs %s: %v", what, err)
	}
}

// Program returns the path of a program that the test needs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, name, err)
	return path
}

// start is the folder of the package under test, read before any test can leave it.
var start, _ = os.Getwd()

// Root returns the top of the repository: the nearest folder, from the package
// under test upwards, that holds the engine.
func Root() string {
	dir := start
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "engine", "engine.go")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Data returns the path of an evaluation set, which is not part of the
// repository, and skips the test if it is absent. The sets are looked for in
// MEMSTONE_TEST_DATA, or else in shared/data beside the repository.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("MEMSTONE_TEST_DATA")
	if dir == "" {
		dir = filepath.Join(Root(), "..", "shared", "data")
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs the evaluation set %s: %v", name, err)
	}
	return path
}
