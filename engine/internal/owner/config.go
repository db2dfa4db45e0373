package owner

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
	"github.com/memstone/memstone/internal/store"
)

// config returns the settings, with the defaults of those that are not set.
func (o *Owner) config(ctx context.Context, _ wire.Caller, _ wire.None) (map[string]string, error) {
	s, err := o.backend.Settings(ctx)
	if err != nil {
		return nil, err
	}
	config := map[string]string{
		"model":            s.Space.Model.Name,
		wire.JudgeSetting:  wire.On,
		wire.ZoneSetting:   "UTC",
		wire.PolicySetting: wire.PolicyRetire,
	}
	if s.Space.BaseURL != "" {
		config[wire.BaseURLSetting] = s.Space.BaseURL
	}
	maps.Copy(config, s.Config)
	curves := decayOf(s.Config)
	for _, kind := range []string{record.Fact, record.Message, record.Chunk, record.Note} {
		config["decay."+kind+".half_life"] = span.Format(curves(kind).HalfLife)
		config["decay."+kind+".floor"] = strconv.FormatFloat(curves(kind).Floor, 'f', -1, 64)
	}
	return config, nil
}

func (o *Owner) configure(ctx context.Context, _ wire.Caller, setting wire.Setting) (wire.None, error) {
	return wire.None{}, o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		switch {
		case setting.Key == wire.BaseURLSetting:
			if !strings.HasPrefix(s.Space.Model.Name, embedding.OpenAIPrefix) {
				return fault.Invalid("the store's model %s has no base URL", s.Space.Model.Name)
			}
			s.Space.BaseURL = strings.TrimRight(cmp.Or(setting.Value, embedding.DefaultBaseURL), "/")
		case setting.Value == "":
			delete(s.Config, setting.Key)
		case s.Config == nil:
			s.Config = map[string]string{setting.Key: setting.Value}
		default:
			s.Config[setting.Key] = setting.Value
		}
		return nil
	})
}

// decayOf returns each kind's curve: its own setting, else the store's, else the default.
func decayOf(config map[string]string) func(kind string) decay.Curve {
	if len(config) == 0 {
		return rank.DefaultDecay
	}
	curves := map[string]decay.Curve{}
	return func(kind string) decay.Curve {
		if curve, known := curves[kind]; known {
			return curve
		}
		setting := func(name string) string { return cmp.Or(config["decay."+kind+"."+name], config["decay."+name]) }
		curve := rank.DefaultDecay(kind)
		if text := setting("half_life"); text != "" {
			curve.HalfLife, _ = span.Duration(text) // "off" is no duration, and gives 0
		}
		if floor, err := strconv.ParseFloat(setting("floor"), 64); err == nil {
			curve.Floor = floor
		}
		curves[kind] = curve
		return curve
	}
}
