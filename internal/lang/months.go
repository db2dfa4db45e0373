package lang

import (
	"iter"
	"maps"
	"strings"
	"sync"
	"time"
)

var months = sync.OnceValue(func() map[string]time.Month {
	byName := map[string]time.Month{}
	for i, names := range []string{
		"january jan янв январ(ь,я,е,ю)",
		"february feb фев февр феврал(ь,я,е,ю)",
		"march mar мар март(,а,е,у)",
		"april apr апр апрел(ь,я,е,ю)",
		"may ма(й,я,е,ю)",
		"june jun июн(,ь,я,е,ю)",
		"july jul июл(,ь,я,е,ю)",
		"august aug авг август(,а,е,у)",
		"september sep sept сен сент сентябр(ь,я,е,ю)",
		"october oct окт октябр(ь,я,е,ю)",
		"november nov ноя нояб ноябр(ь,я,е,ю)",
		"december dec дек декабр(ь,я,е,ю)",
	} {
		for name := range Set(names) {
			byName[name] = time.Month(i + 1)
		}
	}
	return byName
})

// Month returns the month that a word names, in full or in short, in any Russian case.
func Month(word string) (time.Month, bool) {
	month, ok := months()[strings.ToLower(word)]
	return month, ok
}

// Months yields every word that Month knows, in lower case.
func Months() iter.Seq2[string, time.Month] { return maps.All(months()) }
