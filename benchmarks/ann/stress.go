package ann

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/memstone/memstone/internal/match"
)

// filters searches the default index and a scan, turn about, among random ids.
func (r *runner) filters(ctx context.Context) (results []Filtered, err error) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, share := range []float64{0.5, 0.05, 0.001} {
		r.logf("filtering to %g%%", 100*share)
		allow := new(match.Set)
		for _, id := range rng.Perm(len(r.set.Base))[:max(1, int(share*float64(len(r.set.Base))))] {
			allow.Put(uint32(id), true)
		}
		var answers [][]uint32
		auto, scan := make([]float64, r.Rounds), make([]float64, r.Rounds)
		for round := range r.Rounds {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			answers, auto[round] = r.own["auto"].searchAmong(allow)
			_, scan[round] = r.own["exact"].searchAmong(allow)
		}
		results = append(results, Filtered{share, NewTruth(r.set, allow).Recall(answers), r.rate(auto), r.rate(scan)})
	}
	return results, nil
}

// churn deletes a random half of the default index and puts those vectors back
// under each other's ids. The true neighbours stay the same, so every round can
// be compared with the fresh index, which is round 0.
func (r *runner) churn(ctx context.Context) (results []Churned, err error) {
	o, rng := r.own["auto"], rand.New(rand.NewPCG(2, 2))
	base, origin := slices.Clone(r.set.Base), make([]uint32, len(r.set.Base))
	for id := range origin {
		origin[id] = uint32(id)
	}
	for round, took := 0, 0.0; ; round++ {
		bytes := o.x.Bytes()
		if _, err := o.reopen(); err != nil {
			return nil, err
		}
		o.searchAmong(o.admitAll) // to map the pages in
		answers, seconds := o.searchAmong(o.admitAll)
		for _, ids := range answers {
			for i, id := range ids {
				ids[i] = origin[id]
			}
		}
		results = append(results, Churned{round, r.truth.Recall(answers), r.rate([]float64{seconds}), bytes, int64(len(o.file)), took})
		if round == r.Churn {
			return results, nil
		}
		r.logf("churning, round %d of %d", round+1, r.Churn)
		ids := make([]uint32, len(base)/2)
		for i, id := range rng.Perm(len(base))[:len(ids)] {
			ids[i] = uint32(id)
		}
		rng.Shuffle(len(ids), func(i, j int) {
			a, b := ids[i], ids[j]
			base[a], base[b], origin[a], origin[b] = base[b], base[a], origin[b], origin[a]
		})
		elapsed := buildStopwatch()
		o.x.Delete(ids)
		if err := o.put(ctx, ids, base); err != nil {
			return nil, err
		}
		took = elapsed()
	}
}
