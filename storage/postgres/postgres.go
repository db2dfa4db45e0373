// Package postgres keeps a store in PostgreSQL with pgvector, so that processes on
// any number of machines share one memory.
//
//	store, err := postgres.New("postgres://app@db.example.com/memory", postgres.Options{})
//	mem, err := engine.OpenStore(ctx, store, engine.Options{})
//
// It needs pgvector 0.8 or later. The tables are created on first use.
package postgres

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/storage"
)

// Options tune a store in PostgreSQL. The zero value is a good default.
type Options struct {
	// Schema holds the store's tables, so one database can hold several stores. If
	// empty it is the URL's schema parameter, or else "memstone".
	Schema string
	// GraphFrom is how many records a scope holds before its vectors enter the HNSW
	// index; 10,000 if 0. Smaller scopes are scanned, which is exact.
	GraphFrom int
	// NoVacuum leaves erased rows to autovacuum instead of vacuuming after each
	// erasure, which reads every index. So does vacuum=off in the URL.
	NoVacuum bool
}

const (
	defaultGraphFrom      = 10_000
	defaultConnections    = 10
	defaultConnectTimeout = 10 * time.Second
)

var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)

// New returns the store at a URL such as postgres://user:password@host:5432/database,
// for engine.OpenStore. It does not connect. The URL takes libpq's parameters and
// pgxpool's, and what it leaves out comes from the PG* variables and ~/.pgpass.
// No error holds the password.
func New(url string, o Options) (storage.Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	params := config.ConnConfig.RuntimeParams
	vacuum := cmp.Or(params["vacuum"], "on")
	o.Schema = cmp.Or(o.Schema, params["schema"], "memstone")
	o.GraphFrom, o.NoVacuum = cmp.Or(o.GraphFrom, defaultGraphFrom), o.NoVacuum || vacuum == "off"
	switch {
	case !schemaName.MatchString(o.Schema) || strings.HasPrefix(o.Schema, "pg_"):
		return nil, fault.Invalid("the PostgreSQL schema must be up to 63 of a-z, 0-9 and _, and start with neither a digit nor pg_")
	case vacuum != "on" && vacuum != "off":
		return nil, fault.Invalid("vacuum in the PostgreSQL URL must be on or off")
	case o.GraphFrom < 0:
		return nil, fault.Invalid("GraphFrom must not be negative")
	}
	delete(params, "schema")
	delete(params, "vacuum")
	params["client_encoding"] = "UTF8"
	params["application_name"] = cmp.Or(params["application_name"], "memstone")
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, defaultConnectTimeout)
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = max(config.MaxConns, defaultConnections)
	}
	return &location{config, o}, nil
}

// location is a store that is not open yet.
type location struct {
	config *pgxpool.Config
	Options
}

// parseURL quotes neither the URL nor the parser's error: in a malformed URL any
// part may be the password.
func parseURL(url string) (*pgxpool.Config, error) {
	malformed := fault.Invalid("the PostgreSQL URL is malformed, or names a file that cannot be read; " +
		"write postgres://user:password@host:5432/database?sslmode=require, and percent-encode any of @ / ? # %% & or a space in the password")
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok || scheme != "postgres" && scheme != "postgresql" {
		return nil, malformed
	}
	// Such a password would parse, with a piece of it taken for the host or the database.
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, malformed
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, malformed
	}
	return config, nil
}
