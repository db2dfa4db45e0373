package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(exportCommand) }

// exportMarkdown is set by markdown.go.
var exportMarkdown func(ctx context.Context, a *app, dir string) error

func exportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the scope and those below it, with their history, as JSON Lines",
		Example: `  memstone export --all-scopes > memory.jsonl
  memstone export memory.jsonl.zst --scope acme
  memstone export --format markdown --out ./memory`,
		Args: cobra.MaximumNArgs(1),
	}
	all := cmd.Flags().Bool("all-scopes", false, "export every scope")
	format := cmd.Flags().String("format", "jsonl", "jsonl, or markdown for a folder that a person can read and correct")
	out := cmd.Flags().StringP("out", "o", "", "the file, compressed if it ends in .zst, or the Markdown folder (default: stdout)")
	completeWith(cmd, "format", "jsonl", "markdown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, root := cmd.Context(), a.scope
		if len(args) == 1 {
			*out = args[0]
		}
		if *all {
			root = ""
		}
		switch {
		case *format == "markdown" && (*all || *out == ""):
			return usagef("a Markdown export is of one scope, into the folder given by --out")
		case *format == "markdown":
			return exportMarkdown(ctx, a, *out)
		case *format != "jsonl":
			return usagef("--format must be jsonl or markdown")
		}
		return a.withEngine(ctx, a.existing(), func(e *engine.Engine) error {
			write := func(w io.Writer) error { return e.Export(ctx, w, root) }
			if *out == "" || *out == "-" {
				return write(a.stdout)
			}
			if scopes, err := e.Scopes(ctx, root); err != nil {
				return err
			} else if info, err := os.Stat(*out); len(scopes) == 0 && err == nil && info.Size() > 0 {
				return fmt.Errorf("there is nothing to export, so %s was not overwritten; check --scope", *out)
			}
			return replaceFile(*out, write)
		})
	}
	return cmd
}

// replaceFile writes a private file whole or not at all, compressed if its name says so.
func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return usagef("%s is not a regular file; to write to a pipe or device, redirect stdout", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if strings.HasSuffix(path, ".zst") || strings.HasSuffix(path, ".zstd") {
		var packed *zstd.Encoder
		if packed, err = zstd.NewWriter(f); err == nil {
			err = errors.Join(write(packed), packed.Close())
		}
	} else {
		err = write(f)
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
