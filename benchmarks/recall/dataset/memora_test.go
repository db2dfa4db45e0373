package dataset

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestMemoraTakesTheSharedTurnsOfTheChatsThatAreNamed(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"baker.jsonl": `{"session_id": 1, "date": "2025-06-01", "conversation": [{"speaker": "ai_agent", "message": "Hello"}, {"speaker": "user_agent", "message": "I bought rye", "share_memory": true}]}
{"session_id": 2, "date": "2025-06-02", "conversation": [{"speaker": "user_agent", "message": "I sold a loaf", "share_memory": true}]}
{"session_id": 3, "date": "2025-06-02", "conversation": [{"speaker": "user_agent", "message": "And spelt", "share_memory": true}]}`,
		"baker.questions.json": `{"questions": {"remembering": [{"question": "What did I buy?", "question_date": "2025-06-07",
			"memory_evidence": {"count": 2, "items": [{"session_id": 1}], "session_history": [3]}}]}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	set, err := Memora(dir)
	if err != nil {
		t.Fatal(err)
	}
	c := set.Corpora[0]
	relevant := slices.Sorted(maps.Keys(c.Questions[0].Relevant))
	if !slices.Equal(relevant, []string{"1:2", "3:1"}) || c.Memories[0].Speaker != "assistant" || c.Memories[1].Speaker != "user" {
		t.Errorf("got %v of %+v", relevant, c.Memories)
	}
}
