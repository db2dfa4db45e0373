package judge

// The model sees one pair, and was trained mostly on hard ones. What it says is turned
// into probabilities by logistic regressions that also see the rest of the write.
// The weights are in log-odds, and belong to one adapter.
const (
	changeWeight = 0.79
	changeBias   = -2.74
	// A fact is seldom about another if a nearer one is there, so each candidate pays
	// for how far it lags behind the nearest, up to maxLag.
	lagWeight = -6.75
	maxLag    = 0.5
	// A text that announces a change makes every candidate look ended, so each pays for
	// the mean logit of the others. usualLogit stands in for two more of them, which
	// steadies the mean in a small scope.
	othersWeight = -0.46
	usualLogit   = -6.23

	// A repeat is nearly always near, so nearness counts for it, up to maxNearness.
	// usualNearness stands in for one that is not known.
	sameWeight     = 1.14
	sameBias       = -3.52
	nearnessWeight = 3.2
	maxNearness    = 1.4
	usualNearness  = 1.1
)

// chances are the calibrated probabilities for a pair.
type chances struct {
	change  float64 // the newer fact makes some of the older one untrue
	same    float64 // it says the same
	related float64 // they are about the same matter
}

// calibrate weighs a reading against the write's nearest candidate and its other
// readings. A nearness of 0 is not known.
func calibrate(r reading, nearness, nearest float64, others []reading) chances {
	lag := min(max(nearest-nearness, 0), maxLag)
	if nearness == 0 {
		lag = 0
		nearness = usualNearness
	}
	sum := 2 * usualLogit
	for _, other := range others {
		sum += other.changeLogit()
	}
	mean := sum / float64(len(others)+2)
	return chances{
		change:  sigmoid(changeWeight*r.changeLogit() + lagWeight*lag + othersWeight*mean + changeBias),
		same:    sigmoid(sameWeight*logit(r.same) + nearnessWeight*min(nearness, maxNearness) + sameBias),
		related: sigmoid(logit(r.related) + lagWeight*lag),
	}
}
