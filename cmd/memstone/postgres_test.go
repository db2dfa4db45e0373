package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/testkit/pgtest"
)

func TestAPostgresURLIsAStore(t *testing.T) {
	url := pgtest.New(t).Database(t)
	port, err := pgtest.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		store  string
		args   []string
		status int
		want   string
	}{
		{url, []string{"list"}, 1, "no store"},
		{url, []string{"remember", "I live in Tbilisi", "--json"}, 0, `"added"`},
		{strings.Replace(url, "postgres:", "postgresql:", 1), []string{"recall", "Tbilisi"}, 0, "I live in Tbilisi"},
		{url + "&schema=second", []string{"list"}, 1, "no store in schema second"},
		{url, []string{"stats"}, 0, ""},
		{url, []string{"config"}, 0, ""},
		{url, []string{"check"}, 0, ""},
		{url, []string{"backup", t.TempDir()}, 1, "pg_dump"},
		{strings.Replace(url, "@", "x@", 1), []string{"list"}, 1, "wrong password"},
		{fmt.Sprintf("postgres://u:%s@127.0.0.1:%d/db", pgtest.Password, port), []string{"list"}, 1, "cannot reach"},
		{strings.Replace(url, "@", "/@", 1), []string{"list"}, 2, "malformed"},
	} {
		var out strings.Builder
		status := run(t.Context(), append(step.args, "--model", "none", "--store", step.store), strings.NewReader(""), &out, &out)
		if status != step.status || !strings.Contains(out.String(), step.want) || strings.Contains(out.String(), pgtest.Password) {
			t.Errorf("%v exited with %d: %s", step.args, status, out.String())
		}
	}
}
