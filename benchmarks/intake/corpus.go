package intake

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// workload writes a seeded folder of documents of about so many chunks.
type workload struct {
	name  string
	write func(dir string, chunks int, rng *rand.Rand) error
	// How many chunks make a small run, with a model and without one.
	embedded, stored int
}

var workloads = []workload{
	{"small notes", writeNotes, 120, 500},
	{"one long Markdown file", writeBook, 80, 2000},
	{"one CSV file", writeStatement, 300, 5000},
}

var vocabulary = strings.Fields(`the a of to and in for on with at from by after before we they she he meeting budget server release
	garden river train ticket invoice doctor kitchen window report plan week month morning evening team client design test price
	moved opened checked wrote bought called agreed found changed finished asked sent old new small large quiet early late green`)

func words(rng *rand.Rand, n int) string {
	picked := make([]string, n)
	for i := range picked {
		picked[i] = vocabulary[rng.IntN(len(vocabulary))]
	}
	return strings.Join(picked, " ")
}

func section(rng *rand.Rand, sentences int) string {
	text := "## " + words(rng, 3) + "\n\n"
	for range sentences {
		text += "Then " + words(rng, 8+rng.IntN(10)) + ". "
	}
	return text + "\n\n"
}

func writeNotes(dir string, chunks int, rng *rand.Rand) error {
	for i := range chunks {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("note-%d.md", i)), []byte(section(rng, 2+rng.IntN(6))), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func writeBook(dir string, chunks int, rng *rand.Rand) error {
	return writeFile(filepath.Join(dir, "book.md"), "", chunks/3, func(int) string { return section(rng, 36) })
}

func writeStatement(dir string, chunks int, rng *rand.Rand) error {
	return writeFile(filepath.Join(dir, "statement.csv"), "Date,Description,Amount\n", chunks, func(i int) string {
		day := time.Date(2015, 1, 1+i%3650, 0, 0, 0, 0, time.UTC)
		return fmt.Sprintf("%s,%s,%.2f\n", day.Format(time.DateOnly), words(rng, 4), -200*rng.Float64())
	})
}

func writeFile(path, head string, parts int, part func(int) string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f) // keeps its first error for Flush
	_, _ = w.WriteString(head)
	for i := range parts {
		_, _ = w.WriteString(part(i))
	}
	return errors.Join(w.Flush(), f.Close())
}
