package judge

// The model sees one pair, and was trained mostly on hard ones. What it says is turned
// into a probability by a logistic regression that also sees the rest of the write.
// The weights are in log-odds, and belong to one adapter.
const (
	modelWeight    = 1.48
	nearnessWeight = 0.5
	// A fact is seldom about another if a nearer one is there, so each candidate pays
	// for how far it lags behind the nearest, up to maxLag.
	lagWeight = -10.9
	maxLag    = 0.3
	// A text that announces a change makes every candidate look ended, so each pays for
	// the mean logit of the others. usualLogit stands in for two more of them, which
	// steadies the mean in a small scope.
	othersWeight = -0.75
	usualLogit   = -3.3
	changeBias   = -3.15

	// usualNearness stands in for one that is not known.
	usualNearness = 0.5
)

// chances are the calibrated probabilities for a pair.
type chances struct {
	change  float64 // the newer fact makes some of the older one untrue
	related float64 // they are about the same matter
}

// calibrate weighs a reading against the write's nearest candidate and its other readings.
func calibrate(r reading, nearness, nearest float64, others []reading) chances {
	if nearness == 0 {
		nearness, nearest = usualNearness, usualNearness
	}
	lag := min(max(nearest-nearness, 0), maxLag)
	sum := 2 * usualLogit
	for _, other := range others {
		sum += other.changeLogit()
	}
	mean := sum / float64(len(others)+2)
	return chances{
		change:  sigmoid(modelWeight*r.changeLogit() + nearnessWeight*nearness + lagWeight*lag + othersWeight*mean + changeBias),
		related: sigmoid(logit(r.related) + lagWeight*lag),
	}
}
