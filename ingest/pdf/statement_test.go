package pdf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func rowsOf(entries []engine.Entry) []engine.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e engine.Entry) bool { return e.Place.Row == 0 })
}

// MEMSTONE_TEST_STATEMENTS names a folder that make.py has filled from another seed.
func TestEveryTransactionOfAStatementIsARow(t *testing.T) {
	dir := cmp.Or(os.Getenv("MEMSTONE_TEST_STATEMENTS"), filepath.Join("testdata", "statements"))
	var truth map[string][]struct {
		Date   string
		Amount float64
		Text   []string
	}
	if err := json.Unmarshal(readFile(t, filepath.Join(dir, "truth.json")), &truth); err != nil {
		t.Fatal(err)
	}
	found, total := 0, 0
	for name, transactions := range truth {
		entries, result := chunks(t, reader(t), name, readFile(t, filepath.Join(dir, name)))
		rows := rowsOf(entries)
		for _, want := range transactions {
			total++
			i := slices.IndexFunc(rows, func(e engine.Entry) bool {
				amount, _ := e.Meta["Amount"].Number()
				return amount == want.Amount && e.At.Format(time.DateOnly) == want.Date
			})
			if i < 0 {
				t.Errorf("%s has no row for %v", name, want)
				continue
			}
			if !strings.Contains(rows[i].Text, strings.Join(want.Text, " ")) {
				t.Errorf("%s: the row %q lacks %q", name, rows[i].Text, want.Text)
			}
			found++
			rows = slices.Delete(rows, i, i+1)
		}
		for _, row := range rows {
			t.Errorf("%s has the extra row %q", name, row.Text)
		}
		if result.Err != nil || result.Warnings != nil {
			t.Errorf("%s: %v %q", name, result.Err, result.Warnings)
		}
	}
	t.Logf("%d of %d transactions in %d statements", found, total, len(truth))
}

func failing(t *testing.T, name string) ([]engine.Entry, ingest.Result) {
	return chunks(t, reader(t), name, readFile(t, filepath.Join("..", "testdata", name)))
}

func TestTheOrderOfDrawingMakesNoDifference(t *testing.T) {
	for _, name := range []string{"drawn-by-column.pdf", "drawn-by-row.pdf"} {
		entries, _ := failing(t, name)
		var got strings.Builder
		for _, e := range rowsOf(entries) {
			fmt.Fprintln(&got, e.At.Format(time.DateOnly), e.Meta["Amount"], e.Meta["Description"])
		}
		want := "2025-03-02 4.2 HILLSIDE BAKERY TBILISI\n2025-03-05 11 RIVER TAXI TBILISI\n" +
			"2025-03-14 180 SEAFRONT HOTEL BATUMI\n2025-04-02 23.5 OLD TOWN PHARMACY TBILISI\n"
		if got.String() != want {
			t.Errorf("%s gives\n%s", name, got.String())
		}
	}
}

func TestALabelStaysBesideItsValue(t *testing.T) {
	entries, result := failing(t, "labels-first.pdf")
	if want := "Previous balance $900.00\nPayments $850.00\nNew balance $412.30\nMinimum due $25.00"; len(entries) != 1 || entries[0].Text != want {
		t.Errorf("got %+v: %v", entries, result.Err)
	}
}

func TestOCRReadsAScannedStatement(t *testing.T) {
	testenv.Program(t, "tesseract")
	scan := scanOf(t, readFile(t, filepath.Join("..", "testdata", "drawn-by-row.pdf")))
	if _, result := chunks(t, reader(t), "scan.pdf", scan); !strings.Contains(fmt.Sprint(result.Err), "Options.OCR reads scans") {
		t.Errorf("without OCR: %v", result.Err)
	}
	entries, result := chunksWith(t, ingest.Options{PDF: reader(t), OCR: true, OCRLanguages: "eng"}, "scan.pdf", scan)
	if rows := rowsOf(entries); len(rows) != 4 || rows[2].Text != "Date: 2025-03-14; Description: SEAFRONT HOTEL BATUMI; Amount: 180.00" {
		t.Errorf("got %+v: %v", entries, result.Err)
	}
	t.Setenv("PATH", "")
	if _, result := chunksWith(t, ingest.Options{PDF: reader(t), OCR: true}, "scan.pdf", scan); !strings.Contains(fmt.Sprint(result.Err), "tesseract is not installed") {
		t.Errorf("without tesseract: %v", result.Err)
	}
}
