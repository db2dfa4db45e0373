package tools_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func TestAModelCannotStoreACredential(t *testing.T) {
	_, s := llmtest.Scope(t, engine.Options{})
	set := tools.New(s, tools.Options{Groups: []tools.Group{tools.Memory, tools.Graph, tools.Notes}})
	for name, arguments := range map[string]string{
		"remember":        `{"text":"The staging password is hunter22"}`,
		"create_entities": `{"entities":[{"name":"db","entityType":"server","observations":["password: hunter22"]}]}`,
		"memory":          `{"command":"create","path":"/memories/a.md","file_text":"DB_PASSWORD=hunter22"}`,
	} {
		if r := set.Call(t.Context(), name, json.RawMessage(arguments)); r.IsError || !strings.Contains(r.Text, "1 credential was replaced") {
			t.Errorf("%s: %s", name, r.Text)
		}
	}
	stored := llmtest.Must(s.List(t.Context(), engine.Listing{}))
	if all := string(llmtest.Must(json.Marshal(stored))); len(stored) < 3 || strings.Contains(all, "hunter22") {
		t.Error(all)
	}
}
