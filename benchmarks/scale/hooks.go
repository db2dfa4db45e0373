package scale

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
)

// HookOptions say what Hooks measures.
type HookOptions struct {
	Memories        int
	TranscriptBytes int
	Rounds          int
	Dir             string // an empty folder to work in
	Memstone        string // the path of the command
	Model           string // of the store; it must have width 384, or be none
}

// Hooks times an editor's hooks as whole processes: a prompt's beside a cold recall, and the
// capture of one more turn of a long transcript beside that of a short one.
func Hooks(ctx context.Context, o HookOptions, out Sink) error {
	h := hooks{o, out}
	if err := h.fill(ctx); err != nil {
		return err
	}
	if err := h.prompts(ctx); err != nil {
		return err
	}
	return h.captures(ctx)
}

type hooks struct {
	HookOptions
	out Sink
}

// The facts are embedded by the model, so that a prompt finds enough of them worth reading.
var (
	services = []string{"billing", "search", "checkout", "mailer", "reports", "gateway", "inventory", "login"}
	matters  = []string{
		"The %s service keeps its data in a PostgreSQL database of its own",
		"We deploy the %s service from the release branch on Tuesdays",
		"The tests of the %s service need a local Redis",
		"Alerts of the %s service go to the on-call channel",
	}
)

func (h hooks) store() string { return filepath.Join(h.Dir, "store") }

