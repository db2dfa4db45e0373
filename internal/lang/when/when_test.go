package when

import (
	"strings"
	"testing"
	"time"
)

// now is a Wednesday.
var now = time.Date(2024, 3, 13, 15, 4, 0, 0, time.UTC)

// show gives each range as its first and last day.
func show(ranges []Range) string {
	var parts []string
	for _, r := range ranges {
		parts = append(parts, r.From.Format(time.DateOnly)+" "+r.To.Add(-1).Format(time.DateOnly))
	}
	return strings.Join(parts, ", ")
}

func TestFind(t *testing.T) {
	for want, texts := range map[string][]string{
		"2023-05-01 2023-05-31": {"What happened in May 2023?", "in May", "last May", "в мае 2023 года", "в мае прошлого года", "May of last year"},
		"2023-05-14 2023-05-14": {"on 14 May, 2023", "May 14th, 2023", "the 14th of May", "2023-05-14", "14.05.2023", "5/14/2023", "14 мая 2023 г.", "the Sunday before 16 May 2023"},
		"2024-03-12 2024-03-12": {"yesterday", "Вчера вечером", "last night", "a day ago", "on Tuesday", "last Tuesday", "в прошлый вторник"},
		"2024-03-11 2024-03-11": {"позавчера", "two days ago", "a couple of days ago", "2 дня назад", "the day before yesterday", "this Monday"},
		"2024-03-04 2024-03-10": {"last week", "на прошлой неделе", "неделю назад", "a week ago"},
		"2024-03-09 2024-03-10": {"last weekend", "this past weekend", "в прошлые выходные"},
		"2024-03-06 2024-03-06": {"last Wednesday"},
		"2024-03-15 2024-03-15": {"next Friday", "через два дня", "in 2 days", "послезавтра"},
		"2024-03-20 2024-03-20": {"next Wednesday", "on March 20"},
		"2024-03-10 2024-03-13": {"in the last three days", "за последние 3 дня"},
		"2024-02-01 2024-02-29": {"last month", "в прошлом месяце", "in February"},
		"2023-01-01 2023-12-31": {"last year", "в прошлом году", "in 2023", "за 2023 год", "год назад"},
		"2022-01-01 2022-12-31": {"в позапрошлом году", "two years ago"},
		"2023-06-01 2023-08-31": {"last summer", "прошлым летом", "the summer of 2023", "летом", "between June and August 2023"},
		"2023-12-01 2024-02-29": {"last winter", "this winter"},
		"2023-08-01 2023-08-07": {"the first week of August 2023", "в первую неделю августа"},
		"2023-08-25 2023-08-31": {"the last week of August 2023"},
		"2023-06-21 2023-06-30": {"at the end of June 2023", "в конце июня"},
		"2023-06-02 2023-06-08": {"the week before 9 June 2023"},
		"2021-08-11 2021-08-15": {"between August 11 and August 15 2021", "с 11 августа по 15 августа 2021"},
		"1823-04-01 2023-03-31": {"before April 2023", "до апреля 2023"},

		"2024-03-12 2024-03-12, 2024-03-14 2024-03-14": {"not yesterday but tomorrow"},
		"": {
			"", "You may go", "this may help", "port 2020 is open", "the last one", "I sat down", "version 1.2.3", "3/4/2023",
			"April called", "a spring in the lock", "I came last. Week two was better", "in the day", "рабочая среда", "Марта пришла",
		},
	} {
		for _, text := range texts {
			if got := show(Find(text, now)); got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestDaysBeginInTheCallersZone(t *testing.T) {
	zone := time.FixedZone("", 11*3600)
	got := Find("today", now.In(zone))
	if want := time.Date(2024, 3, 14, 0, 0, 0, 0, zone); len(got) != 1 || !got[0].From.Equal(want) {
		t.Fatalf("got %v, want a range from %v", got, want)
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"the last 0 days", "between 31 May and 2 June 2020", "в конце прошлой недели", "9999 years ago"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, r := range Find(text, now) {
			if !r.From.Before(r.To) || r.Words == "" {
				t.Fatalf("empty range %v", r)
			}
		}
	})
}
