package postgres

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/store"
)

// schemaVersion 2 has the table postings in place of terms. Its records may also hold fields
// that a process of version 1 would drop when it rewrote them.
const schemaVersion = 2

//go:embed schema.sql
var schemaSQL string

//go:embed postings.sql
var postingsSQL string

// scopeTables hold scopes' rows.
var scopeTables = []string{"records", "vectors", "scopes", "entries", "labels", "postings"}

// Open implements store.Opener.
func (l *location) Open(ctx context.Context, o store.OpenOptions) (store.Backend, error) {
	d := &db{Options: l.Options, names: strings.NewReplacer()}
	config := l.config.Copy()
	d.server = describeServer(&config.ConnConfig.Config)
	config.ConnConfig.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		// Such as VACUUM skipping a table that the user does not own.
		if n.SeverityUnlocalized == "WARNING" && !strings.HasPrefix(n.Code, "57") && o.Warn != nil {
			o.Warn("PostgreSQL warns: " + n.Message)
		}
	}
	for i := range d.turns {
		d.turns[i] = make(chan struct{}, 1)
	}
	var err error
	if d.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, d.classify(ctx, err)
	}
	if err := d.prepare(ctx, o.Initial); err != nil {
		d.pool.Close()
		return nil, err
	}
	return d, nil
}

// survey is what a database has.
type survey struct {
	schema, store   bool
	encoding        string
	offered         bool   // the server has pgvector's files
	home, installed string // pgvector's schema and version, if the database has it
}

func (s *survey) ask(b *batch) {
	b.row(`SELECT
		EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'store'),
		current_setting('server_encoding'),
		x.oid IS NOT NULL OR EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector'),
		coalesce(x.extnamespace::regnamespace::text, ''), coalesce(x.extversion, '')
		FROM (SELECT) one LEFT JOIN pg_extension x ON x.extname = 'vector'`,
		[]any{b.Schema}, &s.schema, &s.store, &s.encoding, &s.offered, &s.home, &s.installed)
}

// prepare finds the store or creates it, and brings its terms up to date.
func (d *db) prepare(ctx context.Context, initial *store.Settings) error {
	var s survey
	err := d.send(ctx, s.ask)
	switch {
	case err != nil:
	case s.store:
		err = d.adopt(s)
	case initial == nil:
		err = fault.New(fault.ErrNoStore, "there is no store in schema %s of %s; writing a memory creates it", d.Schema, d.server)
	default:
		err = d.create(ctx, initial)
	}
	if err != nil {
		return err
	}
	var h header
	if err := d.send(ctx, h.ask); err != nil {
		return err
	}
	settings, err := h.decode()
	if err != nil {
		return err
	}
	if h.version < schemaVersion {
		if err := d.migrate(ctx); err != nil {
			return err
		}
	}
	if settings.Analyzer == terms.Version {
		return nil
	}
	return d.reanalyze(ctx)
}

// migrate brings a store of an earlier schema version to this one, once the writers of the
// earlier release have committed. Their next transaction then tells them to upgrade.
func (d *db) migrate(ctx context.Context) error {
	return d.alone(ctx, func(t *session, settings *store.Settings) error {
		var h header
		if err := t.send(h.ask); err != nil || h.version == schemaVersion {
			return err // another process was first
		}
		if _, err := t.conn.Exec(ctx, d.names.Replace(postingsSQL)); err != nil {
			return d.classify(ctx, err)
		}
		if err := t.eachScope(func(s *scope) error { return t.derivePostings(settings, s) }); err != nil {
			return err
		}
		return t.commit(func(b *batch) {
			b.exec(`UPDATE mem.store SET version = $1`, schemaVersion)
			b.exec(`DROP TABLE mem.terms`)
		})
	})
}

func (t *session) eachScope(visit func(*scope) error) error {
	var scopes []*scope
	if err := t.send(func(b *batch) { b.scopes(&scopes, `true`) }); err != nil {
		return err
	}
	for _, s := range scopes {
		if err := visit(s); err != nil {
			return err
		}
	}
	return nil
}

// adopt checks pgvector, and learns the names that statements are to use.
func (d *db) adopt(s survey) error {
	var major, minor int
	if _, err := fmt.Sscanf(s.installed, "%d.%d", &major, &minor); err != nil {
		return fault.New(fault.ErrDisk, "pgvector is missing from %s, which holds a store; restore the database from a backup", d.server)
	}
	if major == 0 && minor < 8 {
		return fault.New(fault.ErrVersion, "%s has pgvector %s, and 0.8 or later is needed; install it and run ALTER EXTENSION vector UPDATE", d.server, s.installed)
	}
	d.names = strings.NewReplacer("mem.", pgx.Identifier{d.Schema}.Sanitize()+".", "ext.", s.home+".", "<#>", "OPERATOR("+s.home+".<#>)")
	return nil
}

// create makes the store in one transaction, unless another process does first.
// The lock is the whole database's, since stores share the extension.
func (d *db) create(ctx context.Context, initial *store.Settings) error {
	settings, err := json.Marshal(initial)
	if err != nil {
		return err
	}
	var s survey
	return d.transact(ctx, func(b *batch) {
		b.beginWriting()
		b.exec(`SELECT pg_advisory_xact_lock($1)`, lockKey("", ""))
		s.ask(b)
	}, func(t *session) error {
		if s.store {
			return d.adopt(s)
		}
		if err := t.install(&s); err != nil {
			return err
		}
		script := d.names.Replace(schemaSQL + postingsSQL)
		if !s.schema { // IF NOT EXISTS would need the right to create one
			script = "CREATE SCHEMA " + pgx.Identifier{d.Schema}.Sanitize() + ";\n" + script
		}
		if _, err := t.conn.Exec(ctx, script); err != nil {
			return d.classify(ctx, err)
		}
		return t.commit(func(b *batch) {
			b.exec(`INSERT INTO mem.store (version, settings) VALUES ($1, $2)`, schemaVersion, settings)
			b.createGraphs(initial)
		})
	})
}

// install makes sure that the database can hold a store.
func (t *session) install(s *survey) error {
	switch {
	case s.encoding != "UTF8" && s.encoding != "SQL_ASCII":
		return fault.New(fault.ErrDisk, "%s has the encoding %s; create the database with ENCODING 'UTF8'", t.server, s.encoding)
	case !s.offered:
		return fault.New(fault.ErrDisk, "pgvector is not installed on the server of %s; install version 0.8 or later there", t.server)
	case s.installed == "":
		if _, err := t.conn.Exec(t.ctx, `CREATE EXTENSION IF NOT EXISTS vector`); err != nil {
			return fmt.Errorf("pgvector is not enabled in the database; have a superuser run CREATE EXTENSION vector in it: %w", t.classify(t.ctx, err))
		}
		if err := t.send(s.ask); err != nil {
			return err
		}
	}
	return t.adopt(*s)
}

// reanalyze derives every scope's terms again, in one transaction.
func (d *db) reanalyze(ctx context.Context) error {
	return d.alone(ctx, func(t *session, settings *store.Settings) error {
		if settings.Analyzer == terms.Version {
			return nil
		}
		if err := t.eachScope(func(s *scope) error { return t.derivePostings(settings, s) }); err != nil {
			return err
		}
		settings.Analyzer = terms.Version
		return t.saveSettings(settings, settings)
	})
}
