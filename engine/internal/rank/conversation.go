package rank

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/memstone/memstone/internal/store"
)

// A turn rarely says all that it is about: the subject came up a little before
// it, or in the question that it answers. So it borrows from the turns around
// it. Distance is measured in text rather than in turns, which makes a burst of
// short messages count as one long one.
const (
	anchors     = 16             // the best turns, whose surroundings are fetched
	reach       = 8              // turns on either side
	halfRunes   = 400            // text between two turns that halves their bond
	halfSilence = 24 * time.Hour // time between them that does
	fromLater   = 0.7            // a later turn's bond, against an earlier one's
)

// addNeighbours adds the turns around the best ones, and links them in order.
func (k *ranker) addNeighbours() error {
	turns := slices.DeleteFunc(slices.Clone(k.pool), func(c *candidate) bool { return !c.isTurn() })
	promise := func(c *candidate) float64 { return c.own + c.signals[period] + c.signals[soonAfter] }
	slices.SortStableFunc(turns, func(a, b *candidate) int { return cmp.Compare(promise(b), promise(a)) })
	turns = turns[:min(anchors, len(turns))]
	around, err := k.Neighbours(refsOf(turns), reach, &k.req.Filter)
	if err != nil {
		return err
	}
	refs := make([]store.Ref, 0, 2*reach*len(turns))
	for _, a := range around {
		refs = append(refs, a.Before...)
		refs = append(refs, a.After...)
	}
	if err := k.add(refs, false); err != nil {
		return err
	}
	for i, a := range around {
		first, last := turns[i], turns[i]
		for _, ref := range a.Before {
			link(k.byRef[ref], first)
			first = first.prev
		}
		for _, ref := range a.After {
			link(last, k.byRef[ref])
			last = last.next
		}
	}
	return nil
}

func link(earlier, later *candidate) {
	earlier.next = later
	later.prev = earlier
}

// contextSignals sets what each turn gains from its conversation. Any other
// memory is its own context, so the kinds stay comparable.
func (k *ranker) contextSignals() {
	sessions := map[uint64]float64{}
	for _, c := range k.pool {
		if c.isTurn() {
			sessions[c.Thread] = max(sessions[c.Thread], c.own)
		}
	}
	for _, c := range k.pool {
		s := &c.signals
		s[session] = c.own * one(k.talk)
		if c.isTurn() {
			s[session] = sessions[c.Thread]
			k.borrow(c)
		}
	}
}

// borrow sets the signals that come from the turns around c.
func (k *ranker) borrow(c *candidate) {
	s := &c.signals
	var bonds [maxTerms]float32 // for each term, the closest turn that holds it
	var held uint64
	visit := func(n *candidate, bond float64) {
		for m := n.Matched &^ c.Matched; m != 0; m &= m - 1 {
			i := bits.TrailingZeros64(m)
			bonds[i] = max(bonds[i], float32(bond*n.density()))
			held |= 1 << i
		}
	}
	bond := 1.0
	for n, i := c.prev, 0; n != nil && i < reach; n, i = n.prev, i+1 {
		bond *= fade(n.next.At-n.At, float64(halfSilence.Microseconds()))
		visit(n, bond)
		bond *= fade(int64(n.Length), halfRunes)
	}
	bond = fromLater
	for n, i := c.next, 0; n != nil && i < reach; n, i = n.next, i+1 {
		bond *= fade(n.At-n.prev.At, float64(halfSilence.Microseconds()))
		visit(n, bond)
		bond *= fade(int64(n.Length), halfRunes)
	}
	var weight float64
	for ; held != 0; held &= held - 1 {
		i := bits.TrailingZeros64(held)
		weight += float64(bonds[i] * k.query.keywords.Terms[i].Weight)
	}
	s[nearWords] = k.query.scale(weight)
	// Until their text is read, any of the other speaker's turns may be a question.
	s[reply], _ = replyTo(c, func(*candidate) bool { return true })
}

// fade is 1 at no distance and a half at half. It stands in for a power of two,
// at a fraction of the cost.
func fade(distance int64, half float64) float64 {
	x := math.Abs(float64(distance)) / half
	return 1 / (1 + x*(0.7+0.3*x))
}

// replyTo finds the best-matching question in the other speaker's last burst
// before c, and returns its match, less for each turn in between.
func replyTo(c *candidate, asks func(*candidate) bool) (match float64, question *candidate) {
	const lookBack, perTurn = 4, 0.8
	bond, answered := 1.0, false
	for n, i := c.prev, 0; n != nil && i < lookBack; n, i = n.prev, i+1 {
		other := n.Speaker != c.Speaker || c.Speaker == ""
		if answered && !other {
			break
		}
		answered = answered || other
		if other && bond*n.own > match && asks(n) {
			match = bond * n.own
			question = n
		}
		bond *= perTurn
	}
	return match, question
}
