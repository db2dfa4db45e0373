package dataset

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

func file(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

const (
	locomoFile = `[{"conversation": {"speaker_a": "Ana",
		"session_10_date_time": "9:00 am on 2 June, 2023", "session_10": [{"speaker": "Ben", "dia_id": "D10:1", "text": "Look!", "blip_caption": "a kite"}],
		"session_2_date_time": "1:56 pm on 8 May, 2023", "session_2": [{"speaker": "Ana", "dia_id": "D2:5", "text": "I row."}],
		"session_11_date_time": "9:00 am on 9 June, 2023"},
	"qa": [{"question": "Who?", "answer": 2, "category": 1, "evidence": ["D:2:05; D10:1", "D2:5", "D9:9"]},
		{"question": "Trick?", "category": 5, "evidence": ["D2:5"]}, {"question": "Lost?", "category": 4, "evidence": ["D"]}]}]`
	longMemEvalFile = `[{"question_id": "q1", "question_type": "knowledge-update", "question": "Which floor?", "answer": 6,
		"question_date": "2023/05/30 (Tue) 23:40", "haystack_session_ids": ["x", "answer_y"],
		"haystack_dates": ["2023/05/20 (Sat) 02:21", "2023/05/21 (Sun) 10:00"], "answer_session_ids": ["answer_y"],
		"haystack_sessions": [[{"role": "user", "content": "Hello"}], [{"role": "assistant", "content": ""}, {"role": "user", "content": "Floor 6", "has_answer": true}]]},
	{"question_id": "q2_abs", "question": "Which car?", "question_date": "2023/05/30 (Tue) 23:40",
		"haystack_dates": ["2023/05/20 (Sat) 02:21"], "haystack_sessions": [[{"role": "user", "content": "A bike", "has_answer": true}]]}]`
)

func TestLoCoMo(t *testing.T) {
	set, err := LoCoMo(file(t, "\ufeff"+locomoFile))
	if err != nil {
		t.Fatal(err)
	}
	june := time.Date(2023, 6, 2, 9, 0, 0, 0, time.UTC)
	c := set.Corpora[0]
	equal(t, c.Memories[1], Memory{ID: "D10:1", Text: "Look! a kite", Kind: "message", Speaker: "Ben", Session: "session_10", At: june})
	equal(t, c.Questions, []Question{{
		Text: "Who?", Now: june, Groups: []string{"first four conversations", "multi-hop"}, Relevant: map[string]int{"D2:5": 1, "D10:1": 1}, Answer: "2",
	}})
}

func TestLongMemEval(t *testing.T) {
	set, err := LongMemEval(file(t, longMemEvalFile))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, len(set.Corpora), 1)
	c := set.Corpora[0]
	equal(t, c.Memories[1], Memory{ID: "2:2", Text: "Floor 6", Kind: "message", Speaker: "user", Session: "2", At: time.Date(2023, 5, 21, 10, 0, 0, 0, time.UTC)})
	equal(t, c.Questions[0].Relevant, map[string]int{"2:2": 1})
}

