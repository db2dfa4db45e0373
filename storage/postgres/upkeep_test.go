package postgres_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/pgtest"
)

func TestCheckFindsAndRepairs(t *testing.T) {
	ctx, url := t.Context(), database(t)
	e, ana := open(t, url, standIn())
	must(ana.RememberBatch(ctx, []engine.Entry{{Text: "I live in Tbilisi", Key: "home", Tags: []string{"t"}}, {Text: "My cat is Murka"}}))
	for sql, want := range map[string]string{
		"UPDATE memstone.postings SET upto = 1e5":                                                       "table postings",
		"UPDATE memstone.postings SET texts = 2":                                                        "table postings",
		"UPDATE memstone.postings SET list = list || 'x'":                                               "table postings",
		"UPDATE memstone.entries SET facets = NULL":                                                     "table entries",
		"UPDATE memstone.labels SET slot = slot + 7":                                                    "table labels",
		"UPDATE memstone.scopes SET texts = 9":                                                          "counts",
		"INSERT INTO memstone.vectors VALUES (1, 0, 7, 0, false, '[1]')":                                "1 vectors",
		"INSERT INTO memstone.vectors SELECT 1, 9 + slot, 0, 0, false, embedding FROM memstone.vectors": "2 vectors",
		"DROP INDEX memstone.vectors_graph_0_64":                                                        "is missing",
	} {
		pgtest.Exec(t, url, sql)
		for i, problems := range [][]engine.Problem{must(e.Check(ctx)), must(e.Repair(ctx))} {
			if len(problems) != 1 || !strings.Contains(problems[0].What, want) || problems[0].Repaired != (i == 1) {
				t.Errorf("%s: got %v", sql, problems)
			}
		}
		sound(t, e)
		finds(t, ana, "Tbilisi", "I live in Tbilisi")
	}

	pgtest.Exec(t, url, `UPDATE memstone.records SET body = 'x' || body WHERE slot = 1`)
	_, err := ana.List(ctx, engine.Listing{})
	fails(t, err, engine.ErrCorrupt, "check")
	if problems := must(e.Repair(ctx)); !slices.ContainsFunc(problems, func(p engine.Problem) bool {
		return strings.Contains(p.What, "cannot be read") && !p.Repaired
	}) {
		t.Errorf("got %v", problems)
	}
	if left := must(ana.List(ctx, engine.Listing{})); len(left) != 1 {
		t.Errorf("got %v", left)
	}
	fails(t, e.Backup(ctx, t.TempDir()), engine.ErrInvalid, "pg_dump", "export")
}

// This is what docs/postgresql.md promises of erasure.
func TestErasureVacuumsAndVacuumFullClearsTheFiles(t *testing.T) {
	const secret = "zqxjsecret"
	ctx, url := t.Context(), database(t)
	e, ana := open(t, url, standIn())
	folder := filepath.Join(pgtest.Shared(t).Data(), "base", pgtest.Value[string](t, url, "SELECT oid::text FROM pg_database WHERE datname = current_database()"))
	onDisk := func() bool {
		pgtest.Exec(t, url, "CHECKPOINT")
		return slices.ContainsFunc(must(os.ReadDir(folder)), func(f os.DirEntry) bool {
			data, _ := os.ReadFile(filepath.Join(folder, f.Name())) // files come and go
			return bytes.Contains(data, []byte(secret))
		})
	}
	named := must(e.Scope(secret))
	must(ana.Remember(ctx, engine.Entry{Text: "kept"}))
	entry := engine.Entry{Text: secret, Kind: engine.KindMessage, Key: secret, Speaker: secret, Session: secret, Tags: []string{secret}}
	id := must(ana.Remember(ctx, entry)).ID
	must(named.Remember(ctx, entry))
	if pgtest.Exec(t, url, "ANALYZE"); !onDisk() {
		t.Fatal("the test cannot see the text")
	}

	must(ana.Erase(ctx, engine.Erasure{IDs: []string{id}}))
	must(named.Erase(ctx, engine.Erasure{All: true}))
	vacuums := "SELECT vacuum_count FROM pg_stat_user_tables WHERE relname = 'records'"
	if n := pgtest.Value[int](t, url, vacuums); n != 2 {
		t.Errorf("%d vacuums after two erasures", n)
	}
	for _, table := range []string{"scopes", "records", "vectors", "entries", "labels", "postings"} {
		if n := pgtest.Value[int](t, url, "SELECT count(*) FROM memstone."+table); n != 1 {
			t.Errorf("%s has %d rows", table, n)
		}
	}
	if pgtest.Exec(t, url, "VACUUM FULL memstone.scopes, memstone.records, memstone.vectors, memstone.entries, memstone.labels, memstone.postings"); onDisk() {
		t.Error("the text is still in the database's files")
	}

	_, lazy := open(t, url+"&vacuum=off", standIn())
	must(lazy.Erase(ctx, engine.Erasure{All: true}))
	if n := pgtest.Value[int](t, url, vacuums); n != 2 {
		t.Errorf("%d vacuums, in spite of vacuum=off", n)
	}
}
