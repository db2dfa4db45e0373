package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/memstone/memstone/internal/fault"
)

func describeServer(c *pgconn.Config) string {
	return fmt.Sprintf("the PostgreSQL database %q at %s", c.Database, net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))))
}

// classify gives one of the driver's errors a class and a plain message. It does
// not wrap it, since a failure to connect holds the configuration and its password.
func (d *db) classify(ctx context.Context, err error) error {
	var refusal *pgconn.PgError
	var connect *pgconn.ConnectError
	connecting := errors.As(err, &connect)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &refusal):
		return d.refused(refusal)
	case connecting:
		cause, _, _ := strings.Cut(connect.Unwrap().Error(), "\n") // a line for each attempt
		return fault.New(fault.ErrDisk, "cannot reach %s: %s", d.server, cause)
	}
	return fault.New(fault.ErrDisk, "the connection to %s failed: %v", d.server, err)
}

// refused leaves out the error's detail, which can quote a row.
func (d *db) refused(e *pgconn.PgError) error {
	switch e.Code {
	case "28P01":
		return fault.New(fault.ErrDisk, "wrong password or user for %s: %s", d.server, e.Message)
	case "3D000":
		return fault.New(fault.ErrDisk, "%s does not exist; create it with createdb", d.server)
	case "XX001", "XX002", "42P01", "42703": // bad data or index; missing table or column
		return damaged("%s answered: %s", d.server, e.Message)
	}
	return fault.New(fault.ErrDisk, "%s answered: %s (SQLSTATE %s)", d.server, e.Message, e.Code)
}

func damaged(format string, args ...any) error {
	return fault.New(fault.ErrCorrupt, "the store is damaged: "+format, args...)
}
