// Package when finds the stretches of time that English or Russian text names,
// such as "in May 2023", "last week", "3 дня назад" or "в прошлом году".
package when

import "time"

// Range is the time from From up to, but not including, To.
type Range struct {
	From, To time.Time
	// Words are the part of the text that names it.
	Words string
	// Relative marks a time that counts from now, such as "last week".
	Relative bool
	// Vague marks a guess at a word such as "recently".
	Vague bool
}

func stretch(from, to time.Time) Range { return Range{From: from, To: to} }

// openYears is how far a range with no named end reaches.
const openYears = 200

// Find returns the ranges that text names, in its order. Relative words count
// from now, and days begin in now's location. Weeks begin on Monday. A date with
// no year is the latest that has begun, or one in the next few weeks.
func Find(text string, now time.Time) []Range {
	var buffer [64]token
	y, m, d := now.Date()
	p := parser{tokens: tokenize(text, buffer[:0]), today: time.Date(y, m, d, 0, 0, 0, 0, now.Location())}
	var found []Range
	for p.at < len(p.tokens) {
		start := p.at
		if p.peek(0).class != other {
			if r, ok := p.phrase(); ok {
				r.Words = text[p.tokens[start].start:p.tokens[p.at-1].end]
				found = append(found, r)
				continue
			}
		}
		p.at = start + 1
	}
	return found
}

// parser reads tokens from at. A rule that fails may leave at anywhere; try
// puts it back.
type parser struct {
	tokens []token
	at     int
	today  time.Time
}

type rule func(*parser) (Range, bool)

func (p *parser) try(rules ...rule) (Range, bool) {
	start := p.at
	for _, read := range rules {
		if r, ok := read(p); ok {
			return r, true
		}
		p.at = start
	}
	return Range{}, false
}

func (p *parser) peek(offset int) token {
	if i := p.at + offset; i >= 0 && i < len(p.tokens) {
		return p.tokens[i]
	}
	return token{}
}

// take consumes the next token if it is of class c, with any fillers before it.
func (p *parser) take(c class) (int, bool) {
	skip := 0
	for skip < 2 && p.peek(skip).class == filler {
		skip++
	}
	t := p.peek(skip)
	if t.class != c {
		return 0, false
	}
	p.at += skip + 1
	return t.value, true
}

func (p *parser) has(c class) bool {
	_, ok := p.take(c)
	return ok
}

// count consumes a number in digits or words: "3", "a couple of".
func (p *parser) count() (int, bool) {
	if n, ok := p.take(digits); ok {
		return n, true
	}
	n, ok := p.take(amount)
	if next, more := p.take(amount); more {
		n = next
	}
	return n, ok
}

func (p *parser) phrase() (Range, bool) {
	return p.try((*parser).span, (*parser).offset, (*parser).open, (*parser).part, (*parser).date, (*parser).relative)
}

// span reads "between 3 May and 9 June 2023" and "from May to July".
func (p *parser) span() (Range, bool) {
	if !p.has(between) && !p.has(place) {
		return Range{}, false
	}
	start := p.at
	if _, ok := p.date(); !ok || !p.has(and) {
		return Range{}, false
	}
	last, ok := p.date()
	if !ok {
		return Range{}, false
	}
	// The first date may have left its year to the second.
	again := parser{tokens: p.tokens, at: start, today: last.From}
	first, ok := again.date()
	return stretch(first.From, last.To), ok && first.From.Before(last.To)
}

// offset reads "the week before 9 June", "two days after 3 May" and "the Friday
// before 9 June".
func (p *parser) offset() (Range, bool) {
	n, counted := p.count()
	if !counted {
		n = 1
	}
	u, ok := p.take(period)
	wd, named := 0, false
	if !ok {
		if wd, named = p.take(weekday); !named {
			return Range{}, false
		}
	}
	sign := 1
	if p.has(before) {
		sign = -1
	} else if !p.has(after) {
		return Range{}, false
	}
	p.has(and)
	base, ok := p.try((*parser).date, (*parser).relative)
	switch {
	case named:
		return nearestWeekday(base.From, wd, sign), ok
	case u == week && n == 1:
		return stretch(base.From.AddDate(0, 0, min(0, 7*sign)), base.From.AddDate(0, 0, max(0, 8*sign))), ok
	}
	return calendar(base.From, u, sign*n), ok
}

// open reads "before May 2023" and "since last week".
func (p *parser) open() (Range, bool) {
	earlier := p.has(before)
	if !earlier && !p.has(after) {
		return Range{}, false
	}
	p.has(and)
	r, ok := p.try((*parser).part, (*parser).date, (*parser).relative)
	if earlier {
		return stretch(r.From.AddDate(-openYears, 0, 0), r.From), ok
	}
	return stretch(r.From, r.To.AddDate(openYears, 0, 0)), ok
}

// part reads "early May", "the end of 2022" and "the last week of May".
func (p *parser) part() (Range, bool) {
	if n, ok := p.take(third); ok {
		r, ok := p.try((*parser).date, (*parser).relative)
		size := r.To.Sub(r.From) / 3
		from := r.From.Add(time.Duration(n) * size)
		return stretch(from, from.Add(size)), ok
	}
	n, ok := p.take(ordinal)
	if !ok {
		if n, ok = p.take(shift); !ok || n != -1 {
			return Range{}, false
		}
	}
	if u, ok := p.take(period); !ok || u != week && u != weekend {
		return Range{}, false
	}
	p.has(within)
	r, ok := p.date()
	from := r.From.AddDate(0, 0, 7*(n-1))
	if n < 0 {
		from = r.To.AddDate(0, 0, -7)
	}
	return stretch(from, from.AddDate(0, 0, 7)), ok
}
