package dense

// marks is a set of small numbers that is emptied in time with its size.
type marks struct {
	words []uint64
	list  []uint32
}

// reset empties the set and makes it fit numbers below n.
func (m *marks) reset(n int) {
	for _, i := range m.list {
		m.words[i>>6] = 0
	}
	m.list = m.list[:0]
	if words := n>>6 + 1; words > len(m.words) {
		m.words = make([]uint64, words+words/4)
	}
}

// add reports whether i is new.
func (m *marks) add(i uint32) bool {
	if m.has(i) {
		return false
	}
	m.words[i>>6] |= 1 << (i & 63)
	m.list = append(m.list, i)
	return true
}

func (m *marks) has(i uint32) bool { return m.words[i>>6]&(1<<(i&63)) != 0 }
