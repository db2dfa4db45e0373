package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/span"
)

// NothingRelevant is the text of an Answer that was not found.
const NothingRelevant = "Nothing relevant is stored."

// Answer is a reply drawn from a scope's memories.
type Answer struct {
	// Text may refer to its citations as [1], [2] and so on.
	Text string `json:"answer"`
	// Found is false if the memories do not answer the question.
	Found bool `json:"found"`
	// Citations are the memories that it rests on; the first is [1].
	Citations []engine.Memory `json:"citations"`
}

const answerInstructions = `Answer the question from the numbered memories alone, briefly, in the question's language.
Each memory has its date and source. Work out words such as "yesterday" from that date. If memories disagree or one is marked disputed, say so.
In "sources" list the numbers of the memories that answer the question. In "answer" mark each claim with its number, as in [2].
If no memory answers it, leave both empty. Never answer from your own knowledge.`

const answerSchema = `{"type":"object","additionalProperties":false,"required":["sources","answer"],"properties":{
"sources":{"type":"array","maxItems":%[1]d,"items":{"type":"integer","minimum":1,"maximum":%[1]d}},
"answer":{"type":"string"}}}`

// Answer answers q.Text from the block that Scope.Context packs for q, whose Budget
// is 2,000 tokens if 0. The model is not asked if the block is empty, and whatever it
// says without citing a memory is thrown away.
func (c *Client) Answer(ctx context.Context, scope *engine.Scope, q engine.ContextQuery) (Answer, error) {
	none := Answer{Text: NothingRelevant, Citations: []engine.Memory{}}
	if strings.TrimSpace(q.Text) == "" {
		return Answer{}, fault.Invalid("the question is empty")
	}
	q.Numbered, q.Budget = true, cmp.Or(q.Budget, 2000)
	block, err := scope.Context(ctx, q)
	switch {
	case err != nil:
		return Answer{}, err
	case len(block.IDs) == 0 && block.Omitted > 0:
		return Answer{}, fault.Invalid("no memory fits a budget of %d tokens; raise it", q.Budget)
	case len(block.IDs) == 0:
		return none, nil
	}
	zone, err := scope.Zone(ctx)
	if err != nil {
		return Answer{}, err
	}
	now := cmp.Or(q.Now, q.AsOf, time.Now())
	today := span.In(now, zone).Format(time.DateOnly)
	input := fmt.Sprintf("Memories:\n%s\n\nToday is %s.\nQuestion: %s", block.Text, today, q.Text)
	var reply struct {
		Sources []int
		Answer  string
	}
	if err := c.Fill(ctx, Prompt{"answer", answerInstructions, input, fmt.Sprintf(answerSchema, len(block.IDs))}, &reply); err != nil {
		return Answer{}, err
	}
	if len(reply.Sources) == 0 {
		return none, nil
	}
	text, cited := renumber(strings.TrimSpace(reply.Answer), reply.Sources, len(block.IDs))
	if text == "" {
		return Answer{}, c.failure(errors.New("it cited memories and gave no answer"))
	}
	answer := Answer{Text: text, Found: true}
	for _, n := range cited {
		m, err := scope.Get(ctx, block.IDs[n-1])
		if err != nil {
			return Answer{}, err
		}
		answer.Citations = append(answer.Citations, m)
	}
	return answer, nil
}

// marks leaves an index such as argv[1] alone.
var marks = regexp.MustCompile(`\B(?:\[\d{1,4}(?:, ?\d{1,4})*\])+`)
var digits = regexp.MustCompile(`\d+`)

// renumber turns the marks in text from places in a block of n memories into places
// in the returned list of those that are cited.
func renumber(text string, sources []int, n int) (string, []int) {
	var cited []int
	cite := func(source int) int {
		if !slices.Contains(cited, source) {
			cited = append(cited, source)
		}
		return slices.Index(cited, source) + 1
	}
	text = marks.ReplaceAllStringFunc(text, func(mark string) string {
		return digits.ReplaceAllStringFunc(mark, func(number string) string {
			if source, _ := strconv.Atoi(number); source >= 1 && source <= n {
				return strconv.Itoa(cite(source))
			}
			return number
		})
	})
	for _, source := range sources {
		cite(source)
	}
	return text, cited
}
