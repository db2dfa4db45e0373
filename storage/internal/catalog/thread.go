package catalog

import (
	"cmp"
	"slices"

	"github.com/memstone/memstone/internal/match"
)

// maxSkipped bounds how many filtered-out records a neighbour may lie beyond.
const maxSkipped = 64

func (c *Catalog) inThreadOrder(a, b uint32) int {
	x, y := &c.rows[a], &c.rows[b]
	return cmp.Or(cmp.Compare(x.position, y.position), cmp.Compare(x.seq, y.seq))
}

func (c *Catalog) thread(slot uint32) {
	if t := c.rows[slot].thread; t != 0 && c.threads != nil {
		i, _ := slices.BinarySearchFunc(c.threads[t], slot, c.inThreadOrder)
		c.threads[t] = slices.Insert(c.threads[t], i, slot)
	}
}

func (c *Catalog) unthread(slot uint32) {
	t := c.rows[slot].thread
	if i, ok := slices.BinarySearchFunc(c.threads[t], slot, c.inThreadOrder); ok {
		if c.threads[t] = slices.Delete(c.threads[t], i, i+1); len(c.threads[t]) == 0 {
			delete(c.threads, t)
		}
	}
}

// members returns a thread's slots in order, building all threads on first use.
func (c *Catalog) members(thread uint64) []uint32 {
	c.lazy.Lock()
	defer c.lazy.Unlock()
	if c.threads == nil {
		c.threads = map[uint64][]uint32{}
		for slot := range c.rows {
			if t := c.rows[slot].thread; t != 0 {
				c.threads[t] = append(c.threads[t], uint32(slot))
			}
		}
		for _, slots := range c.threads {
			slices.SortFunc(slots, c.inThreadOrder)
		}
	}
	return c.threads[thread]
}

// Neighbours returns up to n slots of allow on either side of slot in its
// thread, nearest first.
func (c *Catalog) Neighbours(slot uint32, n int, allow *match.Set) (before, after []uint32) {
	if c.rows[slot].thread == 0 {
		return nil, nil
	}
	members := c.members(c.rows[slot].thread)
	at, _ := slices.BinarySearchFunc(members, slot, c.inThreadOrder)
	walk := func(step int) (found []uint32) {
		for i, skipped := at+step, 0; i >= 0 && i < len(members) && len(found) < n && skipped < maxSkipped; i += step {
			if allow.Has(members[i]) {
				found = append(found, members[i])
			} else {
				skipped++
			}
		}
		return found
	}
	return walk(-1), walk(1)
}
