package when

import "time"

// latelyDays is how far back "recently" reaches.
const latelyDays = 14

// relative reads a time that counts from today.
func (p *parser) relative() (Range, bool) {
	r, ok := p.try((*parser).namedDay, (*parser).counted, (*parser).trailing, (*parser).shifted, (*parser).bareWeekday)
	r.Relative = true
	return r, ok
}

// namedDay reads "yesterday" and "recently".
func (p *parser) namedDay() (Range, bool) {
	if n, ok := p.take(dayName); ok {
		return calendar(p.today, day, n), true
	}
	return Range{From: p.today.AddDate(0, 0, -latelyDays), To: p.today.AddDate(0, 0, 1), Vague: true}, p.has(lately)
}

// counted reads "three days ago", "неделю назад" and "in two weeks".
func (p *parser) counted() (Range, bool) {
	ahead := p.has(within)
	n, ok := p.count()
	if !ok {
		n = 1
	}
	u, ok := p.take(period)
	if p.has(ago) {
		return calendar(p.today, u, -n), ok
	}
	return calendar(p.today, u, n), ok && ahead && p.peek(-2).class != filler
}

// trailing reads "the last three days", which end today.
func (p *parser) trailing() (Range, bool) {
	if s, ok := p.take(shift); !ok || s != -1 {
		return Range{}, false
	}
	n, counted := p.count()
	u, ok := p.take(period)
	return stretch(add(p.today, u, -n), p.today.AddDate(0, 0, 1)), ok && counted
}

// shifted reads "last week", "next Friday", "this morning" and "прошлым летом".
func (p *parser) shifted() (Range, bool) {
	n, ok := p.take(shift)
	if !ok {
		return Range{}, false
	}
	if p.peek(0).class == shift { // "this past weekend"
		n, _ = p.take(shift)
	}
	t := p.peek(0)
	p.at++
	switch t.class {
	case period:
		return calendar(p.today, t.value, n), true
	case daytime:
		return calendar(p.today, day, n), true
	case weekday:
		if n == 0 {
			return calendar(calendar(p.today, week, 0).From, day, (t.value+6)%7), true
		}
		return nearestWeekday(p.today, t.value, n), true
	case monthName:
		return p.yearly(t.value, 1, n), n != 0 || !t.weak // "this may help"
	case season:
		return p.yearly(t.value, 3, n), true
	}
	return Range{}, false
}

// bareWeekday reads "on Friday" as the latest one, today included.
func (p *parser) bareWeekday() (Range, bool) {
	wd, ok := p.take(weekday)
	return nearestWeekday(p.today.AddDate(0, 0, 1), wd, -1), ok && (!p.peek(-1).weak || p.led())
}

// yearly returns the stretch of months from m that last ended (n < 0), that
// begins next (n > 0) or that is nearest.
func (p *parser) yearly(m, months, n int) Range {
	y := p.today.Year() + 1
	limit := p.today
	switch {
	case n < 0:
		limit = limit.AddDate(0, -months, 0)
	case n == 0:
		limit = limit.AddDate(0, 5, 0)
	}
	for p.months(y, m, months).From.After(limit) {
		y--
	}
	if n < 0 {
		n++
	}
	return p.months(y+n, m, months)
}

// nearestWeekday returns the nth such weekday after t, or before it if n < 0.
func nearestWeekday(t time.Time, wd, n int) Range {
	ahead := (wd - int(t.Weekday()) + 7) % 7
	if n > 0 && ahead > 0 {
		n--
	}
	return calendar(t, day, ahead+7*n)
}

// calendar returns the whole unit that lies n units from the one holding the
// day t.
func calendar(t time.Time, u unit, n int) Range {
	switch u {
	case week, weekend:
		t = t.AddDate(0, 0, -(int(t.Weekday())+6)%7)
	case month:
		t = t.AddDate(0, 0, 1-t.Day())
	case year:
		t = t.AddDate(0, 0, 1-t.YearDay())
	}
	r := stretch(add(t, u, n), add(t, u, n+1))
	if u == weekend {
		r.From = r.From.AddDate(0, 0, 5)
	}
	return r
}

func add(t time.Time, u unit, n int) time.Time {
	switch u {
	case day:
		return t.AddDate(0, 0, n)
	case month:
		return t.AddDate(0, n, 0)
	case year:
		return t.AddDate(n, 0, 0)
	}
	return t.AddDate(0, 0, 7*n)
}
