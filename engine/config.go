package engine

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
	"github.com/memstone/memstone/internal/store"
)

const (
	judgeSetting   = "judge"
	baseURLSetting = "base_url"
	off            = "off"
)

// Config returns the store's settings, with the defaults of those that are not set.
func (e *Engine) Config(ctx context.Context) (map[string]string, error) {
	return configOp.whole(ctx, e, nothing{})
}

var configOp = newOp("config", func(c *core, ctx context.Context, _ caller, _ nothing) (map[string]string, error) {
	s, err := c.backend.Settings(ctx)
	if err != nil {
		return nil, err
	}
	config := map[string]string{"model": s.Space.Model.Name, judgeSetting: "on"}
	if s.Space.BaseURL != "" {
		config[baseURLSetting] = s.Space.BaseURL
	}
	maps.Copy(config, s.Config)
	for _, kind := range []string{record.Fact, record.Message, record.Chunk, record.Note} {
		curve := decayOf(s.Config)(kind)
		config["decay."+kind+".half_life"] = span.Format(curve.HalfLife)
		config["decay."+kind+".floor"] = Number(curve.Floor).String()
	}
	return config, nil
})

// Configure changes a setting, which is kept in the store and holds for every
// process. An empty value restores the default. The settings are:
//
//	judge                  on or off
//	decay.half_life        a duration such as 90d, or off
//	decay.floor            from 0 to 1
//	decay.KIND.half_life   the same, for one kind
//	decay.KIND.floor
//	base_url               the server of an "openai:" model
//	llm.model              the chat model for extracting, judging and answering
//	llm.base_url           its server
//
// API keys are never stored.
func (e *Engine) Configure(ctx context.Context, key, value string) error {
	if err := checkSetting(key, value); err != nil {
		return err
	}
	_, err := configureOp.whole(ctx, e, [2]string{key, value})
	return err
}

var configureOp = newOp("configure", func(c *core, ctx context.Context, _ caller, setting [2]string) (nothing, error) {
	key, value := setting[0], setting[1]
	return nothing{}, c.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		switch {
		case key == baseURLSetting && !strings.HasPrefix(s.Space.Model.Name, openAIPrefix):
			return fault.Invalid("the store's model %s has no base URL", s.Space.Model.Name)
		case key == baseURLSetting:
			s.Space.BaseURL = strings.TrimRight(cmp.Or(value, defaultBaseURL), "/")
		case value == "":
			delete(s.Config, key)
		case s.Config == nil:
			s.Config = map[string]string{key: value}
		default:
			s.Config[key] = value
		}
		return nil
	})
})

func checkSetting(key, value string) error {
	parts := strings.Split(key, ".")
	if len(parts) == 3 && parts[0] == "decay" && checkKind(parts[1]) == nil {
		key = "decay." + parts[2]
	}
	var err error
	switch key {
	case judgeSetting:
		if value != "on" && value != off {
			err = fault.Invalid("judge must be on or off")
		}
	case "decay.half_life":
		if value != off {
			_, err = span.Duration(value)
		}
	case "decay.floor":
		if floor, ok := finite(value); !ok || floor < 0 || floor > 1 {
			err = fault.Invalid("the decay floor must be a number from 0 to 1")
		}
	case baseURLSetting, "llm.base_url":
		err = checkBaseURL(value)
	case "llm.model":
		err = checkName("the model's name", value, maxTag)
	case "model":
		return fault.Invalid("the model is changed with `memstone reembed --model M`")
	default:
		return fault.Invalid("unknown setting %.40q; there are judge, decay[.KIND].half_life, decay[.KIND].floor, base_url, llm.model and llm.base_url. API keys are never stored", key)
	}
	if value == "" {
		return nil
	}
	return err
}

// decayOf returns each kind's curve: its own setting, else the store's, else the default.
func decayOf(config map[string]string) func(kind string) decay.Curve {
	if len(config) == 0 {
		return rank.DefaultDecay
	}
	curves := map[string]decay.Curve{}
	return func(kind string) decay.Curve {
		curve, known := curves[kind]
		if known {
			return curve
		}
		curve = rank.DefaultDecay(kind)
		if text := cmp.Or(config["decay."+kind+".half_life"], config["decay.half_life"]); text != "" {
			curve.HalfLife, _ = span.Duration(text) // "off" is no duration, and gives 0
		}
		if floor, err := strconv.ParseFloat(cmp.Or(config["decay."+kind+".floor"], config["decay.floor"]), 64); err == nil {
			curve.Floor = floor
		}
		curves[kind] = curve
		return curve
	}
}
