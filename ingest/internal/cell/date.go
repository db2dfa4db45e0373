package cell

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/lang"
)

// Date is a date whose order of day and month may be in doubt.
type Date struct {
	dayFirst, monthFirst time.Time // zero where that reading is impossible
	dotted               bool
}

func certain(t time.Time) Date { return Date{dayFirst: t, monthFirst: t} }

// Shows returns the order that the spelling proves, or 0.
func (d Date) Shows() Order {
	switch {
	case d.monthFirst.IsZero():
		return DayFirst
	case d.dayFirst.IsZero():
		return MonthFirst
	}
	return 0
}

// Custom returns the order that the spelling implies, or 0. Those who write
// dates with dots put the day first.
func (d Date) Custom() Order {
	if d.dotted {
		return DayFirst
	}
	return 0
}

// Time returns the date, using order only if the spelling allows both. It
// reports false if the order matters and is unknown.
func (d Date) Time(order Order) (time.Time, bool) {
	if shown := d.Shows(); shown != 0 {
		order = shown
	}
	switch {
	case order == MonthFirst:
		return d.monthFirst, true
	case order == DayFirst || d.dayFirst.Equal(d.monthFirst):
		return d.dayFirst, true
	}
	return time.Time{}, false
}

const (
	yearFirst  = `(\d{4})(?:[-/._]|\. )(\d{1,2})(?:[-/._]|\. )(\d{1,2})`
	yearLast   = `(\d{1,2})([-/.]|\. )(\d{1,2})(?:[-/.']|\. )`
	dayThenMon = `(\d{1,2})(?:st|nd|rd|th|\.)?[-/_ ]?(?:of |de )?(\pL{3,10})\.?,?[-/_ ]?(?:de )?`
	monThenDay = `(\pL{3,10})\.?[-/_ ](\d{1,2})(?:st|nd|rd|th)?,?[-/_ ]`
)

// spelling is one way to write a date.
type spelling struct {
	whole  *regexp.Regexp // at the start of a cell; nil if a cell is not read so
	inside *regexp.Regexp // in a name or heading, where the year must be in full
	read   func(parts []string) Date
}

func spell(pattern, year string, read func([]string) Date) spelling {
	full := strings.Replace(year, `|\d{2}`, "", 1)
	return spelling{regexp.MustCompile(`^` + pattern + year), within(pattern + full), read}
}

