package main

import (
	"context"
	"log/slog"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest/pdf"
	"github.com/memstone/memstone/server/web"
)

func init() { register(serveCommand) }

type listening struct {
	URL   string `json:"url"`
	Token string `json:"token,omitempty"`
}

func serveCommand(a *app) *cobra.Command {
	var o web.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the page, the HTTP API and MCP",
		Example: `  memstone serve
  memstone serve --addr 0.0.0.0:7421 --allow-host memory.example.com --store postgres://…`,
		Args: cobra.NoArgs,
	}
	addr := cmd.Flags().String("addr", "127.0.0.1:7421", "where to listen; port 0 picks a free one")
	listFlag(cmd, &o.Hosts, "allow-host", "a host name that the server is reached by; repeat for more")
	cmd.Flags().IntVar(&o.MaxInFlight, "max-in-flight", 256, "requests at once, before more get 429; the busiest token's do not count against the others")
	countFlag(cmd, &o.TokenInFlight, "token-in-flight", "requests at once for each token (default: --max-in-flight)")
	rateFlag(cmd, &o.TokenRate, "token-rate", "requests a second for each token (default: any number)")
	cmd.Flags().Var(size(&o.MaxReplyBytes), "max-reply", "the largest reply to a read, except an export (default 32M)")
	durationFlag(cmd, &o.Timeout, "timeout", "the longest that a request may take (default 1m)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		host, _, err := net.SplitHostPort(*addr)
		if err != nil {
			return usagef("--addr must be HOST:PORT")
		}
		l, err := net.Listen("tcp", *addr)
		if err != nil {
			return err
		}
		defer l.Close()
		defer collectSooner()()
		o.Scope, o.Hosts, o.Logger = a.scope, append(o.Hosts, host), slog.New(slog.NewTextHandler(a.stderr, nil))
		o.Store, err = a.publicLocation()
		if err != nil {
			return err
		}
		reader := pdf.New(pdf.Options{})
		defer reader.Close()
		o.PDF = reader
		return a.withBoth(cmd.Context(), a.creating(), func(e *engine.Engine, _ *engine.Scope) error {
			if err := a.announce(cmd.Context(), e, l.Addr().(*net.TCPAddr)); err != nil {
				return err
			}
			return web.Serve(cmd.Context(), l, e, o)
		})
	}
	return cmd
}

// announce prints the server's address, with a first token if the store has none.
func (a *app) announce(ctx context.Context, e *engine.Engine, addr *net.TCPAddr) error {
	host := addr.IP.String()
	if addr.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	if !addr.IP.IsLoopback() {
		a.warnf("other machines can reach this server, and it speaks plain HTTP; put TLS in front of it")
	}
	out := listening{URL: "http://" + net.JoinHostPort(host, strconv.Itoa(addr.Port))}
	tokens, err := e.Tokens(ctx)
	if err == nil && len(tokens) == 0 {
		_, out.Token, err = e.CreateToken(ctx, engine.Token{Name: "first", Write: true})
	}
	if err != nil {
		return err
	}
	return emit(a, out, func() string {
		if out.Token == "" {
			return "listening on " + out.URL + "\n`memstone tokens create --all-scopes --write` makes a new token"
		}
		return "open " + out.URL + "/#token=" + out.Token + "\nthat token reaches everything, and is shown only this once"
	})
}
