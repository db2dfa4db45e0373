// Command promise fails if a program written against the release would no longer work. It
// compares the Go API, the command line, the HTTP routes and the tools with release.txt.
//
//	go run ./internal/promise                                  # from the top of the repository
//	go run ./internal/promise -record > internal/promise/release.txt   # when a release is made
//
// It sees names and shapes. Whether they still behave the same is for the tests to show.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed release.txt
var release string

func main() {
	record := flag.Bool("record", false, "print the surface instead of comparing it")
	root := flag.String("root", ".", "the top of the repository")
	program := flag.String("program", "", "a memstone built from it (default: build one)")
	flag.Parse()
	if err := run(*root, *program, *record); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(root, program string, record bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	defer cancel()
	now, err := readSurface(ctx, root, program)
	if err != nil {
		return err
	}
	if record {
		fmt.Print(now)
		return nil
	}
	released := parseSurface(release)
	if found := breaks(released, now); len(found) > 0 {
		return fmt.Errorf("these changes break programs written against the release:\n%s", strings.Join(found, "\n"))
	}
	fmt.Printf("all %d lines of the release's record hold\n", len(released))
	return nil
}

func readSurface(ctx context.Context, root, program string) (surface, error) {
	scratch, err := os.MkdirTemp("", "promise")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if program == "" {
		program = filepath.Join(scratch, "memstone")
		if _, err := output(ctx, root, "go", "build", "-o", program, "./cmd/memstone"); err != nil {
			return nil, err
		}
	}
	adapters, err := filepath.Glob(filepath.Join(root, "adapters", "*", "go.mod"))
	if err != nil {
		return nil, err
	}
	s := surface{}
	if err := s.addModule(ctx, root); err != nil {
		return nil, err
	}
	for _, file := range adapters {
		if err := s.addModule(ctx, filepath.Dir(file)); err != nil {
			return nil, err
		}
	}
	if err := s.addCommand(ctx, program, nil); err != nil {
		return nil, err
	}
	routes, err := fetchRoutes(ctx, program, scratch)
	if err != nil {
		return nil, err
	}
	s.addRoutes(routes)
	tools, err := fetchTools(ctx, program, scratch)
	if err != nil {
		return nil, err
	}
	s.addTools(tools)
	return s, nil
}

// output runs a program in dir and returns its stdout. An error holds its stderr.
func output(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}
