package dataset

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tuningConversations is how many of LoCoMo's conversations the default weights
// were fitted to.
const tuningConversations = 4

var (
	locomoCategories = map[int]string{1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
	locomoTurnID     = regexp.MustCompile(`D:?0*(\d+):0*(\d+)`)
)

type locomoSample struct {
	Conversation map[string]json.RawMessage `json:"conversation"`
	QA           []struct {
		Question string   `json:"question"`
		Answer   scalar   `json:"answer"`
		Evidence []string `json:"evidence"`
		Category int      `json:"category"`
	} `json:"qa"`
}

// LoCoMo reads locomo10.json: a corpus for each conversation, asked at the time
// of its last session. A turn is its text and its picture's caption. The
// adversarial category, which has no answers, is left out.
func LoCoMo(path string) (*Set, error) {
	set := &Set{Name: "locomo"}
	err := readArray(path, func(s locomoSample) error {
		turns, err := locomoTurns(s.Conversation)
		if err != nil {
			return err
		}
		part := "later conversations"
		if len(set.Corpora) < tuningConversations {
			part = "first four conversations"
		}
		set.Corpora = append(set.Corpora, Corpus{Name: strconv.Itoa(len(set.Corpora) + 1), Memories: turns, Questions: s.questions(turns, part)})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return set.finish(path)
}

func (s locomoSample) questions(turns []Memory, part string) []Question {
	var questions []Question
	for _, qa := range s.QA {
		relevant := map[string]int{}
		for _, id := range locomoIDs(strings.Join(qa.Evidence, " ")) {
			if slices.ContainsFunc(turns, func(m Memory) bool { return m.ID == id }) {
				relevant[id] = 1
			}
		}
		if category, ok := locomoCategories[qa.Category]; ok && len(relevant) > 0 {
			questions = append(questions, Question{
				Text: qa.Question, Now: turns[len(turns)-1].At, Groups: []string{part, category}, Relevant: relevant, Answer: string(qa.Answer),
			})
		}
	}
	return questions
}

// locomoIDs finds turn ids in text, where they are often untidy: "D8:6; D:9:07".
func locomoIDs(text string) []string {
	var ids []string
	for _, m := range locomoTurnID.FindAllStringSubmatch(text, -1) {
		ids = append(ids, "D"+m[1]+":"+m[2])
	}
	return ids
}

func locomoTurns(conversation map[string]json.RawMessage) ([]Memory, error) {
	var sessions []int
	for key := range conversation {
		if n, err := strconv.Atoi(strings.TrimPrefix(key, "session_")); err == nil {
			sessions = append(sessions, n)
		}
	}
	slices.Sort(sessions)
	var all []Memory
	for _, n := range sessions {
		key := "session_" + strconv.Itoa(n)
		var date string
		var turns []struct {
			Speaker, Text string
			ID            string `json:"dia_id"`
			Caption       string `json:"blip_caption"`
		}
		if err := json.Unmarshal(conversation[key], &turns); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		_ = json.Unmarshal(conversation[key+"_date_time"], &date) // an empty date fails below
		at, err := time.Parse("3:04 pm on 2 January, 2006", date)
		if err != nil {
			return nil, fmt.Errorf("%s_date_time: %w", key, err)
		}
		for _, t := range turns {
			ids := append(locomoIDs(t.ID), t.ID)
			if text := strings.TrimSpace(t.Text + " " + t.Caption); text != "" {
				all = append(all, Memory{ID: ids[0], Text: text, Kind: "message", Speaker: t.Speaker, Session: key, At: at})
			}
		}
	}
	return all, nil
}
