package when

import "time"

// soonDays is how far ahead a date with no year may lie.
const soonDays = 31

// date reads a time that is named outright.
func (p *parser) date() (Range, bool) {
	return p.try((*parser).numeric, (*parser).monthDate, (*parser).seasonDate, (*parser).yearDate)
}

// numeric reads 2023-05-14, 2023/05/14 and 14.05.2023, and 5/14/2023 where only
// one order of day and month makes a date.
func (p *parser) numeric() (Range, bool) {
	a, b, c := p.peek(0), p.peek(1), p.peek(2)
	mark := b.joined
	if a.class != digits || b.class != digits || c.class != digits || c.joined != mark || mark != '-' && mark != '.' && mark != '/' {
		return Range{}, false
	}
	p.at += 3
	switch {
	case isYear(a):
		return p.day(a.value, b.value, c.value)
	case !isYear(c):
	case mark == '.' || a.value > 12 || a.value == b.value:
		return p.day(c.value, b.value, a.value)
	case b.value > 12:
		return p.day(c.value, a.value, b.value)
	}
	return Range{}, false
}

// monthDate reads "14 May", "May 14th, 2023", "May 2023" and "in May".
func (p *parser) monthDate() (Range, bool) {
	d := p.dayOfMonth()
	m, ok := p.take(monthName)
	if !ok {
		return Range{}, false
	}
	sure := !p.peek(-1).weak || p.led()
	if d == 0 {
		d = p.dayOfMonth()
	}
	y, dated := p.year()
	if !dated {
		y = p.latestYear(m, max(d, 1))
	}
	if d > 0 {
		return p.day(y, m, d)
	}
	return p.months(y, m, 1), sure || dated
}

// seasonDate reads "summer 2022", "in the spring" and "летом", as the seasons
// fall north of the equator.
func (p *parser) seasonDate() (Range, bool) {
	m, ok := p.take(season)
	if !ok {
		return Range{}, false
	}
	sure := !p.peek(-1).weak || p.led()
	y, dated := p.year()
	switch {
	case !dated:
		return p.months(p.latestYear(m, 1), m, 3), sure
	case m == 12: // the winter at either end of that year
		return p.months(y-1, m, 15), true
	}
	return p.months(y, m, 3), true
}

// yearDate reads "in 2022" and "2022 год". A bare number is no year.
func (p *parser) yearDate() (Range, bool) {
	if !isYear(p.peek(0)) {
		return Range{}, false
	}
	p.at++
	y, next := p.peek(-1).value, p.peek(0)
	return p.months(y, 1, 12), p.led() || next.class == period && next.value == year
}

// led reports whether a word such as "in" stands before the last token taken.
func (p *parser) led() bool {
	lead := p.peek(-2)
	if lead.class == filler {
		lead = p.peek(-3)
	}
	switch lead.class {
	case within, place, before, after, between, third, period:
		return true
	case and:
		return p.peek(-3).class == monthName || p.peek(-3).class == digits
	}
	return false
}

func isYear(t token) bool { return t.class == digits && t.value >= 1900 && t.value < 2200 }

// year consumes "2023", "of 2023" or "last year".
func (p *parser) year() (int, bool) {
	start := p.at
	if y, ok := p.take(digits); ok && isYear(p.peek(-1)) {
		return y, true
	}
	p.at = start
	if n, ok := p.take(shift); ok {
		if u, ok := p.take(period); ok && u == year {
			return p.today.Year() + n, true
		}
	}
	p.at = start
	return 0, false
}

// dayOfMonth consumes a number from 1 to 31, or returns 0.
func (p *parser) dayOfMonth() int {
	t := p.peek(0)
	if t.class != digits && t.class != ordinal || t.value < 1 || t.value > 31 {
		return 0
	}
	p.at++
	return t.value
}

func (p *parser) latestYear(m, d int) int {
	limit := p.today.AddDate(0, 0, soonDays)
	if time.Date(limit.Year(), time.Month(m), d, 0, 0, 0, 0, limit.Location()).After(limit) {
		return limit.Year() - 1
	}
	return limit.Year()
}

func (p *parser) day(y, m, d int) (Range, bool) {
	t := time.Date(y, time.Month(m), d, 0, 0, 0, 0, p.today.Location())
	return calendar(t, day, 0), t.Day() == d && int(t.Month()) == m
}

func (p *parser) months(y, m, n int) Range {
	t := time.Date(y, time.Month(m), 1, 0, 0, 0, 0, p.today.Location())
	return stretch(t, t.AddDate(0, n, 0))
}
