package tokenizer

import (
	"bytes"
	"slices"

	"github.com/memstone/memstone/internal/nn/flat"
)

const (
	rootNode = 0
	noNode   = -1
	noID     = -1
)

// trie maps byte strings to ids. Nodes are numbered breadth first, so a node's
// children are consecutive and one vector search of their labels finds an edge.
type trie struct {
	labels []byte  // the byte that leads to each node
	first  []int32 // node n's children are first[n] up to first[n+1]
	ids    []int32 // of the string that ends at each node, or noID
}

type entry struct {
	text string
	id   int32
}

// newTrie sorts the entries a byte at a time, as it makes each level. Of equal
// texts, the last wins.
func newTrie(entries []entry) trie {
	// A key is one more than the entry's next byte, or 0 at its end, and then its index.
	keys := make([]uint64, len(entries))
	for i := range keys {
		keys[i] = uint64(i)
	}
	t := trie{labels: []byte{0}}
	level, next := [][]uint64{keys}, [][]uint64{}
	for depth := 0; len(level) > 0; depth++ {
		for _, below := range level {
			for i, key := range below {
				below[i] = uint64(uint32(key))
				if text := entries[uint32(key)].text; depth < len(text) {
					below[i] |= (uint64(text[depth]) + 1) << 32
				}
			}
			slices.Sort(below)
			t.ids, t.first = append(t.ids, noID), append(t.first, int32(len(t.labels)))
			for len(below) > 0 {
				label, n := below[0]>>32, 1
				for n < len(below) && below[n]>>32 == label {
					n++
				}
				if label == 0 {
					t.ids[len(t.ids)-1] = entries[below[n-1]].id
				} else {
					t.labels, next = append(t.labels, byte(label-1)), append(next, below[:n])
				}
				below = below[n:]
			}
		}
		level, next = next, level[:0]
	}
	t.first = append(t.first, int32(len(t.labels)))
	return t
}

func (t *trie) appendTo(block []byte) []byte {
	return flat.Append(flat.Append(flat.Append(block, t.labels), t.first), t.ids)
}

func readTrie(r *flat.Reader) trie {
	return trie{labels: flat.Next[byte](r), first: flat.Next[int32](r), ids: flat.Next[int32](r)}
}

func (t *trie) consistent() bool {
	return len(t.ids) > 0 && len(t.labels) == len(t.ids) && len(t.first) == len(t.ids)+1
}

func (t *trie) child(node int32, label byte) int32 {
	first := t.first[node]
	i := bytes.IndexByte(t.labels[first:t.first[node+1]], label)
	if i < 0 {
		return noNode
	}
	return first + int32(i)
}

func (t *trie) descend(node int32, text string) int32 {
	for i := 0; i < len(text) && node != noNode; i++ {
		node = t.child(node, text[i])
	}
	return node
}

// longest returns the id and length of the longest string under node that text
// begins with. The length is 0 if there is none.
func (t *trie) longest(node int32, text string) (id int32, length int) {
	for i := 0; i < len(text) && node != noNode; i++ {
		if node = t.child(node, text[i]); node != noNode && t.ids[node] != noID {
			id, length = t.ids[node], i+1
		}
	}
	return id, length
}
