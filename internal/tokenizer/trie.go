package tokenizer

import (
	"bytes"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/flat"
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

// newTrie reorders entries. Of equal texts, the last wins.
func newTrie(entries []entry) trie {
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.text, b.text) })
	entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.text == b.text })

	t := trie{labels: []byte{0}}
	for depth, level := 0, [][]entry{entries}; len(level) > 0; depth++ {
		var next [][]entry
		for _, below := range level {
			id := int32(noID)
			if len(below) > 0 && len(below[0].text) == depth {
				id, below = below[0].id, below[1:]
			}
			t.ids, t.first = append(t.ids, id), append(t.first, int32(len(t.labels)))
			for len(below) > 0 {
				label, n := below[0].text[depth], 1
				for n < len(below) && below[n].text[depth] == label {
					n++
				}
				t.labels, next, below = append(t.labels, label), append(next, below[:n]), below[n:]
			}
		}
		level = next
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
