package encoder

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/nn/flat"
	"github.com/memstone/memstone/internal/nn/hub"
	"github.com/memstone/memstone/internal/nn/tokenizer"
	"github.com/memstone/memstone/internal/nn/transformer"
	"github.com/memstone/memstone/internal/nn/transformer/kernel"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

const maxThreads = 1024

// samples show quantising how large a model's activations run.
var samples = []string{
	"Hello!", "Fine, go on.", "Who?", "tea", "#",
	"Yesterday I told Anna that the 3 reports, which we wrote in May, were late.",
	"Мы живём у моря, а где ты?", "for (i = 0; i < n; i++) {}",
}

// Open loads a model by its Hugging Face name or from a folder. A model that
// cannot be had, or whose files cannot be used, gives hub.ErrUnavailable.
func Open(ctx context.Context, name string, opts Options) (*Encoder, error) {
	if opts.Threads < 0 || opts.Threads > maxThreads {
		return nil, fmt.Errorf("the number of threads is %d; it must be between 1 and %d, or 0 for every core", opts.Threads, maxThreads)
	}
	opts.Hub.Vet = Vet
	files, err := hub.Get(ctx, name, opts.Hub)
	if err != nil {
		return nil, err
	}
	e := &Encoder{Info: Info{Name: files.Name, Revision: files.Commit, Quantized: !opts.Float32 && kernel.FastInt8()}}
	if e.weights, err = os.Open(files.Path(hub.WeightsFile)); err == nil {
		if err = e.load(ctx, files, opts); err == nil {
			return e, nil
		}
		e.weights.Close()
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, unusable(files, err)
}

// Vet refuses a model whose small files show that it cannot be run.
func Vet(files hub.Snapshot) error {
	if _, _, err := readSmallFiles(files); err != nil {
		return unusable(files, err)
	}
	return nil
}

func unusable(files hub.Snapshot, cause error) error {
	return fault.Advise(fmt.Errorf("%w: %s: %w", hub.ErrUnavailable, files.Name, cause), fault.RepairModel)
}

func readSmallFiles(files hub.Snapshot) (config transformer.Config, s settings, err error) {
	source, err := readFile(files, hub.ConfigFile, maxSettingsSize)
	if err != nil {
		return config, s, err
	}
	if config, err = transformer.ParseConfig(source); err != nil {
		return config, s, about(hub.ConfigFile, err)
	}
	s, err = readSettings(files, &config)
	return config, s, err
}

func (e *Encoder) load(ctx context.Context, files hub.Snapshot, opts Options) error {
	config, settings, err := readSmallFiles(files)
	if err != nil {
		return err
	}
	if opts.Layers > 0 {
		config.Layers = min(config.Layers, opts.Layers)
	}
	if slices.ContainsFunc(opts.Marks, func(row []float32) bool { return len(row) != config.Width }) {
		return fmt.Errorf("the marks do not have the model's width of %d", config.Width)
	}
	e.settings, e.marks, e.mark = settings, opts.Marks, opts.Mark
	recipe := transformer.Recipe{
		Config: config, Deltas: opts.Deltas, Quantized: e.Quantized,
		Threads: cmp.Or(opts.Threads, runtime.GOMAXPROCS(0)),
	}
	words, err := e.loadTokenizer(files)
	if err != nil {
		return about(hub.TokenizerFile, err)
	}
	if e.tokenizer.Size() > config.Words {
		return fmt.Errorf("its tokenizer has %d tokens and its weights only %d", e.tokenizer.Size(), config.Words)
	}
	e.Width, e.Classifier = config.Width, config.Classifier()
	e.Window = e.maxTokens - e.tokenizer.Markers(false) - max(e.CountTokens(e.queryPrefix), e.CountTokens(e.passagePrefix))
	if e.Window < 1 || e.maxTokens <= e.tokenizer.Markers(true) {
		return fmt.Errorf("its window of %d tokens leaves no room for text", e.maxTokens)
	}
	for _, text := range samples {
		recipe.Samples = append(recipe.Samples, plain(e.tokenizer.Encode(text, min(32, config.MaxTokens()))))
	}
	sample, err := e.loadWeights(ctx, files, recipe)
	if err != nil {
		return about(hub.WeightsFile, err)
	}
	if e.Revision == "" {
		// This is stored with every vector's model, so what goes in must not change.
		e.Revision = digest(words, sample, config.Heads, int(e.pooling), e.maxTokens, e.lowercase, e.queryPrefix, e.passagePrefix)
	}
	return nil
}

func about(file string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// loadTokenizer returns a hash of the tokenizer's file if the model is a plain
// folder; otherwise a commit vouches for it, and it need not be read at all.
func (e *Encoder) loadTokenizer(files hub.Snapshot) (hash string, err error) {
	path := files.Path(hub.TokenizerFile)
	key := stamp(path)
	if files.Commit == "" {
		if hash, err = hashFile(path); err != nil {
			return "", err
		}
		key = hash
	}
	return hash, cached(digest(tokenizer.Format, key, files.Hash(hub.TokenizerFile)), func() ([]byte, error) {
		source, err := readFile(files, hub.TokenizerFile, tokenizer.MaxFileSize)
		if err != nil {
			return nil, err
		}
		return tokenizer.Compile(source)
	}, func(block []byte) (err error) {
		e.tokenizer, err = tokenizer.Load(block)
		return err
	})
}

// loadWeights returns a hash of samples of the weights if the model is a plain folder.
func (e *Encoder) loadWeights(ctx context.Context, files hub.Snapshot, r transformer.Recipe) (sample string, err error) {
	info, err := e.weights.Stat()
	if err != nil {
		return "", err
	}
	if files.Commit == "" {
		if r.Weights, err = safetensors.Open(e.weights, info.Size()); err != nil {
			return "", err
		}
		if sample, err = hashSamples(r.Weights); err != nil {
			return "", err
		}
	}
	checked, err := openChecked(files, e.weights, info, sample)
	if err != nil {
		return "", err
	}
	if r.Weights, err = safetensors.Open(checked, info.Size()); err != nil {
		return "", err
	}
	sharing := transformer.Options{Threads: r.Threads, Unshared: os.Getenv("MEMSTONE_SHARED_BATCHES") == "off"}
	compile := func() ([]byte, error) { return transformer.Compile(ctx, r) }
	use := func(block []byte) (err error) {
		e.model, err = transformer.Load(r.Config, r.Weights, block, r.Quantized, sharing)
		return err
	}
	key := digest(transformer.Format, xxhash.Sum64(flat.Bytes(checked.sums)), r.Config, r.Quantized, r.Samples, hashDeltas(r.Deltas))
	return sample, cached(key, compile, use)
}
