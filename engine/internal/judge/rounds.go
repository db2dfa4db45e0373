package judge

import (
	"context"
	"slices"

	"github.com/memstone/memstone/internal/lang"
)

// Nearly every update and repeat is of one of the three nearest candidates, or of one
// that is about as near as the first. So those are read, and the rest only for as long
// as something is being found.
const (
	alwaysRead     = 3
	firstRoundMost = 6
	firstRoundLag  = 0.15
	laterRound     = 2
)

// readPair is a pair that the model has read.
type readPair struct {
	index int // among the write's pairs
	reading
	signals Signals
}

// readable returns the indexes of the pairs that fit the model's window. The unread end
// of a longer fact could hold the claim that must not be lost.
func (j *Judge) readable(pairs []Pair) []int {
	var readable []int
	for i, p := range pairs {
		if j.model.Fits(textsOf(p)) {
			readable = append(readable, i)
		}
	}
	return readable
}

// readRounds reads as many of a write's readable pairs as are worth it. They come nearest first.
func (j *Judge) readRounds(ctx context.Context, pairs []Pair, readable []int) ([]readPair, error) {
	round := min(alwaysRead, len(readable))
	for round < min(firstRoundMost, len(readable)) && pairs[0].Nearness-pairs[readable[round]].Nearness < firstRoundLag {
		round++
	}

	var readings []reading
	for round > 0 {
		var texts [][2]string
		for _, i := range readable[len(readings):][:round] {
			texts = append(texts, textsOf(pairs[i]))
		}
		more, err := j.read(ctx, texts)
		if err != nil {
			return nil, err
		}
		readings = append(readings, more...)
		farthest := more[max(len(more)-laterRound, 0):]
		if !slices.ContainsFunc(farthest, reading.findsSomething) {
			break
		}
		round = min(laterRound, len(readable)-len(readings))
	}

	read := make([]readPair, len(readings))
	for n, r := range readings {
		others := slices.Concat(readings[:n], readings[n+1:])
		read[n] = readPair{readable[n], r, signalsOf(r, pairs[readable[n]].Nearness, nearestRival(pairs, readable[n]), others)}
	}
	return read, nil
}

// nearestRival returns the nearness that a pair lags behind. Across alphabets nearness is
// little more than a guess, so such a pair is no rival to one within an alphabet.
func nearestRival(pairs []Pair, i int) float64 {
	withinOne := func(p Pair) bool { return lang.Cyrillic(p.Old.Text) == lang.Cyrillic(p.New.Text) }
	if !withinOne(pairs[i]) {
		return pairs[0].Nearness
	}
	return pairs[slices.IndexFunc(pairs, withinOne)].Nearness
}

// Signals returns what Decide would weigh, by the index of each pair that it would read.
// It is for fitting the calibration.
func (j *Judge) Signals(ctx context.Context, pairs []Pair) (map[int]Signals, error) {
	read, err := j.readRounds(ctx, pairs, j.readable(pairs))
	signals := map[int]Signals{}
	for _, r := range read {
		signals[r.index] = r.signals
	}
	return signals, err
}

func textsOf(p Pair) [2]string { return [2]string{p.Old.Text, p.New.Text} }
