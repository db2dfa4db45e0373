package lines

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Text   string `json:"text"`
	Vector Vector `json:"vector"`
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "{\"text\": \"один\"}\n{\"text\": \"two\"}\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, file := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n\r\n"), strings.TrimSpace(clean), wide} {
		var texts []string
		for line, err := range Read(strings.NewReader(file)) {
			var s sample
			if err != nil || Decode(line, &s) != nil {
				t.Fatalf("%q does not read: %v", file, err)
			}
			texts = append(texts, s.Text)
		}
		if !slices.Equal(texts, []string{"один", "two"}) {
			t.Errorf("%q reads as %q", file, texts)
		}
	}
}

// Cutting the vector out must not change what a good line means.
func FuzzCutVector(f *testing.F) {
	for _, seed := range []string{
		`{"vector" : [ 1, -2.5e-1 ], "text": "]"}`, `{"text": "\"vector\":[1]"}`, `{"text": "vector", "vector": [3]}`,
		`{"vector": null, "text": "]"}`, `{"vector": [1], "vector": [2]}`, `{"vector": []}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := Line{data: []byte(text)}
		var want, got sample
		if Decode(line, &want) != nil {
			return
		}
		line, got.Vector = line.CutVector()
		if err := Decode(line, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}
