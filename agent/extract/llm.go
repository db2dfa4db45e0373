package extract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/agent/internal/prose"
	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lang"
)

const instructions = `List the standing facts that the numbered messages state: what will be worth knowing in a later conversation, such as who people are, what they have, like, do and plan, what was decided, and lasting instructions.
Leave out questions, one-off requests, suppositions, small talk and passing states. A line marked [context] only explains the next message. Most messages state no fact.
For each fact give:
- "message": the number of the message that states it.
- "text": one claim in one sentence that stands alone, in that message's language and as far as you can in its words. Its speaker stays "I". Replace other pronouns by names. Copy names, numbers and dates as they are written, and add none.
- "relations": the links that it states between named people, places, organisations or things, each with "from", "type" (an English verb such as works_at) and "to". Write the speaker as "I". Often there are none.`

const schema = `{"type":"object","additionalProperties":false,"required":["facts"],"properties":{"facts":{"type":"array","maxItems":%d,"items":{
"type":"object","additionalProperties":false,"required":["message","text","relations"],"properties":{
"message":{"type":"integer"},"text":{"type":"string"},"relations":{"type":"array","maxItems":%d,"items":{
"type":"object","additionalProperties":false,"required":["from","type","to"],"properties":{
"from":{"type":"string"},"type":{"type":"string"},"to":{"type":"string"}}}}}}}}}`

type proposal struct {
	Message   int
	Text      string
	Relations []struct{ From, Type, To string }
}

const (
	contextBytes = 400 // of the end of a turn that is shown only as context
	maxFact      = 2000
	maxRelations = 16
	maxName      = 200
)

// ask has the LLM read a batch. A message too long for one request, which is a batch of
// its own, is read in parts.
func (r *run) ask(ctx context.Context, batch []message) (facts []Fact, err error) {
	if len(batch[0].Text) <= batchBytes {
		return r.askOnce(ctx, batch)
	}
	for part, rest := batch[0], batch[0].Text; rest != ""; rest = rest[len(part.Text):] {
		part.Text = talk.Head(rest, batchBytes)
		if len(part.Text) < len(rest) {
			part.Text = prose.WholeSentences(part.Text)
		}
		more, err := r.askOnce(ctx, []message{part})
		if err != nil {
			return nil, err
		}
		facts = append(facts, more...)
	}
	return facts, nil
}

func (r *run) askOnce(ctx context.Context, batch []message) (facts []Fact, err error) {
	var input strings.Builder
	var shown []engine.Memory
	places, size := make([]int, len(batch)), 0
	show := func(label string, m engine.Memory) {
		m.Status, m.Key, m.Document, m.Place, m.Undated = engine.StatusCurrent, "", "", engine.Place{}, m.At.IsZero()
		fmt.Fprintf(&input, "[%s] %s\n", label, strings.TrimPrefix(m.Render(), "- "))
		shown = append(shown, m)
	}
	for i, m := range batch {
		if b := m.before(); b != nil && (i == 0 || !r.reads(*b)) && (external(m.Memory) || !external(*b)) {
			end := *b
			end.Text = strings.ToValidUTF8(end.Text[max(0, len(end.Text)-contextBytes):], "")
			show("context", end)
		}
		places[i], size = len(shown), size+len(m.Text)
		show(fmt.Sprint(i+1), m.Memory)
	}
	// Few words hold few facts. Bytes stand in for words, which not every script separates.
	most := size/8 + 1
	prompt := llm.Prompt{Name: "facts", Instructions: instructions, Input: input.String(), Schema: fmt.Sprintf(schema, most, min(most, maxRelations))}
	var reply struct{ Facts []proposal }
	if err := r.LLM.Fill(ctx, prompt, &reply); err != nil {
		return nil, err
	}
	slices.SortStableFunc(reply.Facts, func(a, b proposal) int { return cmp.Compare(a.Message, b.Message) })
	for _, p := range reply.Facts {
		if p.Message >= 1 && p.Message <= len(batch) {
			if f, ok := p.verify(shown[:places[p.Message-1]+1]); ok {
				facts = append(facts, f)
				continue
			}
		}
		r.report.Dropped++
	}
	return facts, nil
}

// maxLookBack is how many turns back a name that a fact needs may stand.
const maxLookBack = 3

// verify makes a fact of a proposal about the last of some messages. It is drawn from
// that one, and from as few before it as hold its names and numbers: the model is not
// trusted to say which, since erasure and trust depend on it.
func (p proposal) verify(shown []engine.Memory) (Fact, bool) {
	text := talk.Storable(strings.Join(strings.Fields(p.Text), " "))
	m, earlier := shown[len(shown)-1], shown[max(0, len(shown)-1-maxLookBack):len(shown)-1]
	if len(text) > maxFact {
		return Fact{}, false
	}
	choices := [][]engine.Memory{nil}
	for _, one := range slices.Backward(earlier) {
		choices = append(choices, []engine.Memory{one})
	}
	for _, others := range append(choices, slices.Clone(earlier)) {
		said := m.Speaker + "\n" + m.Text
		for _, other := range others {
			said += "\n" + other.Speaker + "\n" + other.Text
		}
		if prose.EvidenceOf(said).Supports(text) {
			f := factOf(text, m, others...)
			f.Relations = p.relations(prose.EvidenceOf(text), cmp.Or(m.Speaker, "user"))
			return f, true
		}
	}
	return Fact{}, false
}

var selves = lang.Set("i me я user")

// relations keeps those whose ends are the speaker or in the fact, with which they
// are erased.
func (p proposal) relations(e prose.Evidence, speaker string) (kept []graph.Relation) {
	tidy := func(s string) string { return talk.Storable(strings.Join(strings.Fields(s), " ")) }
	entity := func(name string) string {
		if name = tidy(name); selves[lang.Fold(name)] {
			return speaker
		} else if len(name) > maxName || !e.Supports(name) {
			return ""
		}
		return name
	}
	for _, r := range p.Relations {
		relation := graph.Relation{From: entity(r.From), To: entity(r.To), Type: strings.ReplaceAll(strings.ToLower(tidy(r.Type)), " ", "_")}
		if relation.From != "" && relation.To != "" && relation.To != relation.From && relation.Type != "" && len(relation.Type) <= maxName && len(kept) < maxRelations && !slices.Contains(kept, relation) {
			kept = append(kept, relation)
		}
	}
	return kept
}
