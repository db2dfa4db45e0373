package judge

import (
	_ "embed"
	"encoding/json"
)

// The model sees one pair, and was trained mostly on hard ones. Logistic regressions that
// also see the rest of the write turn what it says into probabilities.

// calibrationFile is written by the command in fit/, and belongs to one adapter.
//
//go:embed calibration.json
var calibrationFile []byte

// Calibration has a weight, in log-odds, for each of the Signals.
type Calibration struct {
	Adapter string  `json:"adapter"`
	Weights Signals `json:"weights"`
}

// Signals are the inputs of the two regressions for one pair.
type Signals struct {
	// Change has 1, the model's logit, the pair's lag, and the mean logit of the others.
	Change [4]float64 `json:"change"`
	// Same has 1, the model's logit, and the pair's nearness.
	Same [3]float64 `json:"same"`
}

const (
	// A fact is seldom about another if a nearer one is there. A candidate's lag is how far
	// it is behind the nearest, up to maxLag.
	maxLag = 0.5
	// A text that announces a change makes every candidate look ended, which the mean logit
	// of the others shows. usualLogit stands in for two more of them, to steady the mean.
	usualLogit = -4.5
	// A repeat is nearly always near, so nearness counts for it, up to maxNearness.
	// usualNearness stands in for one that is not known.
	maxNearness   = 1.4
	usualNearness = 1.1
)

// chances are the calibrated probabilities for a pair.
type chances struct {
	change  float64 // the newer fact makes some of the older one untrue
	same    float64 // it says the same
	related float64 // they are about the same matter
}

func parseCalibration() (c Calibration, err error) {
	err = json.Unmarshal(calibrationFile, &c)
	return c, err
}

// signalsOf sets a reading beside the write's nearest candidate and its other readings.
// A nearness of 0 is not known.
func signalsOf(r reading, nearness, nearest float64, others []reading) Signals {
	lag := min(max(nearest-nearness, 0), maxLag)
	if nearness == 0 {
		lag = 0
		nearness = usualNearness
	}
	sum := 2 * usualLogit
	for _, other := range others {
		sum += other.changeLogit()
	}
	return Signals{
		Change: [...]float64{1, r.changeLogit(), lag, sum / float64(len(others)+2)},
		Same:   [...]float64{1, logit(r.same), min(nearness, maxNearness)},
	}
}

func (c Calibration) chances(r reading, s Signals) chances {
	const lag = 2
	w := c.Weights
	return chances{
		change:  sigmoid(dot(w.Change[:], s.Change[:])),
		same:    sigmoid(dot(w.Same[:], s.Same[:])),
		related: sigmoid(logit(r.related) + w.Change[lag]*s.Change[lag]),
	}
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
