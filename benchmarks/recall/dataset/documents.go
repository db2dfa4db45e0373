package dataset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/memstone/memstone/internal/bom"
)

// BEIR reads a folder in the BEIR layout: corpus.jsonl, queries.jsonl and
// qrels/SPLIT.tsv. A document is its title and its text.
func BEIR(dir, split string) (*Set, error) {
	type line struct {
		ID          scalar `json:"_id"`
		Title, Text string
	}
	judged, err := qrels(filepath.Join(dir, "qrels", split+".tsv"))
	if err != nil {
		return nil, err
	}
	c := Corpus{Name: "corpus"}
	if err := readJSONLines(filepath.Join(dir, "corpus.jsonl"), func(l line) error {
		if text := strings.TrimSpace(l.Title + "\n" + l.Text); text != "" {
			c.Memories = append(c.Memories, Memory{ID: string(l.ID), Text: text, Kind: "chunk"})
		}
		return nil
	}); err != nil {
		return nil, err
	}
	if err := readJSONLines(filepath.Join(dir, "queries.jsonl"), func(l line) error {
		if relevant := judged[string(l.ID)]; relevant != nil && !blank(l.Text) {
			c.Questions = append(c.Questions, Question{Text: l.Text, Relevant: relevant})
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return (&Set{Name: "beir", Corpora: []Corpus{c}}).finish(dir)
}

// qrels reads the grades above 0, by query and document.
func qrels(path string) (map[string]map[string]int, error) {
	judged := map[string]map[string]int{}
	return judged, readLines(path, func(line []byte) error {
		fields := strings.Split(string(line), "\t")
		if fields[0] == "query-id" {
			return nil
		}
		grade, err := strconv.Atoi(fields[len(fields)-1])
		if err != nil || len(fields) != 3 {
			return fmt.Errorf("want a query id, a document id and a whole number, with tabs between them")
		}
		if grade > 0 {
			if judged[fields[0]] == nil {
				judged[fields[0]] = map[string]int{}
			}
			judged[fields[0]][fields[1]] = grade
		}
		return nil
	})
}

type squadParagraph struct {
	Context string
	QAs     []struct {
		ID         scalar
		Question   string
		Impossible bool `json:"is_impossible"`
	}
}

// SQuAD reads a file in the SQuAD layout, where a question's one right memory is
// its paragraph. If translated names a second such file, the questions' words
// come from there, matched by id.
func SQuAD(path, translated string) (*Set, error) {
	paragraphs, err := squadParagraphs(path)
	if err != nil {
		return nil, err
	}
	wording := map[scalar]string{}
	if translated != "" {
		others, err := squadParagraphs(translated)
		if err != nil {
			return nil, err
		}
		for _, p := range others {
			for _, qa := range p.QAs {
				wording[qa.ID] = qa.Question
			}
		}
	}
	c := Corpus{Name: "paragraphs"}
	for i, p := range paragraphs {
		id := strconv.Itoa(i + 1)
		c.Memories = append(c.Memories, Memory{ID: id, Text: bom.Strip(p.Context), Kind: "chunk"})
		for _, qa := range p.QAs {
			if translated != "" {
				qa.Question = wording[qa.ID]
			}
			if !qa.Impossible && !blank(qa.Question) {
				c.Questions = append(c.Questions, Question{Text: qa.Question, Relevant: map[string]int{id: 1}})
			}
		}
	}
	return (&Set{Name: "squad", Corpora: []Corpus{c}}).finish(cmp.Or(translated, path))
}

func squadParagraphs(path string) (all []squadParagraph, err error) {
	var file struct {
		Data []struct{ Paragraphs []squadParagraph }
	}
	err = read(path, func(r io.Reader) error { return json.NewDecoder(r).Decode(&file) })
	for _, article := range file.Data {
		all = append(all, article.Paragraphs...)
	}
	return all, err
}
