package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/ingest/pdf"
	"github.com/memstone/memstone/internal/bom"
)

func init() { register(ingestCommand) }

type ingestFlags struct {
	ingest.Options
	stdin                  ingest.Document
	passwordFile           string
	watch, dryRun, verbose bool
}

func ingestCommand(a *app) *cobra.Command {
	var o ingestFlags
	cmd := &cobra.Command{
		Use:   "ingest PATH...",
		Short: "Read files and folders, and keep up with their changes",
		Long: "ingest reads text, Markdown, HTML, PDF, office documents, books, tables, bank statements, JSON, source code,\n" +
			"notebooks, mail and chats, also under gzip or zstd and in ZIP archives.\n" +
			"Run it again at any time: only what changed is embedded. The path - is stdin.",
		Example: `  memstone ingest ~/notes ~/statements
  memstone ingest --watch --prune ~/notes
  memstone ingest --dry-run --date-order dmy march.csv
  git log | memstone ingest - --id git-log`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return a.ingest(cmd.Context(), paths, o) },
	}
	f := cmd.Flags()
	f.StringVar((*string)(&o.Source), "source", "", "external (the default), agent or user")
	listFlag(cmd, &o.Tags, "tag", "a tag to add; repeat for more")
	metaFlag(cmd, &o.Meta)
	listFlag(cmd, &o.Include, "include", "only files that match this glob, such as '*.md'; repeat for more")
	listFlag(cmd, &o.Exclude, "exclude", "leave out files and folders that match this glob; repeat for more")
	f.BoolVar(&o.Hidden, "hidden", false, "also read names that start with a dot")
	f.BoolVar(&o.NoIgnore, "no-ignore", false, "also read what .gitignore leaves out")
	f.BoolVar(&o.FollowLinks, "follow-links", false, "follow symbolic links inside folders")
	f.BoolVar(&o.Prune, "prune", false, "erase the documents under these folders whose files are gone")
	f.BoolVar(&o.watch, "watch", false, "keep following the paths until interrupted")
	f.BoolVar(&o.dryRun, "dry-run", false, "print the chunks, and store nothing")
	f.BoolVarP(&o.verbose, "verbose", "v", false, "also list unchanged and skipped files")
	f.StringVar(&o.Format, "format", "", "text, markdown, code, html, csv, tsv, json, jsonl, pdf, docx, xlsx, xls, pptx, odf, epub, ipynb, ofx, eml, mbox, whatsapp or zip (default: detected)")
	f.StringVar(&o.Encoding, "encoding", "", "such as windows-1251 (default: detected)")
	f.StringVar((*string)(&o.DateOrder), "date-order", "", "dmy or mdy, for dates such as 03/04/2024")
	f.Var(parsed{"mark", func(s string) error {
		if o.Decimal = map[string]rune{"point": '.', ".": '.', "comma": ',', ",": ','}[s]; o.Decimal == 0 {
			return usagef("it must be point or comma")
		}
		return nil
	}}, "decimal", "point or comma, for numbers such as 1,234")
	f.BoolVar(&o.NoHeader, "no-header", false, "read the first row of CSV, TSV and XLSX tables as data")
	f.StringVar(&o.passwordFile, "password-file", "", "a file of passwords for locked PDFs, one a line")
	f.BoolVar(&o.OCR, "ocr", false, "read scanned pages and pictures with tesseract, which must be installed")
	f.StringVar(&o.OCRLanguages, "ocr-languages", "", "tesseract's languages, such as eng+deu (default: English and Russian)")
	f.IntVar(&o.ChunkTokens, "chunk-tokens", 0, "the most tokens in a chunk (default 256)")
	f.Var(size(&o.MaxFileSize), "max-size", "the largest file to read (default 256M)")
	f.Var(size(&o.MaxUnpacked), "max-unpacked", "the most that a file may unpack to (default: 200 times its size, from 32M to 512M)")
	f.Var(size(&o.MaxIndexed), "max-indexed", "the most that a file may add to the indexes, vectors aside (default 160M)")
	f.StringVar(&o.stdin.ID, "id", "", "the document that stdin replaces; its extension tells the format (default: made from the content)")
	f.StringVar(&o.stdin.URL, "url", "", "where stdin came from, for citations")
	completeWith(cmd, "source", "external", "agent", "user")
	completeWith(cmd, "date-order", "dmy", "mdy")
	completeWith(cmd, "decimal", "point", "comma")
	cmd.MarkFlagsMutuallyExclusive("watch", "dry-run")
	return cmd
}

func (o ingestFlags) check(paths []string) error {
	switch stdin := slices.Contains(paths, "-"); {
	case slices.Contains(paths, ""):
		return usagef("a path is empty")
	case stdin && o.watch:
		return usagef("stdin cannot be watched")
	case !stdin && o.stdin != ingest.Document{}:
		return usagef("--id and --url name stdin; give - as the path")
	}
	if err := o.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

func (a *app) ingest(ctx context.Context, paths []string, o ingestFlags) error {
	if err := o.check(paths); err != nil {
		return err
	}
	passwords, err := readPasswords(o.passwordFile)
	if err != nil {
		return err
	}
	reader := pdf.New(pdf.Options{Passwords: passwords})
	defer reader.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	log := &ingestLog{app: a, flags: o, named: paths, stop: stop, counts: map[ingest.Status]int{}, skipped: map[string]int{}}
	o.PDF, o.OnResult, o.OnProgress = reader, log.result, log.progress
	use := func(s *engine.Scope) error { return log.finish(a.ingestInto(ctx, s, paths, o)) }
	if o.dryRun {
		o.DryRun, o.OnProgress = log.chunk, nil
	}
	if exists := func(path string) bool { _, err := os.Stat(path); return err == nil || path == "-" }; o.dryRun || !o.watch && !slices.ContainsFunc(paths, exists) {
		return a.withModel(ctx, use)
	}
	defer collectSooner()()
	options := a.creating()
	if !o.watch {
		options.Storage.MemoryBudget = cmp.Or(options.Storage.MemoryBudget, ingestBudget)
	}
	return a.withScope(ctx, options, use)
}

// ingestBudget is the store's memory for one run, which reads little twice. The usual budget
// would only fill a larger cache.
const ingestBudget = 192 << 20

func (a *app) ingestInto(ctx context.Context, s *engine.Scope, paths []string, o ingestFlags) error {
	if o.watch {
		return ingest.Watch(ctx, s, paths, o.Options)
	}
	if slices.Contains(paths, "-") {
		paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "-" })
		o.stdin.ID = cmp.Or(o.stdin.ID, o.stdin.URL)
		_, _ = ingest.Reader(ctx, s, a.stdin, o.stdin, o.Options) // its failure is reported as any file's
	}
	_, err := ingest.Paths(ctx, s, paths, o.Options)
	return err
}

func readPasswords(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--password-file: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, 64<<10))
	return strings.FieldsFunc(bom.Strip(string(data)), func(r rune) bool { return r == '\r' || r == '\n' }), err
}
