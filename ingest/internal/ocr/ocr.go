// Package ocr reads the words of a picture with Tesseract, if that is installed.
package ocr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/memstone/memstone/ingest/internal/layout"
)

const (
	program = "tesseract"
	timeout = 5 * time.Minute // for one picture
)

// ErrMissing says that there is no Tesseract to run.
var ErrMissing = errors.New("tesseract is not installed, or is not on the PATH")

// Installed reports whether Tesseract can be found.
func Installed() bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// turn lets one picture be read at a time, as each takes a core and hundreds of megabytes.
var turn sync.Mutex

// Read returns the words of each page of a PNG, JPEG, TIFF or PGM picture. Languages are
// Tesseract's, as in "eng+deu". If empty, they are English and Russian, as far as installed.
// The picture goes through a pipe, and is written nowhere.
func Read(ctx context.Context, picture []byte, languages string) ([][]layout.Word, error) {
	if !Installed() {
		return nil, ErrMissing
	}
	turn.Lock()
	defer turn.Unlock()
	if languages == "" {
		installed, err := run(ctx, nil, "--list-langs")
		if err != nil {
			return nil, err
		}
		if languages = "eng"; slices.Contains(strings.Fields(installed), "rus") {
			languages = "eng+rus"
		}
	}
	// Mode 6 takes the page as one block. The others drop the short cells of tables, and
	// package layout finds the columns anyway.
	table, err := run(ctx, picture, "stdin", "stdout", "-l", languages, "--psm", "6", "-c", "tessedit_create_tsv=1")
	if err != nil {
		return nil, err
	}
	return parse(table), nil
}

func run(ctx context.Context, input []byte, args ...string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(limited, program, args...)
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1") // its threads cost more than they save
	cmd.WaitDelay = time.Second
	switch err := cmd.Run(); {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", fmt.Errorf("tesseract took longer than the limit of %v", timeout)
	default:
		return "", fmt.Errorf("tesseract failed (%w): %.200s", err, strings.Join(strings.Fields(stderr.String()), " "))
	}
}

// The fields of Tesseract's table that are read, and its levels.
const (
	levelField, leftField, topField, widthField, heightField, textField = 0, 6, 7, 8, 9, 11

	pageLevel, lineLevel, wordLevel = "1", "4", "5"
)

// parse reads Tesseract's table, which has a row for each page, line and word, in order.
func parse(table string) [][]layout.Word {
	var pages [][]layout.Word
	var line []layout.Word
	endLine := func() {
		if len(line) > 0 && len(pages) > 0 {
			pages[len(pages)-1] = append(pages[len(pages)-1], level(line)...)
		}
		line = nil
	}
	for row := range strings.Lines(table) {
		fields := strings.Split(strings.TrimRight(row, "\r\n"), "\t")
		if len(fields) <= textField {
			continue
		}
		number := func(i int) float64 {
			n, _ := strconv.Atoi(fields[i])
			return float64(n)
		}
		switch text := strings.Trim(fields[textField], " |"); fields[levelField] { // a table's rules come out as bars
		case pageLevel:
			endLine()
			pages = append(pages, nil)
		case lineLevel:
			endLine()
		case wordLevel:
			if text != "" {
				line = append(line, layout.Word{
					Text: text, Left: number(leftField), Right: number(leftField) + number(widthField),
					Baseline: number(topField) + number(heightField), Size: number(heightField),
				})
			}
		}
	}
	endLine()
	return pages
}

// level gives the words of a line one baseline and one size. Their boxes fit their letters
// tightly, and a scan is seldom straight.
func level(line []layout.Word) []layout.Word {
	var heights []float64
	for _, w := range line {
		heights = append(heights, w.Size)
	}
	slices.Sort(heights)
	const capitalHeight = 0.72 // of the size of type
	size := heights[len(heights)/2] / capitalHeight
	baseline := line[0].Baseline
	for i := range line {
		line[i].Baseline = baseline
		line[i].Size = size
	}
	return line
}
