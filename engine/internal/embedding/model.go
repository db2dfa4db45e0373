// Package embedding turns text into checked unit vectors, and keeps the vectors of
// two models from ever mixing. The owner uses it with a local model, and a caller
// with its own.
package embedding

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// Names and defaults of models.
const (
	NoModel        = "none"
	OpenAIPrefix   = "openai:"
	DefaultBaseURL = "https://api.openai.com/v1"
	DefaultWindow  = 512
)

// IsLocal reports whether the owner of a store runs its model.
func IsLocal(s store.Space) bool {
	return !s.Custom && s.Model.Name != NoModel && !strings.HasPrefix(s.Model.Name, OpenAIPrefix)
}

// ByOwner reports whether the owner can give a store's texts their vectors: it runs
// the model, or there is none and they get no vectors.
func ByOwner(s store.Space) bool { return IsLocal(s) || s.Model.Name == NoModel }

// Same reports whether two models agree in all that is known of both.
func Same(a, b embed.Model) bool {
	return a.Name == b.Name &&
		(a.Revision == b.Revision || a.Revision == "" || b.Revision == "") &&
		(a.Width == b.Width || a.Width == 0 || b.Width == 0)
}

// Learn fills in what was not yet known of a model.
func Learn(known *embed.Model, seen embed.Model) {
	known.Revision = cmp.Or(known.Revision, seen.Revision)
	known.Width = cmp.Or(known.Width, seen.Width)
	known.Window = cmp.Or(known.Window, seen.Window)
}

// CheckModel refuses another model than the store's.
func CheckModel(stored, given embed.Model) error {
	if Same(stored, given) {
		return nil
	}
	err := fault.New(fault.ErrWrongModel, "the store's vectors are from the model %s, not %s; use the store's model, or reembed the store with the other",
		describe(stored), describe(given))
	return fault.Advise(err, fault.Reembed)
}

func describe(m embed.Model) string {
	text := m.Name
	if m.Revision != "" {
		text += fmt.Sprintf(" at %.12s", m.Revision)
	}
	if m.Width != 0 {
		text += fmt.Sprintf(" (width %d)", m.Width)
	}
	return text
}

// CheckWidth refuses a supplied vector of another width than the store's.
func CheckWidth(stored embed.Model, width int) error {
	if stored.Width != 0 && width != stored.Width {
		return fault.Invalid("the vector has width %d, but this store's vectors (model %s) have width %d", width, stored.Name, stored.Width)
	}
	return nil
}

// Normalise returns a copy of v of length 1.
func Normalise(v []float32) ([]float32, error) {
	if len(v) == 0 || len(v) > limit.Width {
		return nil, fault.Invalid("the vector has width %d; it must be from 1 to %d", len(v), limit.Width)
	}
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	if !limit.Finite(squares) {
		return nil, fault.Invalid("the vector holds NaN or an infinity")
	}
	if squares == 0 {
		return nil, fault.Invalid("the vector is all zeros, so it has no direction")
	}
	scale := 1 / math.Sqrt(squares)
	if math.Abs(scale-1) < 1e-6 {
		scale = 1 // so that normalising twice changes nothing
	}
	unit := make([]float32, len(v))
	for i, x := range v {
		unit[i] = float32(float64(x) * scale)
	}
	return unit, nil
}
