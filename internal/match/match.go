// Package match is the contract between the indexes and the store that feeds
// them. It is internal so that the interfaces can grow.
//
// Ids are dense uint32s chosen by the caller, who reuses the ids it has
// deleted. Every index is safe for concurrent use: searches run beside each
// other and beside one writer.
package match

import "io"

// Hit is an id with its score; higher is better.
type Hit struct {
	ID    uint32
	Score float32
}

// Kind makes vector indexes of one design.
type Kind interface {
	// Name is short and stable, such as "hnsw".
	Name() string
	// New returns an empty index for vectors of the given width.
	New(width int) Vectors
	// Load opens what Save wrote. The index may keep and modify data, which is
	// 64-byte aligned and may be a private mapping of a file. Data that is
	// malformed or was saved by another Kind gives an error, never a panic.
	Load(data []byte) (Vectors, error)
}

// Item is an id with its unit vectors, one for each window of its text.
type Item struct {
	ID      uint32
	Vectors [][]float32
}

// Vectors finds ids by cosine similarity. An id scores as its best vector.
type Vectors interface {
	// Put adds items, replacing any with the same id. A large batch is built on
	// several threads. It keeps no reference to the vectors.
	Put(items []Item) error
	// Delete removes ids; absent ones are ignored.
	Delete(ids []uint32)
	// Search appends to dst the k nearest distinct ids in allow, best first,
	// with rescored cosines. A nil allow admits all. It returns k hits whenever
	// k admitted ids exist.
	Search(dst []Hit, query []float32, k int, allow *Set) []Hit
	// Score sets out[i] to the cosine of ids[i], or to NaN if it is absent.
	Score(query []float32, ids []uint32, out []float32)
	// Has reports whether id is present.
	Has(id uint32) bool
	// Len is the number of ids.
	Len() int
	// Bytes estimates the memory that searches keep hot.
	Bytes() int64
	// Save writes the index with no trace of any deleted or replaced vector.
	// Searches may run meanwhile; writers may not.
	Save(w io.Writer) error
}

// LateLinker is a Vectors that can put off the slow part of a write.
type LateLinker interface {
	// PutUnlinked is a Put that leaves the vectors out of the graph. Searches find
	// them by a scan, until LinkSome or Save has linked them.
	PutUnlinked(items []Item) error
	// LinkSome links a few of them, and reports whether more are left.
	LinkSome() (more bool)
}

// Text is an id with its analysed terms, in order and with repeats.
type Text struct {
	ID    uint32
	Terms []string
}

// Corpus holds the statistics that BM25 needs. Those of several indexes are
// summed, so that scores from different scopes can be compared.
type Corpus struct {
	Docs   int   // texts
	Length int64 // their terms, with repeats
	Freq   []int // for each query term, the texts that hold it
}

// Term is a query term with its weight, normally its inverse document frequency.
type Term struct {
	Text   string
	Weight float32
}

// Keywords finds ids by BM25.
type Keywords interface {
	// Put adds texts, replacing any with the same id.
	Put(texts []Text)
	// Delete removes ids; absent ones are ignored.
	Delete(ids []uint32)
	// Count adds this index's exact statistics for terms to c, whose Freq is as
	// long as terms.
	Count(terms []string, c *Corpus)
	// Search appends to dst the k best ids in allow that hold any of the terms,
	// best first. A nil allow admits all.
	Search(dst []Hit, terms []Term, avgLength float32, k int, allow *Set) []Hit
	// Score sets scores[i] to the BM25 score of ids[i], and sets bit j of
	// matched[i] if it holds terms[j], for the first 64 terms.
	Score(terms []Term, avgLength float32, ids []uint32, scores []float32, matched []uint64)
	// All returns the ids that hold every one of the terms, ascending.
	All(terms []string) []uint32
	// Has reports whether id is present.
	Has(id uint32) bool
	// Len is the number of ids.
	Len() int
	// Bytes estimates the memory in use.
	Bytes() int64
	// Save writes the index with no trace of any term that only deleted or
	// replaced texts held. Searches may run meanwhile; writers may not.
	Save(w io.Writer) error
}
