// Package dataset reads retrieval test sets into one shape, and downloads the
// public ones.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package dataset

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/memstone/memstone/internal/bom"
)

// Set is a test set.
type Set struct {
	Name    string
	Corpora []Corpus
}

// Corpus is the memories of one scope, with the questions asked of them.
type Corpus struct {
	Name      string
	Memories  []Memory
	Questions []Question
	// Folders are ingested beside the memories. A passage's id is its file's path
	// within the folder, with slashes. A table row's id adds "#" and its number.
	Folders []string
}

// Memory is a text to store. Its ID is unique in its corpus and is never shown
// to the ranking.
type Memory struct {
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Kind    string    `json:"kind,omitempty"`
	Speaker string    `json:"speaker,omitempty"`
	Session string    `json:"session,omitempty"`
	At      time.Time `json:"at,omitzero"`
}

// Searchable is the text led by its speaker, as memstone indexes it.
func (m Memory) Searchable() string {
	if m.Speaker == "" {
		return m.Text
	}
	return m.Speaker + ": " + m.Text
}

// Question is a query with its right answers.
type Question struct {
	Text string
	// Now is when it is asked; zero means the present.
	Now time.Time
	// Groups name the rows of the report that it counts in, beside the total.
	Groups []string
	// Relevant gives each memory that answers it a grade above 0.
	Relevant map[string]int
	// Outdated lists memories that once answered it and should now rank lower.
	Outdated []string
	// Answer is the right answer in words, where the set has one.
	Answer string
}

// Size counts the memories and the questions.
func (s *Set) Size() (memories, questions int) {
	for _, c := range s.Corpora {
		memories, questions = memories+len(c.Memories), questions+len(c.Questions)
	}
	return memories, questions
}

// Sample keeps n questions, evenly spread, and only the corpora that they need.
func (s *Set) Sample(n int) {
	_, total := s.Size()
	if n <= 0 || n >= total {
		return
	}
	i := 0
	for c := range s.Corpora {
		s.Corpora[c].Questions = slices.DeleteFunc(s.Corpora[c].Questions, func(Question) bool {
			i++
			return i*n/total == (i-1)*n/total
		})
	}
	s.dropUnasked()
}

func (s *Set) dropUnasked() {
	s.Corpora = slices.DeleteFunc(s.Corpora, func(c Corpus) bool { return len(c.Questions) == 0 })
}

// finish checks a set that was read from path.
func (s *Set) finish(path string) (*Set, error) {
	if s.dropUnasked(); len(s.Corpora) == 0 {
		return nil, fmt.Errorf("%s holds no question with a known answer; is it in the %s format?", path, s.Name)
	}
	return s, nil
}

// maxLine is the longest line of a JSON Lines file.
const maxLine = 64 << 20

// read hands parse the file at path, without any byte order mark, and names the
// file in an error.
func read(path string, parse func(io.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := parse(bom.Reader(f)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// readLines visits each line of a file that is not blank.
func readLines(path string, visit func(line []byte) error) error {
	return read(path, func(r io.Reader) error {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, maxLine)
		for n := 1; lines.Scan(); n++ {
			if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
				if err := visit(line); err != nil {
					return fmt.Errorf("line %d: %w", n, err)
				}
			}
		}
		return lines.Err()
	})
}

// readJSONLines visits each value of a JSON Lines file.
func readJSONLines[T any](path string, visit func(T) error) error {
	return readLines(path, func(line []byte) error {
		var v T
		if err := json.Unmarshal(line, &v); err != nil {
			return err
		}
		return visit(v)
	})
}

// readArray visits the elements of a JSON array, holding one at a time.
func readArray[T any](path string, visit func(T) error) error {
	return read(path, func(r io.Reader) error {
		d := json.NewDecoder(r)
		if t, err := d.Token(); err != nil || t != json.Delim('[') {
			return fmt.Errorf("want a JSON array")
		}
		for n := 1; d.More(); n++ {
			var v T
			err := d.Decode(&v)
			if err == nil {
				err = visit(v)
			}
			if err != nil {
				return fmt.Errorf("item %d: %w", n, err)
			}
		}
		if _, err := d.Token(); err != nil {
			return fmt.Errorf("the array is cut short: %w", err)
		}
		return nil
	})
}

// scalar is a JSON string or number, as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	var n json.Number
	if data[0] != '"' && json.Unmarshal(data, &n) == nil {
		*s = scalar(n)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

func blank(text string) bool { return len(bytes.TrimSpace([]byte(text))) == 0 }