func within(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\d.]|\D\.)` + pattern + `(?:\D|$)`)
}

func readYearFirst(p []string) Date { return certain(day(p[0], atoi(p[1]), p[2])) }

var spellings = []spelling{
	spell(yearFirst, "", readYearFirst),
	spell(yearLast, `(\d{4}|\d{2})`, func(p []string) Date {
		if p[1][0] == '.' && len(p[3]) == 2 && len(p[0])+len(p[2]) < 4 {
			return Date{} // 1.2.10 is a version
		}
		return Date{day(p[3], atoi(p[2]), p[0]), day(p[3], atoi(p[0]), p[2]), p[1][0] == '.'}
	}),
	spell(dayThenMon, `(\d{4}|\d{2})`, func(p []string) Date { return certain(day(p[2], month(p[1]), p[0])) }),
	spell(monThenDay, `(\d{4})`, func(p []string) Date { return certain(day(p[2], month(p[0]), p[1])) }),
	spell(`(\d{4})[年년] ?(\d{1,2})[月월] ?(\d{1,2})[日일]`, "", readYearFirst),
	{inside: within(`(20[0-4]\d|199\d)(\d\d)(\d\d)`), read: readYearFirst},
}

var (
	weekday = regexp.MustCompile(`^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? `)
	clock   = regexp.MustCompile(`^(?: ?г\.?| года|\.)?(?:(?:T|,? | ?- ?|,? at |,? в )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?` +
		` ?([AaPp][Mm])? ?(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?(?: [A-Z]{3,4})?)?$`)
)

// ParseDate reads text that is a date, with or without a time. A time without
// an offset is taken as UTC.
func ParseDate(text string) (Date, bool) {
	if len(text) < 6 || len(text) > 64 || !strings.ContainsAny(text, "0123456789") {
		return Date{}, false
	}
	text = text[len(weekday.FindString(text)):]
	for _, s := range spellings {
		if s.whole == nil {
			continue
		}
		if m := s.whole.FindStringSubmatch(text); m != nil {
			if d := s.read(m[1:]); d.valid() {
				return d.at(text[len(m[0]):])
			}
		}
	}
	return Date{}, false
}

// LeadingDate reads a date that has other words after it, as in "04/16/2025 as of 04/15/2025".
func LeadingDate(text string) (Date, bool) {
	if _, whole := ParseDate(text); whole {
		return Date{}, false
	}
	words := strings.SplitN(text, " ", 6)
	for n := len(words) - 1; n > 0; n-- {
		if d, ok := ParseDate(strings.TrimRight(strings.Join(words[:n], " "), ",;")); ok {
			return d, true
		}
	}
	return Date{}, false
}

// FindDate looks for a date inside a name or a heading.
func FindDate(text string) (Date, bool) {
	if !strings.ContainsAny(text, "0123456789") {
		return Date{}, false
	}
	for _, s := range spellings {
		for _, m := range s.inside.FindAllStringSubmatch(text, 4) {
			if d := s.read(m[1:]); d.valid() {
				return d, true
			}
		}
	}
	return Date{}, false
}

func (d Date) valid() bool { return !d.dayFirst.IsZero() || !d.monthFirst.IsZero() }

// at adds the time of day that follows a date.
func (d Date) at(text string) (Date, bool) {
	if text == "" {
		return d, true
	}
	m := clock.FindStringSubmatch(text)
	if m == nil || atoi(m[1]) > 24 || atoi(m[2]) > 59 || atoi(m[3]) > 60 {
		return Date{}, false
	}
	hour := atoi(m[1])
	switch strings.ToLower(m[5]) {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	zone := time.UTC
	if offset := atoi(m[6]+"1") * (atoi(m[7])*3600 + atoi(m[8])*60); offset != 0 {
		zone = time.FixedZone("", offset)
	}
	for _, t := range []*time.Time{&d.dayFirst, &d.monthFirst} {
		if !t.IsZero() {
			*t = time.Date(t.Year(), t.Month(), t.Day(), hour, atoi(m[2]), atoi(m[3]), atoi((m[4] + "000000")[:6])*1000, zone)
		}
	}
	return d, true
}

// day returns the zero time for a day that does not exist.
func day(year string, month int, dayOfMonth string) time.Time {
	y, d := atoi(year), atoi(dayOfMonth)
	if len(year) == 2 {
		if y += 1900; y < 1969 {
			y += 100
		}
	}
	t := time.Date(y, time.Month(month), d, 0, 0, 0, 0, time.UTC)
	if y < 1700 || y > 2200 || int(t.Month()) != month || t.Day() != d {
		return time.Time{}
	}
	return t
}

func atoi(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

// Serial converts a spreadsheet's count of days since 1900.
func Serial(days float64) time.Time {
	return time.Unix(int64(math.Round((days-25569)*86400)), 0).UTC()
}

// DateOfNumber reads a number from a column whose name says that it holds dates:
// a spreadsheet's serial day, YYYYMMDD, or Unix seconds or milliseconds.
func DateOfNumber(n float64) (Date, bool) {
	var t time.Time
	switch {
	case n >= 25569 && n < 73051: // 1970 to 2100
		t = Serial(n)
	case n >= 19000101 && n < 21000101:
		s := strconv.Itoa(int(n))
		t = day(s[:4], atoi(s[4:6]), s[6:])
	case n >= 19700101e6 && n < 21000101e6: // with hours, minutes and seconds
		t, _ = time.Parse("20060102150405", strconv.FormatFloat(n, 'f', 0, 64))
	case n >= 6e8 && n < 4e9:
		t = time.Unix(int64(n), 0).UTC()
	case n >= 6e11 && n < 4e12:
		t = time.UnixMilli(int64(n)).UTC()
	}
	return certain(t), !t.IsZero()
}

// FormatTime writes t in the one form that rows use, whatever their file did.
func FormatTime(t time.Time) string {
	if _, offset := t.Zone(); offset != 0 {
		return t.Format("2006-01-02 15:04:05.999999-07:00")
	}
	return strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999999"), " 00:00:00")
}

// otherMonths has the names in German, Spanish, French, Italian, Portuguese and Dutch that
// differ from the English ones.
var otherMonths = func() map[string]int {
	byName := map[string]int{}
	for i, names := range []string{
		"januar ene enero janv janvier gen gennaio janeiro januari",
		"februar febrero févr février febbraio fev fevereiro februari",
		"mär märz mrz marzo mars março mrt maart",
		"abr abril avr avril aprile",
		"mai mayo mag maggio maio mei",
		"juni junio juin giu giugno junho",
		"juli julio juil juillet lug luglio julho",
		"ago agosto août augustus",
		"septiembre septembre set settembre setembro",
		"okt oktober octubre octobre ott ottobre outubro",
		"noviembre novembre novembro",
		"dez dezember dic diciembre déc décembre dicembre dezembro",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = i + 1
		}
	}
	return byName
}()

// month returns the number of the month that a word names, or 0.
func month(word string) int {
	if m, ok := lang.Month(word); ok {
		return int(m)
	}
	return otherMonths[strings.ToLower(word)]
}

// IsMonth reports whether a word is the name of a month, in full or cut short.
func IsMonth(word string) bool { return len(word) < 24 && month(strings.TrimRight(word, ".,")) != 0 }
