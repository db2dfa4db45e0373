package record

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/testkit/filled"
)

func full(text string) *Record {
	return &Record{
		ID: ID{1}, Seq: 2, Version: 3, Kind: Fact, Text: text, Key: "k", Speaker: "Ана", Session: "s",
		Source: Agent, Flags: Pinned | Dependent, Tags: []string{"a", "b"}, Payload: []byte{0, 1},
		Meta: []Field{{Key: "b", Type: BoolField, Text: "true"}, {Key: "n", Type: NumberField, Number: -1.5}, {Key: "s"}},
		At:   -5, Until: 0, Recorded: 7, Confirmed: 8, Expires: 9,
		Outdated:     []Outdated{{Text: "short", By: ID{8}, At: 6}, {Text: "x", At: -1}},
		Settled:      []Settlement{{With: ID{9}, Disputed: true, Until: Never}, {With: ID{3}, Retired: true, PinPassed: true}},
		SupersededBy: ID{2}, Conflicts: []ID{{3}, {4}}, Origins: [][]ID{nil, {{5}, {6}}},
		Decision: Decision{Judge: "j", Reason: "r", Confidence: 0.25, About: []ID{{7}}}, Document: "/d",
		Place: Place{Index: 1, Headings: []string{"h", ""}, Page: 2, FirstLine: 3, LastLine: 4, Sheet: "x", Row: 5, URL: "u"},
	}
}

func TestRoundTrip(t *testing.T) {
	long := strings.Repeat("the same words again ", 500)
	for _, want := range []*Record{full("short"), full(long), {ID: ID{9}, Until: Never, Expires: Never}} {
		data := Encode(want)
		if len(data) > 500 {
			t.Errorf("%d bytes of text took %d", len(want.Text), len(data))
		}
		got, err := Decode(data)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

// A field that the codec forgets comes back empty.
func TestEveryFieldIsStored(t *testing.T) {
	want := filled.Of[Record]()
	want.Source = User
	want.Meta = []Field{{Key: "k", Text: "v"}}
	got, err := Decode(Encode(&want))
	if err != nil {
		t.Fatal(err)
	}
	got.Scope, got.Retention = want.Scope, want.Retention
	if !reflect.DeepEqual(*got, want) {
		t.Errorf("got %+v\nwant %+v", *got, want)
	}
}

func TestTakeWordsLeavesNothingOfTheOldStatement(t *testing.T) {
	r := filled.Of[Record]()
	r.TakeWords(&Record{Expires: 5})
	kept := []string{"ID", "Seq", "Version", "Kind", "Key", "Flags", "At", "Until", "Recorded", "Confirmed", "Expires", "SupersededBy", "Conflicts", "Settled", "Scope", "Retention"}
	if got := filled.Set(r); !slices.Equal(got, kept) || r.Expires != 5 {
		t.Errorf("%v are left, with the expiry %d; want %v and 5", got, r.Expires, kept)
	}
}

func TestDamageIsNoticed(t *testing.T) {
	data := Encode(full("short"))
	for i := range data {
		data[i] ^= 0x10
		if _, err := Decode(data); err == nil {
			t.Errorf("a flipped bit in byte %d went unnoticed", i)
		}
		data[i] ^= 0x10
		if _, err := Decode(data[:i]); err == nil {
			t.Errorf("a cut at byte %d went unnoticed", i)
		}
	}
}

func FuzzDecode(f *testing.F) {
	data := Encode(full("short"))
	f.Add(data[2 : len(data)-4])
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := decodeBody(body)
		if err != nil {
			return
		}
		first := Encode(r)
		again, err := Decode(first)
		if err != nil || string(Encode(again)) != string(first) {
			t.Fatalf("%+v does not survive encoding: %v", r, err)
		}
	})
}

func TestSameWords(t *testing.T) {
	for _, same := range [][2]string{
		{"Pia keeps bees.", "  pia  KEEPS bees!"}, {"Он сказал: «Да»", "он сказал да"},
		{"café", "cafe\u0301"}, {"It’s 5, OK?", "it's 5 ok"}, {"京都です。", "京都です"},
		{"Jean-Luc works at IBM", "jean-luc works at ibm."}, {"Stand-up is at 9 AM", "stand-up is at 9 am"},
		{"Run it with -v.", "run it with -v"}, {"I have 2 Cats", "i have 2 cats"}, {"Use `make`.", "use `make`"},
	} {
		if !SameWords(same[0], same[1]) {
			t.Errorf("%q and %q should fold together", same[0], same[1])
		}
	}
	for _, other := range [][2]string{
		{"it is -5", "it is 5"}, {"1.5 kg", "15 kg"}, {"1,5", "1.5"}, {".5", "5"}, {"likes C++", "likes C"},
		{"code aB3x", "code ab3x"}, {"use getUser", "use getuser"}, {"$5", "€5"}, {"a != b", "a = b"},
		{"edit .env", "edit env"}, {"feels :)", "feels :("}, {"?", "!"}, {"balance (500)", "balance 500"},
		{"delete with git branch -d", "delete with git branch -D"}, {"dates are YYYY-MM-DD", "dates are yyyy-mm-dd"},
		{"run `ls Foo bar`", "run `ls foo bar`"}, {"then cd ..", "then cd ."}, {"test ./...", "test ./"},
		{"the cap is 5 Mb", "the cap is 5 MB"}, {"up to 5 Mbps.", "up to 5 MBps."}, {"build to ./dist", "build to ../dist"},
	} {
		if SameWords(other[0], other[1]) {
			t.Errorf("%q and %q should stay apart", other[0], other[1])
		}
	}
}
