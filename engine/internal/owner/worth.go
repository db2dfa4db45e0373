package owner

import (
	"context"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/engine/internal/worth"
	"github.com/memstone/memstone/internal/fault"
)

// worth returns nothing if the store's facts are not judged.
func (o *Owner) worth(ctx context.Context, _ wire.Caller, statements []string) ([]float64, error) {
	settings, err := o.backend.Settings(ctx)
	if err != nil || !usesJudge(settings) {
		return nil, err
	}
	j, err := o.models.Judge(ctx)
	if err != nil {
		return nil, fault.Unavailable(err)
	}
	return worth.Of(ctx, j, statements)
}
