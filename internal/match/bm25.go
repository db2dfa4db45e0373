package match

import "math"

// The parameters of BM25. A term that occurs tf times in a text scores
//
//	weight * tf * (K1+1) / (tf + K1*(1 - B + B*length/avgLength))
const (
	K1 = 1.2  // how slowly repeats of a term stop counting
	B  = 0.75 // how much a long text is marked down
)

// IDF is the weight of a term that freq of docs texts hold. It is never negative.
func IDF(docs, freq int) float32 {
	return float32(math.Log1p((float64(max(docs-freq, 0)) + 0.5) / (float64(freq) + 0.5)))
}
