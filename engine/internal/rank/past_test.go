package rank

import (
	"testing"
	"time"
)

func TestRequestsAboutThePast(t *testing.T) {
	for text, want := range map[string]bool{
		"What car did I have before?":         true,
		"Where did I use to live?":            true,
		"what was my old address":             true,
		"Who was my previous manager?":        true,
		"Where did I live in 2023?":           true,
		"How has my rent changed?":            true,
		"Где я жил раньше?":                   true,
		"Раньше у меня была другая машина?":   true,
		"Кем она работала до переезда?":       true,
		"Как звали мою бывшую начальницу?":    true,
		"What should I pack before the trip?": false,
		"Where do I live?":                    false,
		"What did I eat yesterday?":           false,
		"How old is my son?":                  false,
		"Что нужно сделать до пятницы?":       false,
		"Не ставь встречи раньше 10":          false,
	} {
		req := Request{Text: text, Now: time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC)}
		if got := req.AsksOfThePast(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
