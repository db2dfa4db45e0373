// Package facts measures how the engine reconciles facts on write: what it
// merges, retires and flags, and what that costs. It uses the public API alone.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package facts

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/internal/bom"
)

//go:embed fact-pairs.jsonl
var builtIn []byte

// maxFile is the largest data file that Load reads.
const maxFile = 64 << 20

// What should happen to a pair.
const (
	ExpectKeep      = "keep"
	ExpectSupersede = "supersede"
	ExpectDuplicate = "duplicate"
	ExpectDistinct  = "distinct" // anything but a merge
)

var expectations = []string{ExpectKeep, ExpectSupersede, ExpectDuplicate, ExpectDistinct}

// Pair is two facts, written in this order into an empty scope.
type Pair struct {
	Old    string `json:"old"`
	New    string `json:"new"`
	Expect string `json:"expect"`
	Lang   string `json:"lang,omitempty"`
	Kind   string `json:"kind,omitempty"`
}

// Fact is one of a stream of facts that share a scope.
type Fact struct {
	Text string
	// Replaced says that a later fact of the stream should retire it.
	Replaced bool
}

// Set is pairs, plain streams or labelled streams.
type Set struct {
	Name     string
	Pairs    []Pair
	Streams  [][]Fact
	Labelled []Stream
}

// BuiltIn returns the project's own model-labelled pairs.
func BuiltIn() (Set, error) {
	set, err := parse(builtIn)
	set.Name = "fact-pairs"
	return set, err
}

// Half keeps "all" the pairs, the "tuning" half, which is every other pair from the
// first, or the "held-out" rest.
func (s Set) Half(half string) (Set, error) {
	if !slices.Contains([]string{"all", "tuning", "held-out"}, half) {
		return Set{}, fmt.Errorf("unknown half %q; choose all, tuning or held-out", half)
	}
	all := s.Pairs
	s.Name, s.Pairs = s.Name+" ("+half+")", nil
	for i, p := range all {
		if half == "all" || (half == "tuning") == (i%2 == 0) {
			s.Pairs = append(s.Pairs, p)
		}
	}
	return s, nil
}

// Load reads a file, or a folder's only data file, and tells its layout from
// its content: JSON Lines of Pair or of Statement and Question,
// FactConsolidation, LoCoMo (its observations), Breaking NLI, PAWS or STS-B.
func Load(path string) (Set, error) {
	if entries, err := os.ReadDir(path); err == nil {
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
			return !slices.Contains([]string{".jsonl", ".json", ".tsv", ".csv"}, filepath.Ext(e.Name()))
		})
		if len(entries) != 1 {
			return Set{}, fmt.Errorf("%s has %d data files; name one file", path, len(entries))
		}
		path = filepath.Join(path, entries[0].Name())
	}
	f, err := os.Open(path)
	if err != nil {
		return Set{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if err == nil && len(data) > maxFile {
		err = fmt.Errorf("it is over the limit of %d MB; use a part of it", maxFile>>20)
	}
	var set Set
	if err == nil {
		set, err = parse(data)
	}
	if err != nil {
		return Set{}, fmt.Errorf("%s: %w", path, err)
	}
	set.Name = filepath.Base(path)
	return set, nil
}

// Sample keeps n pairs, the same ones each time, or the first n streams. Zero
// keeps everything.
func (s Set) Sample(n int) Set {
	if n <= 0 {
		return s
	}
	s.Streams = s.Streams[:min(n, len(s.Streams))]
	s.Labelled = s.Labelled[:min(n, len(s.Labelled))]
	if n < len(s.Pairs) {
		s.Pairs = slices.Clone(s.Pairs)
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(s.Pairs), func(i, j int) { s.Pairs[i], s.Pairs[j] = s.Pairs[j], s.Pairs[i] })
		s.Pairs = s.Pairs[:n]
	}
	return s
}

const layoutHint = `write JSON Lines of {"old", "new", "expect"}, in UTF-8`

func parse(data []byte) (set Set, err error) {
	data = bom.Strip(data)
	switch start := bytes.TrimSpace(data); {
	case bytes.HasPrefix(start, []byte("{")):
		set, err = parseLines(data)
	case bytes.HasPrefix(start, []byte("[")):
		set, err = parseLoCoMo(data)
	case bytes.HasPrefix(start, []byte("id\tsentence1\tsentence2\tlabel")):
		set, err = parsePAWS(start)
	default:
		set, err = parseSTSB(data)
	}
	if err == nil && len(set.Pairs)+len(set.Streams)+len(set.Labelled) == 0 {
		err = errors.New("it holds no facts; " + layoutHint)
	}
	return set, err
}

