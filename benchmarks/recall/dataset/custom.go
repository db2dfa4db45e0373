package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// customLine is a memory if it has Text, a folder if it has Ingest, and a question
// if it has Query.
type customLine struct {
	Scope  string
	Ingest string

	ID                           scalar
	Text, Kind, Speaker, Session string
	At                           instant

	Query, Category    string
	Answer             scalar
	Now                instant
	Relevant, Outdated []scalar
}

// instant is an RFC 3339 time or a plain date.
type instant time.Time

func (t *instant) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if parsed, err := time.Parse(layout, string(text)); err == nil {
			*t = instant(parsed)
			return nil
		}
	}
	return fmt.Errorf("%q is not an RFC 3339 time or a date", text)
}

// Custom reads memories and questions from JSON Lines files. A memory is
// {"id", "text"} with optional "kind", "speaker", "session" and "at". A question
// is {"query", "relevant": [ids]} with optional "now", "category", "answer" and
// "outdated". {"ingest": folder} adds a folder's files, and its path counts from
// the file that names it. Any line may name a "scope". A question follows its memories.
func Custom(paths ...string) (*Set, error) {
	r := customReader{set: &Set{Name: "custom"}, known: map[[2]string]bool{}}
	for _, path := range paths {
		r.dir = filepath.Dir(path)
		if err := readJSONLines(path, r.add); err != nil {
			return nil, err
		}
	}
	return r.set.finish(fmt.Sprint(paths))
}

type customReader struct {
	set   *Set
	dir   string             // of the file in hand
	known map[[2]string]bool // scope and id
}

func (r *customReader) add(l customLine) error {
	scope := cmp.Or(l.Scope, "default")
	at := slices.IndexFunc(r.set.Corpora, func(c Corpus) bool { return c.Name == scope })
	if at < 0 {
		at = len(r.set.Corpora)
		r.set.Corpora = append(r.set.Corpora, Corpus{Name: scope})
	}
	switch c := &r.set.Corpora[at]; {
	case l.Ingest != "":
		return r.addFolder(c, l.Ingest)
	case blank(l.Text) == blank(l.Query):
		return errors.New(`want either "text" (a memory) or "query" (a question)`)
	case blank(l.Query):
		return r.addMemory(c, l)
	default:
		return r.addQuestion(c, l)
	}
}

func (r *customReader) addFolder(c *Corpus, folder string) error {
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(r.dir, folder)
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if _, err := os.ReadDir(folder); err != nil {
		return err
	}
	c.Folders = append(c.Folders, folder)
	return nil
}

// hasFile reports whether an id names a file in one of the folders, or a row of one.
func (c *Corpus) hasFile(id string) bool {
	name := rowSuffix.ReplaceAllString(id, "")
	return slices.ContainsFunc(c.Folders, func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

var rowSuffix = regexp.MustCompile(`#\d+$`)

func (r *customReader) addMemory(c *Corpus, l customLine) error {
	key := [2]string{c.Name, string(l.ID)}
	if l.ID == "" || r.known[key] {
		return fmt.Errorf(`a memory needs an "id" of its own; got %q`, l.ID)
	}
	r.known[key] = true
	kind := "chunk"
	if l.Speaker != "" || l.Session != "" {
		kind = "message"
	}
	c.Memories = append(c.Memories, Memory{
		ID: string(l.ID), Text: l.Text, Kind: cmp.Or(l.Kind, kind), Speaker: l.Speaker, Session: l.Session, At: time.Time(l.At),
	})
	return nil
}

func (r *customReader) addQuestion(c *Corpus, l customLine) error {
	if len(l.Relevant) == 0 {
		return errors.New(`a question needs "relevant": the ids of the memories that answer it`)
	}
	q := Question{Text: l.Query, Now: time.Time(l.Now), Relevant: map[string]int{}, Answer: string(l.Answer)}
	for i, id := range slices.Concat(l.Relevant, l.Outdated) {
		switch {
		case !r.known[[2]string{c.Name, string(id)}] && !c.hasFile(string(id)):
			return fmt.Errorf("no earlier line of scope %q has the id %q", c.Name, id)
		case i < len(l.Relevant):
			q.Relevant[string(id)] = 1
		default:
			q.Outdated = append(q.Outdated, string(id))
		}
	}
	if l.Category != "" {
		q.Groups = []string{l.Category}
	}
	c.Questions = append(c.Questions, q)
	return nil
}
