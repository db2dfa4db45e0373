package facts

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

//go:embed streams.jsonl
var builtInStreams []byte

// Stream is what one person or project says over time, with labels that tell what
// should become of each statement.
type Stream struct {
	Name       string
	Statements []Statement
	Questions  []Question
}

// Statement is a fact of a Stream. Unless a label says otherwise, it is true to the end.
type Statement struct {
	// N is the number by which the stream's labels refer to it.
	N    int       `json:"n"`
	At   time.Time `json:"-"`
	Text string    `json:"text"`
	// Ends lists the statements that it makes untrue, and How names the kind of update.
	Ends []int  `json:"ends"`
	How  string `json:"how"`
	// Amends lists the statements of which it replaces one claim.
	Amends []Amendment `json:"amends"`
	// Repeats is the statement that it says again, or 0.
	Repeats int `json:"repeats"`
	// Passing marks what is true only briefly. It is not scored, but what it does to others is.
	Passing bool `json:"passing"`
}

// Amendment names the part of statement N that is replaced, and a part that still holds.
type Amendment struct {
	N     int    `json:"n"`
	Stale string `json:"stale"`
	Holds string `json:"holds"`
}

// Question is asked of a Stream at its end.
type Question struct {
	Query string `json:"query"`
	Type  string `json:"type"`
	// Needs lists the statements that its context should hold.
	Needs []int `json:"needs"`
}

// BuiltInStreams returns the project's own model-labelled streams.
func BuiltInStreams() (Set, error) {
	set, err := parse(builtInStreams)
	set.Name = "streams"
	return set, err
}

// addToStream reads a line that belongs to the named stream.
func (s *Set) addToStream(name string, text []byte) error {
	var l struct {
		Statement
		Question
		At string `json:"at"`
	}
	if err := json.Unmarshal(text, &l); err != nil {
		return err
	}
	i := slices.IndexFunc(s.Labelled, func(stream Stream) bool { return stream.Name == name })
	if i < 0 {
		i = len(s.Labelled)
		s.Labelled = append(s.Labelled, Stream{Name: name})
	}
	stream := &s.Labelled[i]
	if l.Query != "" {
		stream.Questions = append(stream.Questions, l.Question)
		return stream.checkNumbers(l.Needs)
	}
	at, err := parseTime(l.At)
	if err != nil {
		return err
	}
	l.Statement.At = at
	if err := stream.check(l.Statement); err != nil {
		return err
	}
	stream.Statements = append(stream.Statements, l.Statement)
	return nil
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("at is %q; give a date such as 2025-03-01", text)
}

// check refuses a statement whose labels do not fit the statements before it.
func (s *Stream) check(st Statement) error {
	if strings.TrimSpace(st.Text) == "" {
		return errors.New("it has neither a text nor a query")
	}
	previous := 0
	if len(s.Statements) > 0 {
		previous = s.Statements[len(s.Statements)-1].N
	}
	if st.N <= previous {
		return fmt.Errorf("n is %d; it must be above %d", st.N, previous)
	}
	for _, a := range st.Amends {
		if i := s.index(a.N); i < 0 || a.Stale == "" || !strings.Contains(s.Statements[i].Text, a.Stale) {
			return fmt.Errorf("no earlier statement %d has the stale text %q", a.N, a.Stale)
		}
	}
	if st.Repeats != 0 {
		return s.checkNumbers(append([]int{st.Repeats}, st.Ends...))
	}
	return s.checkNumbers(st.Ends)
}

func (s *Stream) checkNumbers(numbers []int) error {
	for _, n := range numbers {
		if s.index(n) < 0 {
			return fmt.Errorf("stream %q has no earlier statement %d", s.Name, n)
		}
	}
	return nil
}

// index returns the place of statement n, or -1.
func (s *Stream) index(n int) int {
	i, found := slices.BinarySearchFunc(s.Statements, n, func(st Statement, n int) int { return cmp.Compare(st.N, n) })
	if !found {
		return -1
	}
	return i
}
