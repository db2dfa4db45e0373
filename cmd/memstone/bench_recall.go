package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/recall"
	"github.com/memstone/memstone/benchmarks/recall/dataset"
)

// recallSuite is one kind of test set.
type recallSuite struct {
	name, short, example string
	public               string // the set to download without --data, if any
	flags                func(*cobra.Command, *recallBench)
	read                 func(b *recallBench, path string) (*dataset.Set, error)
}

func fromFile(read func(string) (*dataset.Set, error)) func(*recallBench, string) (*dataset.Set, error) {
	return func(_ *recallBench, path string) (*dataset.Set, error) { return read(path) }
}

func init() {
	for _, suite := range []recallSuite{{
		name: "locomo", public: "locomo", short: "Measure recall of turns in long conversations",
		example: `--data locomo10.json --rerank --peer "python benchmarks/peers/mem0/peer.py"`,
		read:    fromFile(dataset.LoCoMo),
	}, {
		name: "longmemeval", public: "longmemeval", short: "Measure recall of turns in a LongMemEval file",
		example: "--sample 50",
		read:    fromFile(dataset.LongMemEval),
	}, {
		name: "memora", short: "Measure recall of a user's turns in chats with an assistant",
		example: "--data memora",
		read:    fromFile(dataset.Memora),
	}, {
		name: "updates", short: "Measure how often a newer turn ranks above the one that it updates",
		example: "--data pairs.jsonl",
		read:    fromFile(dataset.Updates),
	}, {
		name: "beir", public: "scifact", short: "Measure recall of documents in a BEIR folder (SciFact by default)",
		example: "--data nfcorpus --split dev",
		flags: func(cmd *cobra.Command, b *recallBench) {
			cmd.Flags().StringVar(&b.split, "split", "test", "which file of qrels to use")
		},
		read: func(b *recallBench, dir string) (*dataset.Set, error) { return dataset.BEIR(dir, b.split) },
	}, {
		name: "squad", public: "xquad.en", short: "Measure recall of paragraphs in a SQuAD file (XQuAD by default)",
		example: "--data xquad.ru --questions xquad.en",
		flags: func(cmd *cobra.Command, b *recallBench) {
			cmd.Flags().StringVar(&b.questions, "questions", "", "ask the questions as this other SQuAD file words them")
		},
		read: func(b *recallBench, path string) (*dataset.Set, error) { return dataset.SQuAD(path, b.questions) },
	}, {
		name: "custom", short: "Measure recall on your own memories and questions",
		example: `--data mine.jsonl
  # {"id": "m1", "text": "The gate code is 7713"}
  # {"query": "how do I get in?", "relevant": ["m1"]}`,
		flags: func(cmd *cobra.Command, b *recallBench) {
			cmd.Flags().StringVar(&b.questions, "questions", "", "a second file, if the questions are not in the first")
		},
		read: func(b *recallBench, path string) (*dataset.Set, error) {
			if b.questions == "" {
				return dataset.Custom(path)
			}
			return dataset.Custom(path, b.questions)
		},
	}} {
		registerBench(suite.command)
	}
}

type recallBench struct {
	recall.Options
	data, questions, split, chart string
	sample                        int
}

func (s recallSuite) command(a *app) *cobra.Command {
	var b recallBench
	cmd := &cobra.Command{
		Use: s.name, Short: s.short, Args: cobra.NoArgs,
		Long: s.short + ", beside BM25 alone and vectors alone.\n" +
			"It uses a temporary store. docs/benchmarks/recall.md describes the formats and the peer protocol.",
		Example: "  memstone bench " + s.name + " " + s.example,
		RunE:    func(cmd *cobra.Command, _ []string) error { return b.run(cmd.Context(), a, s) },
	}
	f := cmd.Flags()
	usage := "the test set"
	if s.public != "" {
		usage += ", or the name of a public one to download"
	}
	f.StringVar(&b.data, "data", s.public, usage)
	f.IntVarP(&b.K, "limit", "k", 10, "how many memories each question gets")
	f.IntVar(&b.sample, "sample", 0, "ask only this many questions, evenly spread")
	f.BoolVar(&b.Rerank, "rerank", false, "also measure with the cross-encoder")
	f.StringArrayVar(&b.Peers, "peer", nil, "also measure the system that this shell command starts")
	f.StringVar(&b.chart, "chart", "", "write an SVG chart to this file")
	f.StringVar(&b.Cache, "cache", "", "keep the local models' work in this file, for later runs")
	f.StringVar(&b.LLM.AnswerModel, "answer-model", "", "answer and grade with this chat model, at OPENAI_BASE_URL")
	f.StringVar(&b.LLM.GradeModel, "grade-model", "", "grade with this chat model instead")
	if s.flags != nil {
		s.flags(cmd, &b)
	}
	return cmd
}

func (b *recallBench) run(ctx context.Context, a *app, s recallSuite) error {
	switch {
	case b.data == "":
		return usagef("bench %s needs --data", s.name)
	case b.K < 1 || b.sample < 0:
		return usagef("-k must be at least 1, and --sample must not be negative")
	case b.LLM.GradeModel != "" && b.LLM.AnswerModel == "":
		return usagef("--grade-model needs --answer-model")
	}
	set, err := b.load(ctx, a, s)
	if err != nil {
		return err
	}
	set.Sample(b.sample)
	memories, questions := set.Size()
	bar := a.bar("storing and asking", int64(memories+questions), false)
	b.Engine, b.PeerLog, b.Progress = a.creating(), a.stderr, func(steps int) { _ = bar.Add(steps) }
	b.LLM.BaseURL, b.LLM.APIKey = os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_KEY")
	report, err := recall.Run(ctx, set, b.Options)
	if err != nil {
		return err
	}
	var table strings.Builder
	var chart bytes.Buffer
	_, _ = report.WriteTable(&table), report.WriteChart(&chart) // into memory
	if err := emit(a, report, table.String); err != nil || b.chart == "" {
		return err
	}
	return os.WriteFile(b.chart, chart.Bytes(), 0o644)
}

func (b *recallBench) load(ctx context.Context, a *app, s recallSuite) (set *dataset.Set, err error) {
	for _, path := range []*string{&b.data, &b.questions} {
		if *path, err = a.publicSet(ctx, *path); err != nil {
			return nil, err
		}
	}
	return s.read(b, b.data)
}

// publicSet returns name unchanged, unless it is no file and a public set has it.
func (a *app) publicSet(ctx context.Context, name string) (string, error) {
	source, public := dataset.Public(name)
	if _, err := os.Stat(name); err == nil || !public {
		return name, nil
	}
	cache, err := os.UserCacheDir()
	if err == nil {
		a.notef("%s\n%s", source.Licence, source.URL)
		name, err = source.Fetch(ctx, filepath.Join(cache, "memstone", "datasets"))
	}
	if err != nil {
		return "", fmt.Errorf("%w; pass your own copy with --data", err)
	}
	return name, nil
}
