package lang

import (
	"slices"
	"testing"
)

func TestWhom(t *testing.T) {
	for _, c := range []struct {
		a, b   string
		shared bool
	}{
		{"what do I drive?", "My car is red", true},
		{"what do I drive?", "My uncle drives a van", false},
		{"who do I live with?", "My brother lives with me", true},
		{"how are my parents?", "Мама вышла на пенсию", true},
		{"how is my son?", "I am well", false},
		{"где я работаю?", "Работаю в порту", true},
		{"where is my family?", "Our daughter is in Riga", true},
	} {
		if shared := Whom(c.a)&Whom(c.b) != 0; shared != c.shared {
			t.Errorf("%q and %q: sharing a person should be %v", c.a, c.b, c.shared)
		}
	}
	if people := Whom("The US office opens at 9"); people != 0 {
		t.Errorf("found the people %b", people)
	}
}

func TestAsksWhatYouSaid(t *testing.T) {
	for text, want := range map[string]bool{
		"Which wine did you pick?": true, "the plan you outlined": true, "What was your advice?": true,
		"Что ты мне посоветовал?": true, "напомни твой список": true,
		"Can you suggest a wine?": false, "Do you need my address?": false, "Ты можешь помочь?": false,
	} {
		if AsksWhatYouSaid(text) != want {
			t.Errorf("%q should give %v", text, want)
		}
	}
}

func TestRecallsTalk(t *testing.T) {
	for text, want := range map[string]bool{
		"In our last chat, which inn came first?": true, "О чём мы вчера говорили?": true, "Remind me to call Pia": false,
	} {
		if RecallsTalk(text) != want {
			t.Errorf("%q should give %v", text, want)
		}
	}
}

func TestTransliterations(t *testing.T) {
	for word, want := range map[string]string{"Пермь": "perm", "Хабаровск": "khabarovsk", "Чикаго": "chicago", "Sochi": "сочи"} {
		if got := Transliterations(word); !slices.Contains(got, want) {
			t.Errorf("%s: got %q, want %s among them", word, got, want)
		}
	}
}