func TestSQuADAcrossLanguages(t *testing.T) {
	set, err := SQuAD(
		file(t, `{"data": [{"paragraphs": [{"context": "Bees dance.", "qas": [{"id": "a", "question": "Who dances?"}, {"id": "b", "question": "Why?"}]}]}]}`),
		file(t, `{"data": [{"paragraphs": [{"context": "Пчёлы танцуют.", "qas": [{"id": "a", "question": "Кто танцует?"}]}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, set.Corpora[0].Memories[0].Text, "Bees dance.")
	equal(t, set.Corpora[0].Questions, []Question{{Text: "Кто танцует?", Relevant: map[string]int{"1": 1}}})
}

func TestCustom(t *testing.T) {
	const memory = `{"id": 1, "text": "Gate code is 7713", "speaker": "Ana", "at": "2024-01-02"}` + "\r\n\r\n"
	set, err := Custom(file(t, memory), file(t, `{"query": "gate?", "relevant": ["1"], "category": "codes"}`))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, set.Corpora[0].Memories[0].Kind, "message")
	equal(t, set.Corpora[0].Questions[0].Groups, []string{"codes"})
	for line, want := range map[string]string{
		`{"query": "q", "relevant": ["2"]}`:               `line 3: no earlier line`,
		`{"query": "q", "relevant": ["1"], "scope": "b"}`: `scope "b"`,
		`{"query": "q"}`:                                   `needs "relevant"`,
		`{"id": "1", "text": "again"}`:                     `"id" of its own`,
		`{"id": "2", "text": "t", "at": "in the morning"}`: `RFC 3339`,
		`{}`: `either "text"`,
		``:   `no question`,
	} {
		if _, err := Custom(file(t, memory+line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestSample(t *testing.T) {
	set := Set{Corpora: []Corpus{{Questions: make([]Question, 1)}, {Questions: make([]Question, 99)}}}
	set.Sample(7)
	_, questions := set.Size()
	equal(t, []int{questions, len(set.Corpora)}, []int{7, 1})
}

func TestPublicSetsHaveTheirKnownSizes(t *testing.T) {
	for name, c := range map[string]struct {
		read func(string) (*Set, error)
		want []int
	}{
		"locomo/locomo10.json": {LoCoMo, []int{5882, 1536}},
		"scifact":              {func(dir string) (*Set, error) { return BEIR(dir, "test") }, []int{5183, 300}},
		"xquad/xquad.ru.json":  {func(path string) (*Set, error) { return SQuAD(path, "") }, []int{240, 1190}},
		"longmemeval-updates/knowledge_update_pairs.jsonl": {Updates, []int{140, 70}},
	} {
		t.Run(name, func(t *testing.T) {
			set, err := c.read(testenv.Data(t, name))
			if err != nil {
				t.Fatal(err)
			}
			memories, questions := set.Size()
			equal(t, []int{memories, questions}, c.want)
		})
	}
}

func TestFetch(t *testing.T) {
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	for name, content := range map[string]string{
		"tiny/corpus.jsonl":   `{"_id": "d", "title": "Bees", "text": "They dance."}`,
		"tiny/queries.jsonl":  `{"_id": "q", "text": "dance"}` + "\n" + `{"_id": "r", "text": "sing"}`,
		"tiny/qrels/test.tsv": "query-id\tcorpus-id\tscore\nq\td\t2\nr\td\t0\n",
	} {
		w, _ := z.Create(name)
		_, _ = w.Write([]byte(content))
	}
	z.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/tiny.zip" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(archive.Bytes())
	}))
	defer server.Close()
	dir, good := t.TempDir(), Source{URL: server.URL + "/tiny.zip"}
	for want, s := range map[string]Source{"404": {URL: server.URL + "/gone.json"}, "SHA-256": {URL: good.URL, SHA256: "00"}} {
		_, err := s.Fetch(t.Context(), dir)
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Fatalf("got %v and %d files, want %s and none", err, len(left), want)
		}
	}
	if _, err := good.Fetch(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	server.Close() // the second time needs no network
	path, err := good.Fetch(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	set, err := BEIR(path, "test")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, set.Corpora[0].Memories[0].Text, "Bees\nThey dance.")
	equal(t, set.Corpora[0].Questions, []Question{{Text: "dance", Relevant: map[string]int{"d": 2}}})
}

// FuzzReaders wants an error or questions that all have answers.
func FuzzReaders(f *testing.F) {
	for _, seed := range []string{locomoFile, longMemEvalFile, locomoFile[:len(locomoFile)-1], "null", "[null]", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		path := file(t, content)
		for _, read := range []func(string) (*Set, error){
			LoCoMo, LongMemEval, Updates,
			func(p string) (*Set, error) { return Custom(p) }, func(p string) (*Set, error) { return SQuAD(p, "") },
		} {
			if set, err := read(path); err == nil && len(set.Corpora[0].Questions[0].Relevant) == 0 {
				t.Fatal("a question has no answer")
			}
		}
	})
}
