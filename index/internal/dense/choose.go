package dense

import (
	"slices"

	"github.com/memstone/memstone/index/internal/top"
)

// rank makes slots the candidates for node's links.
func (b *builder) rank(node uint32, slots []uint32) {
	b.aimAt(node)
	b.candidates = b.candidates[:0]
	for i, score := range b.score(slots) {
		b.candidates = append(b.candidates, top.MakeKey(score, slots[i]))
	}
}

// choose adds candidates to have, nearest first, until there are limit links. It
// passes over one that is nearer to a chosen link than to the node, as a walk
// gets there through that link. This keeps links pointing in all directions.
// With leeway, it has to be nearer to that link by that share.
func (b *builder) choose(have []uint32, limit int, leeway float32) []uint32 {
	slices.Sort(b.candidates)
	b.chosen, b.rest = append(b.chosen[:0], have...), b.rest[:0]
	for _, k := range b.candidates {
		b.rest = append(b.rest, k.Of())
	}
	keys, rest := b.candidates, b.rest
	for len(keys) > 0 && len(b.chosen) < limit {
		link := rest[0]
		b.chosen, keys, rest = append(b.chosen, link), keys[1:], rest[1:]
		b.aimAt(link)
		n := 0
		for i, score := range b.score(rest) {
			keys[n], rest[n] = keys[i], rest[i]
			if float32((1+leeway)*(1-score)) >= 1-keys[i].Score() {
				n++
			}
		}
		keys, rest = keys[:n], rest[:n]
	}
	return b.chosen
}

// farther is how many times a node's usual distance makes a link a bridge.
const farther = 3

// thin chooses up to limit links from the candidates, and from those in afar that
// would be bridges.
//
// Within a tight group, such as the rows of one table, every neighbour is about
// as near to an outsider as the node is. So choose would pass over each link out
// of the group, and nothing would lead in or out. Bridges are therefore chosen
// first, and only against each other.
func (b *builder) thin(limit int, leeway float32, afar [][]top.Key) []uint32 {
	slices.Sort(b.candidates)
	if len(b.candidates) <= limit/2 {
		return b.choose(nil, limit, leeway)
	}
	edge := 1 - float32(farther*max(1-b.candidates[limit/2].Score(), 1e-6))
	near := func(k top.Key) bool { return k.Score() >= edge }
	all, n := b.candidates, len(b.candidates)
	for n > 0 && !near(all[n-1]) {
		n--
	}
	for _, keys := range afar {
		all = append(all, keys...)
	}
	bridges := slices.DeleteFunc(all[n:], near)
	slices.Sort(bridges)
	b.candidates = slices.Compact(bridges)
	have := b.choose(nil, limit/4, 0)
	b.candidates = all[:n]
	return b.choose(have, limit, leeway)
}
