package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

// graphCalls makes random calls from few enough words that they often meet. It repeats
// nothing within one list, where the reference server would store both.
type graphCalls struct{ *rand.Rand }

var (
	graphNames = []string{"Ana", "ana", "Ana: x", "Acme Corp", "Иван", "京都", "ΟΔΟΣ", "İzmir", "", " ", "007", "a\"b\\c", "x\ny", "é", "e\u0301", "🐝", strings.Repeat("long ", 1000)}
	graphTexts = []string{"person", "x: rows", "rows", "Rows", "rows.", "rows ", "", "works_at", "works at", "живёт в Тбилиси", "<b>&amp;", "1.50", "a\tb\r\n"}
	graphFinds = []string{"", " ", "AN", "ROW", "ЖИВЁТ", "οδος", "οδοσ", "izmir", "i\u0307z", "é", "_", "nothing", "<", "🐝"}
)

func (g graphCalls) one(words []string) string { return words[g.IntN(len(words))] }

func (g graphCalls) some(words []string, most int) []string {
	picked := []string{}
	for _, i := range g.Perm(len(words))[:g.IntN(most+1)] {
		picked = append(picked, words[i])
	}
	return picked
}

func (g graphCalls) next() (tool string, args map[string]any) {
	type object = map[string]any
	each := func(most int, item func(name string) object) []object {
		items := []object{}
		for _, name := range g.some(graphNames, most) {
			items = append(items, item(name))
		}
		return items
	}
	relation := func(name string) object {
		return object{"from": name, "to": g.one(graphNames[:4]), "relationType": g.one(graphTexts[6:9])}
	}
	switch g.IntN(16) {
	case 0, 1, 2:
		return "create_entities", object{"entities": each(3, func(name string) object {
			return object{"name": name, "entityType": g.one(graphTexts), "observations": g.some(graphTexts, 3), "unknown": 1}
		})}
	case 3, 4:
		return "create_relations", object{"relations": each(3, relation)}
	case 5, 6, 7:
		return "add_observations", object{"observations": each(2, func(string) object {
			return object{"entityName": g.one(graphNames[:16]), "contents": g.some(graphTexts, 3)}
		})}
	case 8:
		return "delete_entities", object{"entityNames": g.some(graphNames, 3)}
	case 9:
		return "delete_observations", object{"deletions": each(3, func(name string) object { return object{"entityName": name, "observations": g.some(graphTexts, 5)} })}
	case 10:
		return "delete_relations", object{"relations": each(12, relation)}
	case 11:
		return "read_graph", object{}
	case 12, 13:
		return "search_nodes", object{"query": g.one(graphFinds)}
	case 14:
		return "open_nodes", object{"names": g.some(graphNames, 4)}
	}
	tool, args = g.next()
	for name := range args {
		args[name] = []any{nil, 7, []int{7}, []object{{}}}[g.IntN(4)]
	}
	return tool, args
}

func TestGraphToolsMatchTheReferenceServer(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Node.js")
	}
	// npm install -g @modelcontextprotocol/server-memory@2026.8.31
	program := testenv.Program(t, "mcp-server-memory")
	withFile := func(file string, cmd *exec.Cmd) mcpClient {
		cmd.Env = append(cmd.Environ(), graphFileVariable+"="+file)
		return startMCP(t, cmd)
	}
	store, file := t.TempDir(), filepath.Join(t.TempDir(), "memory.jsonl")
	theirs := withFile(file, exec.Command(program))
	ours := startMCP(t, exec.Command("memstone", mcpArgs(store, "--tools", "graph")...))
	calls := graphCalls{rand.New(rand.NewPCG(1, 2))}
	for i := range 1000 {
		tool, args := calls.next()
		encoded, _ := json.Marshal(args)
		want, wantText := theirs.call(tool, string(encoded))
		got, gotText := ours.call(tool, string(encoded))
		// Each explains bad arguments in its own words.
		sameText := gotText == wantText || strings.HasPrefix(gotText, "invalid arguments")
		if got.IsError != want.IsError || !sameText || !reflect.DeepEqual(got.StructuredContent, want.StructuredContent) {
			t.Fatalf("call %d, %s %.500s\n got %.2000s\nwant %.2000s", i, tool, encoded, gotText, wantText)
		}
	}

	_, whole := theirs.call("read_graph", `{}`)
	withFile(file, exec.Command("memstone", mcpArgs(t.TempDir(), "--tools", "graph")...)).expect("read_graph", `{}`, whole)
	exported, err := exec.Command("memstone", "graph", "export", "--store", store, "--scope", "ana").Output()
	if written, _ := os.ReadFile(file); err != nil || string(exported) != fmt.Sprintf("%s\n", written) {
		t.Errorf("%v\n got %.2000s\nwant %.2000s", err, exported, written)
	}
}
