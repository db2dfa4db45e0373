package postgres_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/pgtest"
	"github.com/memstone/memstone/storage/postgres"
)

func TestMalformedURLsHideThePassword(t *testing.T) {
	for _, url := range []string{
		"", "host=localhost password=hunter2", "mysql://u:hunter2@localhost/db",
		"postgres://u:hunter2@localhost:port/db", "postgres://u:hunter2%zz@localhost/db", "postgres://u:hunter2/db",
		"postgres://u:12/hunter2@localhost/db", "postgres://u:a@hunter2@localhost/db", "postgres://u:1?hunter2@localhost/db",
		"postgres://u:1#hunter2@localhost/db", "postgres://localhost/db?password=hunter2&sslmode=hunter2",
		"postgres://u:hunter2@localhost/db?schema=a;hunter2", "postgres://u:hunter2@localhost/db?vacuum=hunter2",
	} {
		_, err := postgres.New(url, postgres.Options{})
		if fails(t, err, engine.ErrInvalid); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
	s := must(postgres.New("postgresql://u:hunter2%40%2F@localhost/db", postgres.Options{}))
	if printed := fmt.Sprintf("%v %+v %#v", s, s, s); strings.Contains(printed, "hunter2") {
		t.Error(printed)
	}
}

func TestFailuresToOpenAreNamed(t *testing.T) {
	url := database(t)
	refused := func(url string, words ...string) {
		t.Helper()
		_, err := tryOpen(t, url, postgres.Options{}, standIn())
		fails(t, err, engine.ErrDisk, words...)
	}
	refused(strings.Replace(url, pgtest.Password, pgtest.Password+"x", 1), "wrong password")
	refused(strings.Replace(url, "?", "_absent?", 1), "does not exist", "createdb")
	host := fmt.Sprintf("127.0.0.1:%d", must(pgtest.FreePort()))
	refused("postgres://u:"+pgtest.Password+"@"+host+"/db", "cannot reach", host)
	refused(pgtest.Shared(t).Database(t, "ENCODING 'LATIN1'"), "LATIN1", "UTF8")

	if pgtest.Value[int](t, url, "SELECT current_setting('server_version_num')::int") >= 180000 {
		refused(url+"&extension_control_path="+pgtest.Shared(t).Data(), "pgvector is not installed")
	}
}

func TestAnOrdinaryUserNeedsOnlyASchemaAndTheExtension(t *testing.T) {
	admin := database(t)
	role := pgtest.Value[string](t, admin, "SELECT current_database()::text")
	pgtest.Exec(t, admin, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; CREATE SCHEMA team AUTHORIZATION %[1]s", role, pgtest.Password))
	url := admin + "&schema=team&user=" + role
	_, err := tryOpen(t, url, postgres.Options{}, standIn())
	fails(t, err, engine.ErrDisk, "pgvector", "CREATE EXTENSION vector")

	// Hosted services keep extensions in a schema that is not on the search path.
	pgtest.Exec(t, admin, `CREATE SCHEMA "Add-ons"; CREATE EXTENSION vector SCHEMA "Add-ons"; GRANT USAGE ON SCHEMA "Add-ons" TO PUBLIC`)
	e := must(tryOpen(t, url, postgres.Options{GraphFrom: 1}, standIn()))
	defer e.Close()
	ana := must(e.Scope("ana"))
	must(ana.Remember(t.Context(), engine.Entry{Text: "I live in Tbilisi"}))
	finds(t, ana, "Tbilisi", "I live in Tbilisi")
	sound(t, e)
}

func TestOnlyAWriterCreatesAStore(t *testing.T) {
	url, o := database(t), standIn()
	o.MustExist = true
	_, err := tryOpen(t, url, postgres.Options{}, o)
	fails(t, err, engine.ErrNoStore)
	if pgtest.Value[bool](t, url, "SELECT to_regnamespace('memstone') IS NOT NULL OR to_regtype('vector') IS NOT NULL") {
		t.Error("something was created")
	}
}

func TestStoresAreCreatedOnceWhenManyStartTogether(t *testing.T) {
	url := database(t)
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			e, err := tryOpen(t, url, postgres.Options{Schema: []string{"", "other"}[i%2]}, standIn())
			if err == nil {
				defer e.Close()
				_, err = must(e.Scope("ana")).Remember(t.Context(), engine.Entry{Text: fmt.Sprint("writer ", i)})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	e, ana := open(t, url, standIn())
	if all := must(ana.List(t.Context(), engine.Listing{})); len(all) != 3 {
		t.Errorf("got %v", all)
	}
	sound(t, e)
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url := database(t)
	_, ana := open(t, url, standIn())
	pgtest.Exec(t, url, "UPDATE memstone.store SET version = version + 1")
	_, err := ana.Remember(t.Context(), engine.Entry{Text: "too late"})
	fails(t, err, engine.ErrVersion, "upgrade")
	_, err = tryOpen(t, url, postgres.Options{}, standIn())
	fails(t, err, engine.ErrVersion, "upgrade")
}

func TestTermsFollowTheAnalyser(t *testing.T) {
	url := database(t)
	_, running := open(t, url, standIn())
	must(running.Remember(t.Context(), engine.Entry{Text: "Я живу в Тбилиси"}))
	pgtest.Exec(t, url, `UPDATE memstone.postings SET term = ~term;
		UPDATE memstone.store SET settings = jsonb_set(settings::jsonb, '{analyzer}', '"0"')::json`)
	_, err := running.Remember(t.Context(), engine.Entry{Text: "in other terms"})
	fails(t, err, engine.ErrVersion, "analyser")

	e, ana := open(t, url, standIn())
	finds(t, ana, "Тбилиси", "Я живу в Тбилиси")
	sound(t, e)
}

func TestScopesSortBytewiseInAnyLocale(t *testing.T) {
	e, _ := open(t, database(t, "LOCALE_PROVIDER icu ICU_LOCALE 'en'"), standIn())
	names := []string{"Z", "a", "a-b", "a/%", "a/B", "a/a", "a0", "a_", "я"}
	for _, name := range slices.Backward(names) {
		must(must(e.Scope(name)).Remember(t.Context(), engine.Entry{Text: "x"}))
	}
	for root, want := range map[string][]string{"": names, "a": {"a", "a/%", "a/B", "a/a"}, "a/%": {"a/%"}} {
		var got []string
		for _, s := range must(e.Scopes(t.Context(), root)) {
			got = append(got, s.Path)
		}
		if !slices.Equal(got, want) {
			t.Errorf("under %q: got %q, want %q", root, got, want)
		}
	}
}

// Each fixture is a dump of the same memories in one schema version. None is ever regenerated.
func TestEachVersionOpensWhole(t *testing.T) {
	t.Parallel()
	for _, fixture := range []string{"v1.sql", "v2.sql"} {
		t.Run(fixture, func(t *testing.T) { opensWhole(t, "testdata/"+fixture) })
	}
}

func opensWhole(t *testing.T, fixture string) {
	ctx, url, o := t.Context(), database(t), standIn()
	pgtest.Exec(t, url, string(must(os.ReadFile(fixture))))
	o.MustExist, o.Embedder = true, narrowEmbedder()
	e, ana := open(t, url, o)
	sound(t, e)
	if version := pgtest.Value[int](t, url, "SELECT version FROM memstone.store"); version != 2 {
		t.Errorf("the schema has version %d, which would let the earlier release write to it", version)
	}

	var export strings.Builder
	ok(t, e.Export(ctx, &export, ""))
	if result := must(e.Import(ctx, strings.NewReader(export.String()))); result.Skipped != 5 || result.Failed != 0 {
		t.Errorf("got %+v", result)
	}
	finds(t, ana, "I live in Tbilisi", "I live in Tbilisi")
	home := must(ana.Lookup(ctx, engine.KindFact, "home"))
	if history := must(ana.History(ctx, home.ID)); len(history) != 2 || history[0].Text != "I live in Moscow" {
		t.Errorf("got %v", history)
	}
	chat := must(e.Scope("ana/chat"))
	turns := must(chat.List(ctx, engine.Listing{Filter: engine.Filter{
		Tags: []string{"pets"}, Speaker: "Аня", Session: "s1", Match: "кошку",
		Where: []engine.Condition{must(engine.ParseCondition("n>1")), must(engine.ParseCondition("lang=ru"))},
	}}))
	if len(turns) != 1 || len(must(chat.Around(ctx, turns[0].ID, 1))) != 2 {
		t.Fatalf("got %v", turns)
	}
	var log strings.Builder
	if ok(t, e.WriteErasures(ctx, &log)); strings.Count(log.String(), "\n") != 1 {
		t.Errorf("the erasure log is %q", log.String())
	}
	if receipt := must(chat.Erase(ctx, engine.Erasure{IDs: []string{turns[0].ID}})); receipt.Count != 2 {
		t.Errorf("the fact drawn from the turn did not go with it: %+v", receipt)
	}
	must(must(e.Scope("new")).Remember(ctx, engine.Entry{Text: "still writable"}))
	sound(t, e)
}
