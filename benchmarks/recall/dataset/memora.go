package dataset

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tuningPersonas is how many of Memora's personas, in order of name, the default
// weights were fitted to.
const tuningPersonas = 2

type memoraChat struct {
	ID           int `json:"session_id"`
	Date         instant
	Conversation []struct {
		Speaker, Message string
		Shared           bool `json:"share_memory"`
	}
}

type memoraQuestion struct {
	Question string
	Date     instant `json:"question_date"`
	Evidence any     `json:"memory_evidence"`
}

// Memora reads a folder that holds, for each persona, NAME.jsonl with a chat a line
// and NAME.questions.json. A question's right turns are those marked share_memory in
// the chats that its evidence names. It is asked at the end of its day.
func Memora(dir string) (*Set, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	set := &Set{Name: "memora"}
	for _, file := range files {
		name, found := strings.CutSuffix(file.Name(), ".questions.json")
		if !found {
			continue
		}
		part := "later personas"
		if len(set.Corpora) < tuningPersonas {
			part = "first two personas"
		}
		c, err := memoraPersona(dir, name, part)
		if err != nil {
			return nil, err
		}
		set.Corpora = append(set.Corpora, c)
	}
	return set.finish(dir)
}

func memoraPersona(dir, name, part string) (Corpus, error) {
	c := Corpus{Name: name}
	shared := map[int][]string{} // by chat, the ids of the turns worth keeping
	err := readJSONLines(filepath.Join(dir, name+".jsonl"), func(chat memoraChat) error {
		for i, turn := range chat.Conversation {
			if blank(turn.Message) {
				continue
			}
			m := Memory{
				ID: fmt.Sprintf("%d:%d", chat.ID, i+1), Text: turn.Message, Kind: "message",
				Speaker: "assistant", Session: strconv.Itoa(chat.ID), At: time.Time(chat.Date),
			}
			if strings.HasPrefix(turn.Speaker, "user") {
				m.Speaker = "user"
			}
			if turn.Shared {
				shared[chat.ID] = append(shared[chat.ID], m.ID)
			}
			c.Memories = append(c.Memories, m)
		}
		return nil
	})
	if err != nil {
		return c, err
	}
	var file struct{ Questions map[string][]memoraQuestion }
	err = read(filepath.Join(dir, name+".questions.json"), func(r io.Reader) error { return json.NewDecoder(r).Decode(&file) })
	if err != nil {
		return c, err
	}
	for _, category := range slices.Sorted(maps.Keys(file.Questions)) {
		for _, q := range file.Questions[category] {
			relevant := map[string]int{}
			for _, chat := range chatsNamed(q.Evidence, false) {
				for _, id := range shared[chat] {
					relevant[id] = 1
				}
			}
			if len(relevant) > 0 {
				now := time.Time(q.Date).Add(24*time.Hour - time.Minute)
				c.Questions = append(c.Questions, Question{Text: q.Question, Now: now, Groups: []string{part, category}, Relevant: relevant})
			}
		}
	}
	return c, nil
}

// chatsNamed finds the numbers of chats in evidence, whose shape differs from one
// question to the next. isChat says that a number at this place is one.
func chatsNamed(evidence any, isChat bool) []int {
	var chats []int
	switch v := evidence.(type) {
	case float64:
		if isChat {
			chats = append(chats, int(v))
		}
	case []any:
		for _, item := range v {
			chats = append(chats, chatsNamed(item, isChat)...)
		}
	case map[string]any:
		for key, item := range v {
			chats = append(chats, chatsNamed(item, key == "session_id" || key == "session_history")...)
		}
	}
	return chats
}
