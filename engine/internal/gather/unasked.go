package gather

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Pins gives pinned records their rivals.
func Pins(v rules.View, moment record.Moment, pinned []wire.Found) ([]wire.Bundle, error) {
	bundles := make([]wire.Bundle, len(pinned))
	for i, found := range pinned {
		var err error
		bundles[i], err = withTrustedRivals(v, &store.Filter{Moment: moment}, found)
		if err != nil {
			return nil, err
		}
	}
	return bundles, nil
}

// withTrustedRivals leaves out external rivals, which must not reach every context by
// disputing a memory that does.
func withTrustedRivals(v rules.View, f *store.Filter, found wire.Found) (wire.Bundle, error) {
	rivals, err := passing(v, f, found.Record.Conflicts)
	rivals = slices.DeleteFunc(rivals, func(rival wire.Found) bool {
		return rival.Record.Source == record.External
	})
	return wire.Bundle{Found: found, With: rivals}, err
}

// Opening returns what a context with no query offers beside its profile: by turns, the
// latest records and those of the profile that its share may not have held.
func Opening(v rules.View, f store.Filter, profile []wire.Bundle, latest []wire.Found) ([]wire.Bundle, error) {
	var bundles []wire.Bundle
	for i := range max(len(profile), len(latest)) {
		if i < len(profile) {
			bundles = append(bundles, profile[i])
		}
		if i >= len(latest) {
			continue
		}
		hidden, err := hides(v, &f, latest[i].Record, false)
		if err != nil {
			return nil, err
		}
		rivals, err := passing(v, &f, latest[i].Record.Conflicts)
		if err != nil {
			return nil, err
		}
		if !hidden {
			bundles = append(bundles, wire.Bundle{Found: latest[i], With: rivals})
		}
	}
	return bundles, nil
}
