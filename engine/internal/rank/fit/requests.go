package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
)

// The columns of a line in training/relevance/requests.
const (
	directColumn   = 1
	implicitColumn = 2
)

// A stream's lines have no dates, so each is a day older than the next of its thread.
var streamStart = time.Date(2025, 8, 1, 0, 0, 0, 0, time.UTC)

// readRequests returns the judge's training streams as scopes of facts, with one column of
// the requests that were written for them. The READMEs there give the formats.
func readRequests(training string, column int) (*dataset.Set, error) {
	streams, err := readSections(filepath.Join(training, "judge", "streams"))
	if err != nil {
		return nil, err
	}
	requests, err := readSections(filepath.Join(training, "relevance", "requests"))
	if err != nil {
		return nil, err
	}
	all := &dataset.Set{}
	for _, asked := range requests {
		i := slices.IndexFunc(streams, func(s section) bool { return s.name == asked.name })
		if i < 0 {
			return nil, fmt.Errorf("there are requests for the unknown stream %s", asked.name)
		}
		c := dataset.Corpus{Name: asked.name, Memories: factsOf(streams[i])}
		for _, line := range asked.lines {
			columns := strings.Split(line, "|")
			if len(columns) <= column {
				continue
			}
			relevant := factsNamed(columns[0], c.Memories)
			for text := range strings.SplitSeq(columns[column], ";") {
				if text = strings.TrimSpace(text); text != "" && len(relevant) > 0 {
					c.Questions = append(c.Questions, dataset.Question{Text: text, Now: streamStart.AddDate(0, 1, 0), Relevant: relevant})
				}
			}
		}
		all.Corpora = append(all.Corpora, c)
	}
	return all, nil
}

// section is what follows a line "= NAME", without comments.
type section struct {
	name  string
	lines []string
}

func readSections(dir string) ([]section, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	if err != nil {
		return nil, err
	}
	var sections []section
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(data)) {
			line = strings.TrimSpace(line)
			switch {
			case strings.HasPrefix(line, "= "):
				sections = append(sections, section{name: strings.Fields(line)[1]})
			case line != "" && line[0] != '#' && len(sections) > 0:
				last := &sections[len(sections)-1]
				last.lines = append(last.lines, line)
			}
		}
	}
	return sections, nil
}

// factsOf returns a stream's lines, each with the id THREAD.LINE.
func factsOf(stream section) []dataset.Memory {
	var facts []dataset.Memory
	thread, number := 0, 0
	for _, line := range stream.lines {
		if strings.HasPrefix(line, "1 ") {
			thread++
			number = 0
		}
		number++
		_, text, _ := strings.Cut(line, " | ")
		id := fmt.Sprintf("%d.%d", thread, number)
		facts = append(facts, dataset.Memory{ID: id, Text: text, Kind: "fact", At: streamStart.AddDate(0, 0, number)})
	}
	return facts
}

// factsNamed reads names such as "2.1,3 4": two lines of a thread, and the whole of another.
func factsNamed(names string, facts []dataset.Memory) map[string]int {
	relevant := map[string]int{}
	for name := range strings.FieldsSeq(names) {
		thread, lines, _ := strings.Cut(name, ".")
		for _, f := range facts {
			line, inThread := strings.CutPrefix(f.ID, thread+".")
			if inThread && (lines == "" || slices.Contains(strings.Split(lines, ","), line)) {
				relevant[f.ID] = 1
			}
		}
	}
	return relevant
}
