package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/span"
)

// Config returns the store's settings, with the defaults of those that are not set.
func (e *Engine) Config(ctx context.Context) (map[string]string, error) {
	return callStore(ctx, e, wire.Config, wire.None{})
}

// Configure changes a setting, which is kept in the store and holds for every
// process. An empty value restores the default. The settings are:
//
//	judge                  on or off
//	judge.policy           retire, or flag to retire and merge nothing on a judge's word
//	time_zone              an IANA name, for plain dates, "yesterday" and dates shown; UTC until set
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
	_, err := callStore(ctx, e, wire.Configure, wire.Setting{Key: key, Value: value})
	return err
}

// settingChecks has the check of each setting's value.
var settingChecks = map[string]func(value string) error{
	wire.JudgeSetting:   either(wire.JudgeSetting, wire.On, wire.Off),
	wire.PolicySetting:  either(wire.PolicySetting, wire.PolicyRetire, wire.PolicyFlag),
	wire.ZoneSetting:    checkZone,
	wire.BaseURLSetting: checkBaseURL,
	"decay.half_life":   checkHalfLife,
	"decay.floor":       checkFloor,
	"llm.base_url":      checkBaseURL,
	"llm.model":         func(name string) error { return limit.CheckName("the model's name", name, limit.Tag) },
}

func checkSetting(key, value string) error {
	if key == "model" {
		return fault.Advise(fault.Invalid("the model is no setting; reembed the store to change it"), fault.Reembed)
	}
	parts := strings.Split(key, ".")
	if len(parts) == 3 && parts[0] == "decay" && limit.CheckKind(parts[1]) == nil {
		key = "decay." + parts[2]
	}
	check, known := settingChecks[key]
	if !known {
		names := strings.Join(slices.Sorted(maps.Keys(settingChecks)), ", ")
		return fault.Invalid("unknown setting %.40q; there are %s, and decay.KIND.* for one kind. API keys are never stored", key, names)
	}
	if value == "" {
		return nil
	}
	return check(value)
}

func either(key, one, other string) func(string) error {
	return func(value string) error {
		if value != one && value != other {
			return fault.Invalid("%s must be %s or %s", key, one, other)
		}
		return nil
	}
}

func checkHalfLife(value string) error {
	if value == wire.Off {
		return nil
	}
	_, err := span.Duration(value)
	return err
}

func checkFloor(value string) error {
	if floor, ok := finite(value); !ok || floor < 0 || floor > 1 {
		return fault.Invalid("the decay floor must be a number from 0 to 1")
	}
	return nil
}
