package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
)

func init() { register(modelsCommand) }

type modelLine struct {
	Name    string `json:"name"`
	Present bool   `json:"present"`
	Path    string `json:"path,omitempty"`
}

// localModels lists the models that the product runs: the embedder, and the reranker that
// the judge is built on too.
func (a *app) localModels() []string {
	names := []string{local.DefaultEmbedder, local.DefaultReranker}
	if a.model != "" && a.model != engine.NoModel && !strings.HasPrefix(a.model, "openai:") {
		names[0] = a.model
	}
	return slices.Compact(names)
}

func modelsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "models",
		Short:   "Show which local models are on disk, or download them",
		Example: "  memstone models\n  memstone models pull --dir ./models",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			for _, name := range a.localModels() {
				line := modelLine{Name: name, Present: local.Present(name, local.Options{Dir: a.modelsDir}) == nil}
				state := map[bool]string{true: "on disk  ", false: "missing  "}[line.Present]
				if err := emit(a, line, func() string { return state + name }); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.AddCommand(pullCommand(a))
	return cmd
}

func pullCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull [NAME...]",
		Short: "Download every model that memstone uses, or the named ones",
		Example: `  memstone models pull --dir ./models
  memstone recall "where is my home?" --models-dir ./models   # never uses the network`,
	}
	dir := cmd.Flags().String("dir", "", "the folder to put them in (default: the Hugging Face cache)")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 {
			names = a.localModels()
		}
		o := local.Options{Dir: cmp.Or(*dir, a.modelsDir), Warn: func(message string) { a.warnf("%s", message) }}
		for _, name := range names {
			o.Progress = a.downloadProgress()
			path, err := local.Pull(cmd.Context(), name, o)
			if err == nil {
				err = emit(a, modelLine{name, true, path}, func() string { return name + "\n" + indent(path) })
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
