package cell

import (
	"math"
	"testing"
	"time"
)

func TestNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"7": 7, "-63,89": -63.89, "$1,036.47": 1036.47, "-$20.00": -20, "$-20": -20, "(1,036.47)": -1036.47, "12.50-": -12.5,
		"1.234,5": 1234.5, "1 234,5": 1234.5, "1'234.50": 1234.5, "−5": -5, "１２．５": 12.5, "1 200 руб.": 1200, "12 GEL": 12,
		"USD 12.50": 12.5, "12,50 €": 12.5, "15%": 15, "-1.03647E+03": -1036.47, "12,34,567.80": 1234567.8, ".5": 0.5, "0,125": 0.125,
		"100.00 DR": -100, "+3": 3, "1,234,567": 1234567, "5 kg": 5, "000012.50": 12.5, "-0.00": 0,
	} {
		n, ok := ParseNumber(text)
		if got := n.Value(0); !ok || got != want || n.Ambiguous() || math.Signbit(got) != math.Signbit(want) {
			t.Errorf("%q is %v (read %v, ambiguous %v), want %v", text, got, ok, n.Ambiguous(), want)
		}
	}
	for _, text := range []string{
		"", "007", "NaN", "Inf", "12E45", "+79991234567", "4111111111111111", "4111 1111 1111 1111", "8-800", "1.2.3", "2024-03-05",
		"about 12", "INV 4471", "TOP-10", "5G", "12:30", "--5", "1,23,4", "0x10", "1_000", "#558", "1e+999",
	} {
		if n, ok := ParseNumber(text); ok {
			t.Errorf("%q was read as %v", text, n.Value(0))
		}
	}
}

func TestANumberWithTwoReadingsKeepsBoth(t *testing.T) {
	n, _ := ParseNumber("1,234")
	if !n.Ambiguous() || n.Shows() != 0 || n.Value('.') != 1234 || n.Value(',') != 1.234 {
		t.Errorf("1,234 is %+v", n)
	}
}

func TestDates(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-01-31": {
			"2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024", "31-JAN-24", "January 31st, 2024",
			"31 января 2024 г.", "31. Januar 2024", "Wed, 31 Jan 2024", "2024年1月31日", "2024-01-31T00:00:00Z", "31 de enero de 2024",
		},
		"2024-01-31 15:04:00":         {"2024-01-31 15:04", "1/31/2024 3:04 PM", "31.01.2024, 15:04"},
		"2024-01-31 15:04:05.5+04:00": {"2024-01-31T15:04:05.500+04:00", "2024-01-31 15:04:05,5 +0400"},
		"2024-01-31 00:30:00-05:00":   {"Jan 31, 2024 12:30 am -05:00"},
	} {
		for _, text := range texts {
			d, ok := ParseDate(text)
			if got, sure := d.Time(0); !ok || !sure || FormatTime(got) != want {
				t.Errorf("%q is %v, want %s", text, got, want)
			}
		}
	}
	for _, text := range []string{"2024-02-30", "13/13/2024", "1.2.10", "10.0.0.1", "31 Foo 2024", "2024-01-31 rent", "2024-01-31 25:00", "20240131"} {
		if d, ok := ParseDate(text); ok {
			t.Errorf("%q was read as %v", text, d)
		}
	}
}

func TestADateWithTwoReadingsNeedsAnOrder(t *testing.T) {
	d, _ := ParseDate("03/04/2024")
	_, sure := d.Time(0)
	dayFirst, _ := d.Time(DayFirst)
	monthFirst, _ := d.Time(MonthFirst)
	if sure || dayFirst.Month() != time.April || monthFirst.Month() != time.March {
		t.Errorf("03/04/2024 is %+v", d)
	}
}

func TestFindDate(t *testing.T) {
	for text, want := range map[string]string{
		"2024-03-15-standup.md": "2024-03-15", "IMG_20240315_1200.txt": "2024-03-15", "[2.0.0] - 2024-03-15": "2024-03-15",
		"Встреча 15 марта 2024": "2024-03-15", "Notes, March 15, 2024": "2024-03-15", "отчёт 15.03.2024.docx": "2024-03-15",
		"notes.2024_03_15.md": "2024-03-15", "Version 10.11.12": "", "INV-2024-001": "", "order 120240315": "",
	} {
		got := ""
		if d, ok := FindDate(text); ok {
			at, _ := d.Time(0)
			got = FormatTime(at)
		}
		if got != want {
			t.Errorf("the date in %q is %q, want %q", text, got, want)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"$1,036.47", "(1 234,5 €)", "1E+3", "31.01.2024 3:04 pm +04", "3 мая 2024"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, ok := ParseNumber(text); ok && (math.IsInf(n.Value('.'), 0) || math.IsNaN(n.Value(','))) {
			t.Errorf("%q is not finite", text)
		}
		FindDate(text)
		if d, ok := ParseDate(text); ok {
			if at, _ := d.Time(DayFirst); at.Year() < 1700 || at.Year() > 2201 {
				t.Errorf("%q is %v", text, at)
			}
		}
	})
}
