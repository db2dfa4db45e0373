// Package hub finds a model's files on disk, and downloads them from Hugging
// Face into the cache that its other clients use.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/memstone/memstone/internal/fault"
)

// ErrUnavailable marks a model that is neither on disk nor can be downloaded.
var ErrUnavailable = fault.ErrUnavailable

// The files of a model.
const (
	ConfigFile          = "config.json"
	TokenizerFile       = "tokenizer.json"
	WeightsFile         = "model.safetensors"
	TokenizerConfigFile = "tokenizer_config.json"
	ModulesFile         = "modules.json"
	PoolingFile         = "1_Pooling/config.json"
	SentenceConfigFile  = "sentence_bert_config.json"
	PromptsFile         = "config_sentence_transformers.json"
)

// Optional files are fetched first, so that a snapshot with every required file
// is never half of one of our downloads.
var (
	optionalFiles = []string{TokenizerConfigFile, ModulesFile, PoolingFile, SentenceConfigFile, PromptsFile}
	requiredFiles = []string{ConfigFile, TokenizerFile, WeightsFile}
)

var (
	repoName     = regexp.MustCompile(`^(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}$`)
	revisionName = regexp.MustCompile(`^\w[\w.+-]{0,99}(/\w[\w.+-]{0,99}){0,4}$`)
	commitHash   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	contentHash  = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// Options say where to look for a model.
type Options struct {
	// Dir is a folder filled by Pull. If set, it stands in for the cache, and
	// only Pull uses the network.
	Dir string
	// Revision is a branch, tag or commit. The default is the pinned commit of
	// a built-in model, and otherwise main.
	Revision string
	// Progress, if set, is told how much of a file has been downloaded.
	Progress func(file string, done, total int64)
	// Warn, if set, is told of a long wait and of a token that was refused.
	Warn func(message string)
	// Vet, if set, sees the small files before the weights are downloaded, and
	// may refuse the model.
	Vet func(Snapshot) error
}

// Snapshot is a folder that holds a model's files.
type Snapshot struct {
	Name   string // the Hugging Face name, or the folder's absolute path
	Commit string // empty for a plain folder
	Dir    string
}

// Path returns where one of the model's files is.
func (s Snapshot) Path(file string) string { return filepath.Join(s.Dir, filepath.FromSlash(file)) }

// Find returns a model that is already on disk. It never uses the network.
func Find(name string, opts Options) (Snapshot, error) {
	if isFolder(name) {
		return folder(name)
	}
	r, err := newRepo(name, opts)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot, err := r.find()
	return snapshot, unavailable(name, err)
}

// Get is Find, but downloads a missing model unless opts.Dir is set.
func Get(ctx context.Context, name string, opts Options) (Snapshot, error) {
	if err := ctx.Err(); err != nil {
		return Snapshot{}, err
	}
	snapshot, err := Find(name, opts)
	if err == nil || opts.Dir != "" {
		return snapshot, err
	}
	return Pull(ctx, name, opts)
}

// Pull puts a model into opts.Dir, or else the cache. Files that are already
// there are checked against their hashes, and fetched again if damaged.
func Pull(ctx context.Context, name string, opts Options) (Snapshot, error) {
	if isFolder(name) {
		return folder(name)
	}
	r, err := newRepo(name, opts)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot, err := r.pull(ctx, newClient(opts), opts.Vet)
	if err != nil && ctx.Err() != nil {
		return Snapshot{}, fmt.Errorf("downloading %s: %w", name, ctx.Err())
	}
	return snapshot, unavailable(name, err)
}

// isFolder tells a path from a Hugging Face name. A folder in the working
// directory never stands in for a built-in model.
func isFolder(name string) bool {
	if _, builtIn := pins[name]; builtIn {
		return false
	}
	return !repoName.MatchString(name) || exists(filepath.Join(name, ConfigFile))
}

func folder(name string) (Snapshot, error) {
	dir, err := filepath.Abs(name)
	if err != nil {
		return Snapshot{}, unavailable(name, err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Snapshot{}, unavailable(name, errors.New("it is neither a folder nor a Hugging Face name such as owner/model"))
	}
	snapshot := Snapshot{Name: dir, Dir: dir}
	if file := snapshot.missing(requiredFiles...); file != "" {
		return Snapshot{}, unavailable(name, fmt.Errorf("the folder has no %s", file))
	}
	return snapshot, nil
}

// missing returns the first of files that the snapshot lacks, or "".
func (s Snapshot) missing(files ...string) string {
	for _, file := range files {
		if !exists(s.Path(file)) {
			return file
		}
	}
	return ""
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func unavailable(name string, cause error) error {
	if cause == nil || errors.Is(cause, ErrUnavailable) {
		return cause
	}
	return fault.Advise(fmt.Errorf("%w: %s: %w", ErrUnavailable, name, cause), fault.BringModel)
}

// home returns HF_HOME, whose default is the same on every system.
func home() (string, error) {
	if dir := os.Getenv("HF_HOME"); dir != "" {
		return expand(dir), nil
	}
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(expand(dir), "huggingface"), nil
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no place for the cache (%w); set HF_HOME", err)
	}
	return filepath.Join(dir, ".cache", "huggingface"), nil
}

func cacheRoot() (string, error) {
	if dir := cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE")); dir != "" {
		return expand(dir), nil
	}
	dir, err := home()
	return filepath.Join(dir, "hub"), err
}

// expand replaces a leading ~, as the reference client does.
func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if dir, err := os.UserHomeDir(); err == nil {
			return filepath.Join(dir, rest)
		}
	}
	return path
}

func isTrue(value string) bool {
	switch strings.ToUpper(value) {
	case "1", "ON", "YES", "TRUE":
		return true
	}
	return false
}
