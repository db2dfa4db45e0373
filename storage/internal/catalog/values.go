package catalog

import "github.com/memstone/memstone/internal/store"

// A filter with AnyOf names a few values, and different ones each time, so remembering
// its result would not help. It is answered from lists of the slots that hold each value.
// They are built for a key when it is first asked about. A list may name a slot twice, or
// one that has lost the value, since every slot in it is tested.

const maxListedKeys = 16

// holders lists the slots that have had each value of one key.
type holders map[uint64][]uint32

// selectByValue is Select for a filter with AnyOf.
func (c *Catalog) selectByValue(f *store.Filter) *selection {
	s := newSelection(*f, 0)
	t := c.compile(f)
	for value := range t.anyOf {
		for _, slot := range c.holdersOf(value.key)[value.value] {
			c.test(s, t, slot, f.Moment)
		}
	}
	return s
}

func (c *Catalog) holdersOf(key uint64) holders {
	c.lazy.Lock()
	defer c.lazy.Unlock()
	if known := c.values[key]; known != nil {
		return known
	}
	found := holders{}
	for slot := range c.rows {
		for _, f := range c.facetsOf(&c.rows[slot]) {
			if f.key == key {
				found[f.value] = append(found[f.value], uint32(slot))
			}
		}
	}
	if c.values == nil || len(c.values) >= maxListedKeys {
		c.values = map[uint64]holders{}
	}
	c.values[key] = found
	return found
}

// noteValues adds a slot to the lists that have been built.
func (c *Catalog) noteValues(slot uint32, facets []facet) {
	for _, f := range facets {
		if known := c.values[f.key]; known != nil {
			known[f.value] = append(known[f.value], slot)
		}
	}
}
