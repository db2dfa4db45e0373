package dataset

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const longMemEvalDate = "2006/01/02 (Mon) 15:04"

type longMemEvalItem struct {
	ID       string   `json:"question_id"`
	Type     string   `json:"question_type"`
	Question string   `json:"question"`
	Answer   scalar   `json:"answer"`
	Date     string   `json:"question_date"`
	Dates    []string `json:"haystack_dates"`
	Sessions [][]struct {
		Role, Content string
		HasAnswer     bool `json:"has_answer"`
	} `json:"haystack_sessions"`
}

// LongMemEval reads a file in the official format: a corpus for each question,
// whose right memories are the turns marked has_answer. Abstention questions
// are left out.
func LongMemEval(path string) (*Set, error) {
	set := &Set{Name: "longmemeval"}
	err := readArray(path, func(item longMemEvalItem) error {
		c, err := item.corpus()
		if err == nil && len(c.Questions[0].Relevant) > 0 && !strings.HasSuffix(item.ID, "_abs") {
			set.Corpora = append(set.Corpora, c)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return set.finish(path)
}

func (item longMemEvalItem) corpus() (Corpus, error) {
	c := Corpus{Name: item.ID}
	now, err := time.Parse(longMemEvalDate, item.Date)
	if err != nil {
		return c, fmt.Errorf("question_date: %w", err)
	}
	if len(item.Dates) != len(item.Sessions) {
		return c, fmt.Errorf("%d haystack_dates for %d haystack_sessions", len(item.Dates), len(item.Sessions))
	}
	relevant := map[string]int{}
	for s, turns := range item.Sessions {
		at, err := time.Parse(longMemEvalDate, item.Dates[s])
		if err != nil {
			return c, fmt.Errorf("haystack_dates: %w", err)
		}
		if at.After(now) { // or the session would lie in the future, and be hidden
			now = at
		}
		// The file's own session ids say which sessions hold the answer.
		session := strconv.Itoa(s + 1)
		for t, turn := range turns {
			if blank(turn.Content) {
				continue
			}
			id := session + ":" + strconv.Itoa(t+1)
			c.Memories = append(c.Memories, Memory{ID: id, Text: turn.Content, Kind: "message", Speaker: turn.Role, Session: session, At: at})
			if turn.HasAnswer {
				relevant[id] = 1
			}
		}
	}
	c.Questions = []Question{{Text: item.Question, Now: now, Groups: []string{item.Type}, Relevant: relevant, Answer: string(item.Answer)}}
	return c, nil
}

// Updates reads JSON Lines of an old and a new turn with a question about them,
// all into one corpus. Each is asked at its new turn's date.
func Updates(path string) (*Set, error) {
	type pair struct {
		Old, New, Question string
		OldDate            string `json:"old_date"`
		NewDate            string `json:"new_date"`
	}
	c := Corpus{Name: "turns"}
	if err := readJSONLines(path, func(p pair) error {
		before, errOld := time.Parse(longMemEvalDate, p.OldDate)
		after, errNew := time.Parse(longMemEvalDate, p.NewDate)
		n := strconv.Itoa(len(c.Questions) + 1)
		older, newer := "old-"+n, "new-"+n
		c.Memories = append(c.Memories,
			Memory{ID: older, Text: p.Old, Kind: "message", Session: older, At: before},
			Memory{ID: newer, Text: p.New, Kind: "message", Session: newer, At: after})
		c.Questions = append(c.Questions, Question{Text: p.Question, Now: after, Relevant: map[string]int{newer: 1}, Outdated: []string{older}})
		return errors.Join(errOld, errNew)
	}); err != nil {
		return nil, err
	}
	return (&Set{Name: "updates", Corpora: []Corpus{c}}).finish(path)
}
