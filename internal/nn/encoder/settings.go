package encoder

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/memstone/memstone/internal/bom"
	"github.com/memstone/memstone/internal/nn/hub"
	"github.com/memstone/memstone/internal/nn/transformer"
)

const maxSettingsSize = 8 << 20

// e5 matches the E5 family, whose files do not mention the prefixes that it needs.
var e5 = regexp.MustCompile(`^(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?$`)

// settings are what sentence-transformers' files say about using a model.
type settings struct {
	pooling                    transformer.Output
	maxTokens                  int // markers included
	lowercase                  bool
	queryPrefix, passagePrefix string
}

func readSettings(files hub.Snapshot, config *transformer.Config) (settings, error) {
	var tokenizer struct {
		MaxLength float64 `json:"model_max_length"` // 1e30 stands for none
	}
	var sentence struct {
		MaxLength float64 `json:"max_seq_length"`
		Lowercase bool    `json:"do_lower_case"`
	}
	var prompts struct{ Prompts map[string]string }
	err := errors.Join(readJSON(files, hub.TokenizerConfigFile, &tokenizer),
		readJSON(files, hub.SentenceConfigFile, &sentence), readJSON(files, hub.PromptsFile, &prompts))
	if err != nil {
		return settings{}, err
	}
	s := settings{maxTokens: config.MaxTokens(), lowercase: sentence.Lowercase}
	if n := cmp.Or(sentence.MaxLength, tokenizer.MaxLength); n > 0 && n < float64(s.maxTokens) {
		s.maxTokens = int(n)
	}
	s.queryPrefix, s.passagePrefix = prompts.Prompts["query"], cmp.Or(prompts.Prompts["document"], prompts.Prompts["passage"])
	if s.queryPrefix == "" && e5.MatchString(familyName(files)) {
		s.queryPrefix, s.passagePrefix = "query: ", "passage: "
	}
	s.pooling, err = readPooling(files, s.queryPrefix+s.passagePrefix != "")
	return s, err
}

// familyName returns a model's name without its owner, also when it is given as
// a snapshot's folder in a cache.
func familyName(files hub.Snapshot) string {
	name := filepath.ToSlash(files.Name)
	if before, _, found := strings.Cut(name, "/snapshots/"); found {
		name = strings.ReplaceAll(before, "--", "/")
	}
	return name[strings.LastIndex(name, "/")+1:]
}

// readPooling defaults to the mean, as sentence-transformers does. It refuses any
// step that we would not run, since the vectors would be silently wrong.
func readPooling(files hub.Snapshot, prefixed bool) (transformer.Output, error) {
	var modules []struct{ Type, Path string }
	var pooling map[string]any
	if err := errors.Join(readJSON(files, hub.ModulesFile, &modules), readJSON(files, hub.PoolingFile, &pooling)); err != nil {
		return 0, err
	}
	for _, module := range modules {
		switch kind := module.Type[strings.LastIndex(module.Type, ".")+1:]; {
		case kind == "Pooling" && pooling == nil:
			return 0, fmt.Errorf("it has no %s", hub.PoolingFile)
		case kind != "Transformer" && kind != "Pooling" && kind != "Normalize":
			return 0, fmt.Errorf("%s: the module %.60q is not supported", hub.ModulesFile, kind)
		}
	}
	var modes []string
	for key, value := range pooling {
		if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			modes = append(modes, mode)
		} else if key == "pooling_mode" {
			modes = append(modes, strings.Trim(fmt.Sprint(value), "[]"))
		}
	}
	switch mode := strings.Join(modes, " and "); {
	case mode == "cls_token" || mode == "cls":
		return transformer.First, nil
	case prefixed && pooling["include_prompt"] == false:
		return 0, fmt.Errorf("%s: pooling without the prompt is not supported", hub.PoolingFile)
	case mode == "mean_tokens" || mode == "mean" || pooling == nil:
		return transformer.Mean, nil
	default:
		return 0, fmt.Errorf("%s: pooling by %.60q is not supported; the mean and the first token are", hub.PoolingFile, mode)
	}
}

// readJSON leaves into alone if the model has no such file.
func readJSON(files hub.Snapshot, name string, into any) error {
	data, err := readFile(files, name, maxSettingsSize)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return about(name, json.Unmarshal(data, into))
}

func readFile(files hub.Snapshot, name string, limit int64) ([]byte, error) {
	info, err := os.Stat(files.Path(name))
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", name, limit>>20)
	}
	data, err := os.ReadFile(files.Path(name))
	if err != nil {
		return nil, err
	}
	if hash := files.Hash(name); hash != "" {
		if err := hub.Verify(bytes.NewReader(data), int64(len(data)), hash); err != nil {
			return nil, about(name, err)
		}
	}
	return bom.Strip(data), nil // as a Windows editor saves it
}
