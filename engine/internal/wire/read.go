package wire

import (
	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Found is a record on its way to a caller, as it stood at the time asked about.
type Found struct {
	Record *record.Record `json:"record"`
	Status record.Status  `json:"status"`
	// Zone names the zone in which its times are shown. It is empty for UTC.
	Zone string `json:"zone,omitzero"`
}

// Selection is a checked filter.
type Selection struct {
	Filter store.Filter `json:"filter"`
	AsOf   *int64       `json:"as_of,omitzero"`
	Now    *int64       `json:"now,omitzero"`
	Wall   Wall         `json:"wall,omitzero"`
}

// Wall says which of a request's times were given with no zone. Such a time crosses as if
// it were UTC, and the owner places it in the request's zone.
type Wall struct {
	From bool `json:"from,omitzero"`
	To   bool `json:"to,omitzero"`
	AsOf bool `json:"as_of,omitzero"`
	Now  bool `json:"now,omitzero"`
}

// AroundRequest asks for a record with N neighbours on either side.
type AroundRequest struct {
	ID record.ID `json:"id"`
	N  int       `json:"n"`
}

// LookupRequest asks for the current record under a key.
type LookupRequest struct {
	Kind string `json:"kind"`
	Key  string `json:"key"`
}

// PageSize is the most records that one view or reply holds while many are read.
const PageSize = 1000

// PageBytes ends such a page sooner if its records are long. The last may pass it.
const PageBytes = 2 << 20

// ListPage answers a ListRequest.
type ListPage struct {
	Found []Found `json:"found,omitzero"`
	More  bool    `json:"more,omitzero"` // another page may follow
}

// ListRequest asks for one page of records.
type ListRequest struct {
	Selection Selection  `json:"selection"`
	Page      store.Page `json:"page"`
	// After, if set, is where the page starts, in place of the page's own position.
	After record.ID `json:"after,omitzero"`
}

// SummarizeRequest counts and sums what a listing selects. The listing's limit is
// for all its pages together, and 0 is none.
type SummarizeRequest struct {
	Listing      ListRequest `json:"listing"`
	Sum          string      `json:"sum,omitzero"`
	Groups       []string    `json:"groups,omitzero"`
	CountRepeats bool        `json:"count_repeats,omitzero"`
}

// Total is a count and, if one was asked for, a sum.
type Total struct {
	Count int      `json:"count"`
	Sum   *float64 `json:"sum,omitzero"`
	// Currencies is set if the request's amounts differ in currency.
	Currencies []CurrencyTotal `json:"currencies,omitzero"`
}

// CurrencyTotal is the sum of the amounts in one currency.
type CurrencyTotal struct {
	Currency string  `json:"currency"`
	Count    int     `json:"count"`
	Sum      float64 `json:"sum"`
}

// Group is the total of the records that have the same values.
type Group struct {
	Values []string `json:"values"`
	Total  Total    `json:"total"`
}

// Summary answers a SummarizeRequest.
type Summary struct {
	Total    Total    `json:"total"`
	Folded   int      `json:"folded,omitzero"`
	Skipped  int      `json:"skipped,omitzero"`
	Groups   []Group  `json:"groups,omitzero"`
	Currency string   `json:"currency,omitzero"`
	Warnings []string `json:"warnings,omitzero"`
}

// Respelled says how the records spell each condition of a selection.
type Respelled struct {
	Spellings []Spellings `json:"spellings"`
	Columns   string      `json:"columns,omitzero"` // the keys that there are, listed for a message
}

// Spellings are the keys and the texts that equal a condition's but for case. They are not
// looked for if some record meets the condition exactly.
type Spellings struct {
	Exact bool     `json:"exact,omitzero"`
	Keys  []string `json:"keys,omitzero"`
	Texts []string `json:"texts,omitzero"`
}

// Mode says what a query is matched by.
type Mode string

// The modes.
const (
	Hybrid  Mode = "hybrid"
	Vector  Mode = "vector"
	Keyword Mode = "keyword"
)

// RecallRequest is a search.
type RecallRequest struct {
	Text      string       `json:"text,omitzero"`
	Vector    []float32    `json:"vector,omitzero"`
	Embedding Embedding    `json:"embedding"`
	Mode      Mode         `json:"mode"`
	K         int          `json:"k"`
	Selection Selection    `json:"selection"`
	Decay     *decay.Curve `json:"decay,omitzero"`
	Minimum   float64      `json:"minimum,omitzero"`
	Explain   bool         `json:"explain,omitzero"`
	Why       record.ID    `json:"why,omitzero"`
	Rerank    bool         `json:"rerank,omitzero"`
	// PerDocument keeps only the best passage of each document.
	PerDocument bool `json:"per_document,omitzero"`
	// Relevant leaves out the hits that do not bear on the query, and gives the rest their companions.
	Relevant bool `json:"relevant,omitzero"`
	// Scores is not nil if the caller has a reranker of its own, and holds what it
	// has said of each passage so far.
	Scores map[string]float32 `json:"scores,omitzero"`
	// Count asks an owner that embeds to fill in the reply's Tokens.
	Count bool `json:"count,omitzero"`
}

// Scoring is part of the reply to any request that searches.
type Scoring struct {
	Embeds
	// Unscored lists passages for the caller's reranker, in place of an answer.
	Unscored []string `json:"unscored,omitzero"`
}

// Pending returns the part of a reply that may ask for more from the caller.
func (s Scoring) Pending() Scoring { return s }

// RecallReply is the answer to a search.
type RecallReply struct {
	Scoring
	Hits     []Hit  `json:"hits,omitzero"`
	MoreRows int    `json:"more_rows,omitzero"`
	Why      string `json:"why,omitzero"`
	// Tokens has the length of each text that the owner's Options.HitTexts gives.
	Tokens []int `json:"tokens,omitzero"`
}

// Hit is a record with its score.
type Hit struct {
	Found     Found   `json:"found"`
	Score     float64 `json:"score"`
	Relevance float64 `json:"relevance"`
	Folded    int     `json:"folded,omitzero"`
	Parts     *Parts  `json:"parts,omitzero"`
}

// Parts are what a score was made of.
type Parts struct {
	Cosine  float64 `json:"cosine"`
	BM25    float64 `json:"bm25"`
	Vector  float64 `json:"vector"`
	Keyword float64 `json:"keyword"`
	Context float64 `json:"context"`
	Speaker float64 `json:"speaker"`
	Time    float64 `json:"time"`
	Prior   float64 `json:"prior"`
	Rerank  float64 `json:"rerank"`
	Decay   float64 `json:"decay"`
	Repeat  float64 `json:"repeat"`
}

// Packing says how a prompt block is to be packed.
type Packing struct {
	Budget       int  `json:"budget"`
	PinnedBudget int  `json:"pinned_budget"`
	Numbered     bool `json:"numbered,omitzero"`
}

// ContextRequest asks for a prompt block. A search with no text or vector takes the
// latest records that pass its filter.
type ContextRequest struct {
	Search  RecallRequest `json:"search"`
	Packing Packing       `json:"packing"`
}

// ContextReply holds the block if the owner has the model's tokenizer. Otherwise it
// holds the candidates for the caller to pack.
type ContextReply struct {
	Scoring
	Block      *Block      `json:"block,omitzero"`
	Candidates *Candidates `json:"candidates,omitzero"`
}

// Bundle is a record with those that it is not shown without, such as its rival or the
// question that it answers.
type Bundle struct {
	Found Found   `json:"found"`
	With  []Found `json:"with,omitzero"`
}

// Candidates are what a block is packed from. Each list has the most useful first, and a
// record may be in several.
type Candidates struct {
	Pinned  []Bundle `json:"pinned,omitzero"`
	Profile []Bundle `json:"profile,omitzero"`
	Found   []Bundle `json:"found,omitzero"`
	// Past says that the request asks how things used to be.
	Past bool `json:"past,omitzero"`
}

// Block is memories packed for a prompt.
type Block struct {
	Text    string   `json:"text"`
	Tokens  int      `json:"tokens"`
	Omitted int      `json:"omitted"`
	IDs     []string `json:"ids"`
	Profile []string `json:"profile"`
}

// ChangesRequest asks how the records that pass a search's filter have changed, from
// From until To. With text or a vector, only changes to or from its hits count.
type ChangesRequest struct {
	Search RecallRequest `json:"search"`
	From   *int64        `json:"from,omitzero"`
	To     *int64        `json:"to,omitzero"`
	Wall   Wall          `json:"wall,omitzero"`
}

// ChangesReply lists changes, oldest first.
type ChangesReply struct {
	Scoring
	Changes []Changed `json:"changes,omitzero"`
}

// Changed is a record, or one claim of it, giving way to another.
type Changed struct {
	At    int64  `json:"at"`
	Old   Found  `json:"old"`
	Claim string `json:"claim,omitzero"`
	New   *Found `json:"new,omitzero"`
}
