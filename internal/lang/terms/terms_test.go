package terms

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnalyze(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "",
		" ... — ":                         "",
		"Running dogs, quickly!":          "run dog quick",
		"Tomas’s sister, the dogs' bowls": "toma sister the dog bowl",
		"don't":                           "don't",
		"Ёжики живут в Москве":            "ежик живут в москв",
		"за\u0301мок, soft\u00adware":     "замок softwar",
		"\ufeffＦｕｌｌ ﬁle STRASSE Straße":     "full file strass strass",
		"Señora at the café":                "senora at the cafe",
		"got ERR_CONN_42.":                  "got err_conn_42 err conn 42",
		"TXN-98765's refund":                "txn-98765 txn 98765 refund",
		"(v1.2.3)":                          "v1.2.3 v1 2 3",
		"mail Ana.Files+x@example.com, now": "mail ana.files+x@example.com ana file x exampl com now",
		"a well-known 3-year-old":           "a well known 3 year old",
		"pi is 3.14 - U.S.A. and/or":        "pi is 3.14 usa and or",
		"__init__ _really_":                 "init realli",
		"Go言語で":                             "go 言 言語 語 語で で",
		"cake🎂time 👍🏽":                      "cake 🎂 time 👍",
		"bad\xffbyte":                       "bad byte",
	} {
		if got := strings.Join(Analyze(text), " "); got != want {
			t.Errorf("Analyze(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWordsNeedNoSpaces(t *testing.T) {
	for query, text := range map[string]string{"京都": "来週の会議は京都で開きます", "猫": "我的猫很好", "서울": "서울에서 만나요"} {
		for _, term := range Analyze(query) {
			if !slices.Contains(Analyze(text), term) {
				t.Errorf("%q lacks the term %q of %q", text, term, query)
			}
		}
	}
}

func TestIsIdentifier(t *testing.T) {
	for _, text := range []string{"ERR_CONN_42", "TXN-98765", "v1.2.3", "ana@example.com", "E1234", "main.go", "10.0.0.1", "2026-03-01"} {
		if term := Analyze(text)[0]; !IsIdentifier(term) || term != strings.ToLower(text) {
			t.Errorf("%q gives %q first, which should be the whole identifier", text, term)
		}
	}
	for _, term := range Analyze("plain well-known 4471 3.14 1,200 10am 2nd 1990s e.g. 5-летний 京都 don't") {
		if IsIdentifier(term) {
			t.Errorf("%q is taken for an identifier", term)
		}
	}
}

func TestIsStop(t *testing.T) {
	got := slices.DeleteFunc(Analyze("Why does she keep bees in May? Где была моя кошка?"), IsStop)
	if want := []string{"keep", "bee", "may", "кошк"}; !slices.Equal(got, want) {
		t.Errorf("content terms = %q, want %q", got, want)
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, seed := range []string{"a-b_c.d@e", "ё京都🎂", "\xff'", "_'s", strings.Repeat("я", 200), strings.Repeat("a1-", 100)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, term := range Analyze(text) {
			if term == "" || len(term) > MaxBytes || !utf8.ValidString(term) {
				t.Fatalf("Analyze(%q) gives the term %q", text, term)
			}
		}
	})
}

func BenchmarkAnalyze(b *testing.B) {
	text := strings.Repeat("We moved the meeting to Thursday because Ana's flight was cancelled. ", 4)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Analyze(text)
	}
}
