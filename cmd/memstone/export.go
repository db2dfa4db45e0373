package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/packed"
)

func init() { register(exportCommand) }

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
			return a.exportMarkdown(ctx, *out)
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

// replaceFile refuses a pipe or a device, which would be replaced instead of written to.
func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return usagef("%s is not a regular file; to write to a pipe or device, redirect stdout", path)
	}
	return packed.WriteFile(path, write)
}