// fill writes synthetic memories, one in five of them a note, and then the facts.
func (h hooks) fill(ctx context.Context) (err error) {
	e, err := engine.Open(ctx, h.store(), engine.Options{Model: h.Model, DisableJudge: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	s, err := e.Scope(scopeName)
	if err != nil {
		return err
	}
	d := newData(h.Memories)
	const batch = 2048
	for from := 0; from < h.Memories; from += batch {
		var entries []engine.Entry
		for i := from; i < min(from+batch, h.Memories); i++ {
			entry := d.entry(i)
			if i%5 == 0 {
				entry.Kind = engine.KindNote
			}
			entries = append(entries, entry)
		}
		if _, err := s.RememberBatch(ctx, entries); err != nil {
			return err
		}
	}
	var facts []engine.Entry
	for _, matter := range matters {
		for _, service := range services {
			facts = append(facts, engine.Entry{Text: fmt.Sprintf(matter, service)})
		}
	}
	_, err = s.RememberBatch(ctx, facts)
	return err
}

// cost is what one process took.
type cost struct{ elapsed, processor time.Duration }

// run returns what a command prints. The hooks keep their own files in the working folder.
func (h hooks) run(ctx context.Context, input any, args ...string) (string, cost, error) {
	stdin, err := json.Marshal(input)
	if err != nil {
		return "", cost{}, err
	}
	cmd := exec.CommandContext(ctx, h.Memstone, append(args, "--store", h.store(), "--scope", scopeName, "--model", h.Model)...)
	cmd.Env = append(os.Environ(), "XDG_DATA_HOME="+h.Dir)
	cmd.Stdin = bytes.NewReader(stdin)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	start := time.Now()
	if err := runQuietly(cmd); err != nil {
		return "", cost{}, err
	}
	return stdout.String(), cost{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

type object = map[string]any

func (h hooks) prompts(ctx context.Context) error {
	for _, p := range []struct{ name, text, needed string }{
		{"a prompt that memories bear on", "Which database does the billing service use?", "PostgreSQL"},
		{"a prompt that none bears on", "How do volcanoes form?", ""},
	} {
		var recalls, hooked []cost
		for round := range h.Rounds + 1 {
			_, recall, err := h.run(ctx, nil, "recall", p.text)
			if err != nil {
				return err
			}
			payload := object{"hook_event_name": "UserPromptSubmit", "session_id": fmt.Sprint(p.name, round), "transcript_path": "unread", "prompt": p.text}
			// For a prompt, --wait only lifts the time limit, which a busy machine could reach.
			added, hook, err := h.run(ctx, payload, "hook", "claude", "--wait")
			if err != nil {
				return err
			}
			// A hook that fails is quiet, and would pass for a quick one.
			if !strings.Contains(added, p.needed) {
				return fmt.Errorf("the hook did not add the memory that bears on %q", p.text)
			}
			recalls = append(recalls, recall)
			hooked = append(hooked, hook)
		}
		h.compare("the hook of "+p.name, hooked, "a cold `recall` of it", recalls)
	}
	return nil
}

// compare reports the medians of two commands, leaving out the round that warmed the caches.
func (h hooks) compare(name string, costs []cost, peerName string, peerCosts []cost) {
	own := medianCost(costs[1:])
	peer := medianCost(peerCosts[1:])
	h.out.time(name, own.elapsed)
	h.out.time("  "+peerName, peer.elapsed)
	h.out.put("  ratio", own.elapsed.Seconds()/peer.elapsed.Seconds(), "×")
	// Some systems count processor time in steps that a short process does not reach.
	if peer.processor > 0 {
		h.out.put("  ratio of processor time", own.processor.Seconds()/peer.processor.Seconds(), "×")
	}
}

func medianCost(costs []cost) cost {
	var elapsed, processor []time.Duration
	for _, c := range costs {
		elapsed = append(elapsed, c.elapsed)
		processor = append(processor, c.processor)
	}
	slices.Sort(elapsed)
	slices.Sort(processor)
	return cost{elapsed[len(costs)/2], processor[len(costs)/2]}
}

// toolBytes is the size of the tool's output in each turn, which is the bulk of a transcript.
const toolBytes = 50_000

func (h hooks) captures(ctx context.Context) error {
	turns := map[string]int{"short": 2, "long": h.TranscriptBytes / toolBytes}
	costs := map[string][]cost{}
	for round := range h.Rounds + 1 {
		for _, session := range []string{"short", "long"} {
			gained := 1
			if round == 0 {
				gained = turns[session]
			}
			c, err := h.capture(ctx, session, gained)
			if err != nil {
				return err
			}
			costs[session] = append(costs[session], c)
		}
	}
	if err := h.checkCaptured(ctx, "long", 2*(turns["long"]+h.Rounds)); err != nil {
		return err
	}
	name := fmt.Sprintf("capturing one more turn of a transcript of %.3g MB", float64(h.TranscriptBytes)/1e6)
	h.compare(name, costs["long"], "of a short one", costs["short"])
	return nil
}

// capture adds turns to a transcript of Claude Code's, and runs the hook that stores them.
func (h hooks) capture(ctx context.Context, session string, turns int) (cost, error) {
	path := filepath.Join(h.Dir, session+".jsonl")
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return cost{}, err
	}
	if err := errors.Join(writeTurns(json.NewEncoder(f), turns), f.Close()); err != nil {
		return cost{}, err
	}
	_, c, err := h.run(ctx, object{"hook_event_name": "Stop", "session_id": session, "transcript_path": path}, "hook", "claude", "--wait")
	return c, err
}

func writeTurns(out *json.Encoder, turns int) error {
	output := strings.Repeat("x", toolBytes)
	for i := range turns {
		now := time.Now()
		id := fmt.Sprint(now.UnixNano(), i)
		for line, message := range []object{
			{"role": "user", "content": "Please run the tests of build " + id + " again"},
			{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": id, "content": output}}},
			{"role": "assistant", "content": []object{{"type": "text", "text": "The tests of build " + id + " pass."}}},
		} {
			if err := out.Encode(object{"type": message["role"], "uuid": fmt.Sprint(id, "-", line), "timestamp": now, "message": message}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h hooks) checkCaptured(ctx context.Context, session string, want int) error {
	listed, _, err := h.run(ctx, nil, "list", "--json", "--kind", "message", "--session", session, "--limit", fmt.Sprint(want+1))
	if got := strings.Count(listed, "\n"); err == nil && got != want {
		return fmt.Errorf("the hooks stored %d messages of %d", got, want)
	}
	return err
}
