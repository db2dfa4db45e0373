package main

import (
	"fmt"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(quotaCommand) }

func quotaCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "quota",
		Short: "List, set or remove the limits on what scopes may hold",
		Example: `  memstone quota set --scope acme --max-records 100000 --max-record-size 16K
  memstone quota
  memstone quota remove --scope acme`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listQuotas(cmd) },
	}
	remove := &cobra.Command{
		Use: "remove", Short: "Remove the quota of --scope", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.setQuota(cmd, a.existing(), engine.Quota{}) },
	}
	cmd.AddCommand(setQuotaCommand(a), remove)
	return cmd
}

func setQuotaCommand(a *app) *cobra.Command {
	var q engine.Quota
	cmd := &cobra.Command{Use: "set", Short: "Replace the quota of --scope, which covers the scopes below it too", Args: cobra.NoArgs}
	countFlag(cmd, &q.MaxRecords, "max-records", "the most records, of every kind and status")
	cmd.Flags().Var(size(&q.MaxRecordBytes), "max-record-size", "the largest new record: its text, tags and metadata")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if q == (engine.Quota{}) {
			return usagef("give --max-records or --max-record-size")
		}
		return a.setQuota(cmd, a.creating(), q)
	}
	return cmd
}

func (a *app) setQuota(cmd *cobra.Command, o engine.Options, q engine.Quota) error {
	return a.withScope(cmd.Context(), o, func(s *engine.Scope) error { return s.SetQuota(cmd.Context(), q) })
}

func (a *app) listQuotas(cmd *cobra.Command) error {
	root := ""
	if a.scopeGiven {
		root = a.scope
	}
	return a.withEngine(cmd.Context(), a.existing(), func(e *engine.Engine) error {
		quotas, err := e.Quotas(cmd.Context(), root)
		if err != nil {
			return err
		}
		for _, q := range quotas {
			if err := emit(a, q, func() string { return describeQuota(q) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func describeQuota(q engine.QuotaUsage) string {
	text := q.Scope + "  " + plural(q.Records, "record", "records")
	if q.MaxRecords > 0 {
		text += fmt.Sprintf(" of %d", q.MaxRecords)
	}
	if q.MaxRecordBytes > 0 {
		text += ", each up to " + units.BytesSize(float64(q.MaxRecordBytes))
	}
	return text
}
