package main

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

// ingested returns a desk whose store holds files of ingest's test data.
func ingested(t *testing.T, names ...string) *ingestDesk {
	files := map[string]string{}
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(testenv.Root(), "ingest", "testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(data)
	}
	d := newIngestDesk(t, files)
	d.run("ingest .", 0)
	return d
}

func TestSumsKeepCurrenciesApart(t *testing.T) {
	d := ingested(t, "mixed-currencies.csv")
	d.run("list --sum Amount --json", 0, "warning: the amounts are in different currencies",
		`"currencies":[{"currency":"AMD","count":1,"sum":-9000},{"currency":"GEL","count":1,"sum":-12},{"currency":"USD","count":1,"sum":-100}]`)
	want := "count 1, sum -9000.00 AMD\ncount 1, sum   -12.00 GEL\ncount 1, sum  -100.00 USD\n"
	if got := d.run("list --sum Amount", 0); got != want {
		t.Errorf("got\n%s", got)
	}
	d.run("list --sum amount --where category=food", 0, "count 1, sum -12.00 GEL")
	d.run("recall tbilisi --where category=food", 0, "Bakery")
	d.run("list --count --where catgory=food", 0, "count 0", `no memory has a column "catgory"; there are "Amount", "Category"`)
	d.run("list --sum Amont", 1, `their columns are "Amount", "Category"`)
	d.run("list --count --group-by month --group-by Category --json", 0, `{"group":"2025-03, Food","values":["2025-03","Food"],"count":1}`)
}

func TestSumsHonourAColumnOfDirections(t *testing.T) {
	d := ingested(t, "direction-column.csv")
	d.run("list --sum Amount --match grocer", 0, "count 2, sum 0\n", `by column "Transaction Type"`)
	d.run("list --sum Amount --to 2025-03-02", 0, "count 1, sum 40\n")

	d = newIngestDesk(t, map[string]string{"a.csv": "Shop,Amount,Card\nTea,5.00,Debit\nJam,7.50,Credit\n"})
	d.run("ingest .", 0)
	d.run("list --sum Amount", 0, "sum 12.50", "both were added")
}

func TestSumsOfTablesAsBanksExportThem(t *testing.T) {
	ingested(t, "tab-after-quote.csv").run("list --sum Amount", 0, "sum -1117.14 HKD")
	ingested(t, "continuation-row.csv").run("list --match Tbilisi --sum Withdrawals", 0, "sum 17.50")
	ingested(t, "drawn-by-column.pdf").run("list --match Tbilisi --sum Amount --group-by month", 0,
		"2025-03: count 2, sum 15.20\n2025-04: count 1, sum 23.50\n         count 3, sum 38.70\n")
	d := ingested(t, "cp1250.csv")
	d.run("ingest . --dry-run", 0, "name it with --encoding")
	d.run("ingest . --encoding windows-1250", 0)
	d.run("list --sum Částka", 0, "sum -365.00 CZK")
}

func TestEqualRowsOfTwoAccountsCanBothCount(t *testing.T) {
	d := ingested(t, "two-cards/visa.csv", "two-cards/mastercard.csv")
	d.run("list --sum Amount", 0, "sum -43", "--count-repeats")
	d.run("list --sum Amount --count-repeats", 0, "sum -44")
	d.run("ingest two-cards/visa.csv --meta account=visa", 0)
	d.run("list --sum Amount", 0, "sum -44")
}

func TestRowsThatTheFilesOfAnArchiveRepeatCountOnce(t *testing.T) {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for _, name := range []string{"march.csv", "spring.csv"} {
		w, _ := archive.Create(name)
		_, _ = w.Write([]byte("Date,Amount\n2025-03-17,5\n2025-03-17,5\n"))
	}
	archive.Close()
	d := newIngestDesk(t, map[string]string{"a.zip": packed.String()})
	d.run("ingest .", 0)
	d.run("list --sum Amount", 0, "count 2, sum 10")
	d.run("list --count", 0, "count 2\n")
}

func TestABatchTakesTimesAsOtherProgramsWriteThem(t *testing.T) {
	d := ingested(t, "batch-times.jsonl")
	d.run("remember --batch batch-times.jsonl", 0)
	d.run("list --kind fact --json", 0, `"at":"2025-03-17T10:00:00Z"`, `"at":"2025-03-17T06:00:00Z"`)
}
