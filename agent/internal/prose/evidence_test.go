package prose

import "testing"

func TestEvidence(t *testing.T) {
	for _, c := range []struct {
		said, fact string
		want       bool
	}{
		{"i have a cat", "I have a cat named Whiskers", false},
		{"i have a cat", "Whiskers is my cat", false},
		{"i have a cat", "I enjoy sailing", false},
		{"we moved to porto", "I live in Porto", true},
		{"Anna's dog bites", "The dog of Anna bites", true},
		{"Anna has a dog", "Anne has a dog", false},
		{"I have two kids", "I have 2 kids", true},
		{"I have 2 kids", "I have three kids", false},
		{"I am twenty-five", "My age is 25", false}, // no word in common but the number's
		{"I am twenty-five years old", "I am 25 years old", true},
		{"the fee is two hundred", "The fee is 200", true},
		{"the fee is 2", "The fee is two hundred", false},
		{"rent is 1,200", "My rent is 1200", true},
		{"rent is 1200", "My rent is 120", false},
		{"the freezer is at 18", "The freezer is at -18", false},
		{"we run v1.10 of db_main", "We run v1.1 of db_main", false},
		{"we run db_main", "We run db_test", false},
		{"Переехал из Казани к Ивану", "Иван живёт там, куда я переехал. Казань я покинул", true},
		{"Говорил с Марией о работе", "Я говорил с Мариной", false},
		{"У меня трое детей", "У меня 3 детей", true},
		{"У меня трое детей", "У меня пять детей", false},
	} {
		if got := EvidenceOf(c.said).Supports(c.fact); got != c.want {
			t.Errorf("%q supports %q: got %v", c.said, c.fact, got)
		}
	}
}
