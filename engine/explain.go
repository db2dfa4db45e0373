package engine

import "github.com/memstone/memstone/engine/internal/rank"

// Explanation is what a hit's score was made of:
//
//	(Vector + Keyword + Context + Speaker + Time + Prior + Rerank) × Decay × Repeat
type Explanation struct {
	// Cosine and BM25 are the raw measures behind Vector and Keyword.
	Cosine float64 `json:"cosine"`
	BM25   float64 `json:"bm25"`

	Vector  float64 `json:"vector"`
	Keyword float64 `json:"keyword"`
	Context float64 `json:"context"` // neighbouring turns and the session
	Speaker float64 `json:"speaker"` // the query names its speaker
	Time    float64 `json:"time"`    // the query names its time
	Prior   float64 `json:"prior"`   // its kind and length
	Rerank  float64 `json:"rerank"`

	Decay  float64 `json:"decay"`
	Repeat float64 `json:"repeat"` // below 1 if a better hit says nearly the same
}

func explain(p rank.Parts) *Explanation {
	if !isFinite(p.Cosine) {
		p.Cosine = 0
	}
	return new(Explanation(p))
}