// line has the fields that tell the JSON Lines layouts apart.
type line struct {
	Pair
	Stream       json.RawMessage `json:"stream"`
	Sentence1    string          `json:"sentence1"`
	Sentence2    string          `json:"sentence2"`
	GoldLabel    string          `json:"gold_label"`
	Category     string          `json:"category"`
	Serial       *int            `json:"serial"`
	Text         string          `json:"text"`
	SupersededBy *int            `json:"superseded_by"`
}

func parseLines(data []byte) (set Set, err error) {
	var serial []line
	for i, text := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		var l line
		if err := json.Unmarshal(text, &l); err != nil {
			return set, fmt.Errorf("line %d: %w; %s", i+1, err, layoutHint)
		}
		switch {
		case l.Stream != nil && l.Old == "":
			if err := set.addToStream(strings.Trim(string(l.Stream), `"`), text); err != nil {
				return set, fmt.Errorf("line %d: %w", i+1, err)
			}
		case l.Serial != nil && l.Text != "":
			serial = append(serial, l)
		case l.GoldLabel == "contradiction":
			set.Pairs = append(set.Pairs, Pair{Old: l.Sentence1, New: l.Sentence2, Expect: ExpectDistinct, Kind: l.Category})
		case l.GoldLabel != "":
		case strings.TrimSpace(l.Old) == "" || strings.TrimSpace(l.New) == "":
			return set, fmt.Errorf("line %d lacks a fact; %s", i+1, layoutHint)
		case !slices.Contains(expectations, l.Expect):
			return set, fmt.Errorf("line %d: expect is %q; choose one of %s", i+1, l.Expect, strings.Join(expectations, ", "))
		default:
			set.Pairs = append(set.Pairs, l.Pair)
		}
	}
	if len(serial) > 0 {
		slices.SortStableFunc(serial, func(a, b line) int { return cmp.Compare(*a.Serial, *b.Serial) })
		var stream []Fact
		for _, l := range serial {
			stream = append(stream, Fact{l.Text, l.SupersededBy != nil})
		}
		set.Streams = [][]Fact{stream}
	}
	return set, nil
}

var sessionNumber = regexp.MustCompile(`\d+`)

// parseLoCoMo gives a stream per conversation: by session, then by speaker.
func parseLoCoMo(data []byte) (set Set, err error) {
	var conversations []struct {
		Observation map[string]map[string][][]any `json:"observation"`
	}
	if err := json.Unmarshal(data, &conversations); err != nil {
		return set, fmt.Errorf("a JSON array must be LoCoMo (%w); otherwise %s", err, layoutHint)
	}
	number := func(key string) int { n, _ := strconv.Atoi(sessionNumber.FindString(key)); return n }
	for _, c := range conversations {
		var stream []Fact
		for _, key := range slices.SortedFunc(maps.Keys(c.Observation), func(a, b string) int { return cmp.Compare(number(a), number(b)) }) {
			for _, speaker := range slices.Sorted(maps.Keys(c.Observation[key])) {
				for _, item := range c.Observation[key][speaker] {
					if len(item) == 0 {
						continue
					}
					if text, ok := item[0].(string); ok {
						stream = append(stream, Fact{Text: text})
					}
				}
			}
		}
		if len(stream) > 0 {
			set.Streams = append(set.Streams, stream)
		}
	}
	return set, nil
}

// parsePAWS splits on tabs alone, since the file has no quoting.
func parsePAWS(data []byte) (set Set, err error) {
	for i, row := range strings.Split(string(data), "\n")[1:] {
		fields := strings.Split(strings.TrimSpace(row), "\t")
		if len(fields) != 4 {
			return set, fmt.Errorf("line %d has %d fields; PAWS has 4", i+2, len(fields))
		}
		if fields[3] == "0" {
			set.Pairs = append(set.Pairs, Pair{Old: fields[1], New: fields[2], Expect: ExpectDistinct})
		}
	}
	return set, nil
}

// parseSTSB leaves out the pairs scored between 3 and 4.5, which are neither.
func parseSTSB(data []byte) (set Set, err error) {
	reader := csv.NewReader(bytes.NewReader(data))
	reader.FieldsPerRecord = 3
	rows, err := reader.ReadAll()
	if err != nil {
		return set, fmt.Errorf("its layout is not known (as STS-B: %w); %s", err, layoutHint)
	}
	for i, row := range rows {
		switch score, err := strconv.ParseFloat(row[2], 64); {
		case err != nil:
			return set, fmt.Errorf("its layout is not known (as STS-B, row %d has no score); %s", i+1, layoutHint)
		case score >= 4.5:
			set.Pairs = append(set.Pairs, Pair{Old: row[0], New: row[1], Expect: ExpectDuplicate})
		case score <= 3:
			set.Pairs = append(set.Pairs, Pair{Old: row[0], New: row[1], Expect: ExpectDistinct})
		}
	}
	return set, nil
}
