package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/span"
)

type budgetArg struct {
	Budget int `json:"budget,omitempty" jsonschema:"The most tokens that the reply may take. Default: 2000."`
}

type zoneArg struct {
	TimeZone string `json:"time_zone,omitempty" jsonschema:"The user's IANA time zone, if not the store's."`
}

func (args zoneArg) zone() string { return args.TimeZone }

type periodArgs struct {
	From string `json:"from,omitempty" jsonschema:"Only from this date or time on, such as 2026-03-01."`
	To   string `json:"to,omitempty" jsonschema:"Only up to the end of this date, or before this time."`
	zoneArg
}

func (args periodArgs) filter() (f engine.Filter, err error) {
	if f.From, err = span.Time(args.From); err != nil {
		return f, fmt.Errorf("from: %w", err)
	}
	if f.To, err = span.End(args.To); err != nil {
		return f, fmt.Errorf("to: %w", err)
	}
	return f, nil
}

type filterArgs struct {
	Kind  string   `json:"kind,omitempty" jsonschema:"Only this kind: fact, message, chunk (of a document) or note."`
	Tags  []string `json:"tags,omitempty" jsonschema:"Only memories with all these tags."`
	Where []string `json:"where,omitempty" jsonschema:"Conditions on metadata or a table's columns that must all hold, such as city=Tbilisi or amount>=20."`
	AsOf  string   `json:"as_of,omitempty" jsonschema:"Answer with what was true at this date or time."`
	periodArgs
}

func (args filterArgs) filter() (engine.Filter, error) {
	f, err := args.periodArgs.filter()
	if err != nil {
		return f, err
	}
	f.Tags = args.Tags
	if args.Kind != "" {
		f.Kinds = []engine.Kind{engine.Kind(args.Kind)}
	}
	for _, text := range args.Where {
		c, err := engine.ParseCondition(text)
		if err != nil {
			return f, fmt.Errorf("where: %w", err)
		}
		f.Where = append(f.Where, c)
	}
	if f.AsOf, err = span.Time(args.AsOf); err != nil {
		return f, fmt.Errorf("as_of: %w", err)
	}
	return f, nil
}

var readingTools = sync.OnceValue(func() []*definition {
	budget := between("budget", minBudget, maxBudget)
	return []*definition{
		define(Tool{
			Name: "recall", ReadOnly: true,
			Description: "Search memory by meaning and by keyword: facts, past conversations, notes and documents. Returns the best matches first, each with its date, source and id.",
		}, says(session.recall), budget, between("k", 1, 200)),
		define(Tool{
			Name: "context", ReadOnly: true,
			Description: "Load what to keep in mind: the pinned memories, then the latest facts or those that bear on a topic. Call it when a conversation starts.",
		}, says(session.context), budget),
		define(Tool{
			Name: "get", ReadOnly: true,
			Description: "Read one memory in full by its id, or its earlier versions, or the turns or passages around it.",
		}, says(session.get), budget, between("offset", 0, 1<<21), between("around", 0, 50)),
		define(Tool{
			Name: "list", ReadOnly: true,
			Description: "Count every memory or table row that passes a filter, and list them, latest first. With sum or group_by it gives exact totals instead. Use it for \"how many\", \"how much\" and \"all of\".",
		}, says(session.list), budget, between("limit", 1, 1000)),
		define(Tool{
			Name: "changes", ReadOnly: true,
			Description: "Show how facts have changed, latest first: what was true before, and what replaced it.",
		}, says(session.changes), budget),
	}
})

type recallArgs struct {
	Query       string `json:"query" jsonschema:"A question or some keywords."`
	K           int    `json:"k,omitempty" jsonschema:"The most memories to return. Default: 10, or as many as a given budget holds."`
	History     bool   `json:"history,omitempty" jsonschema:"Also find what is superseded or forgotten."`
	PerDocument bool   `json:"per_document,omitempty" jsonschema:"Only the best passage of each document."`
	Fill        bool   `json:"fill,omitempty" jsonschema:"Return the nearest memories even if none seems relevant."`
	budgetArg
	filterArgs
}

func (s session) recall(ctx context.Context, args recallArgs) (string, error) {
	f, err := args.filter()
	if err != nil {
		return "", err
	}
	f, _, err = s.scope.Respell(ctx, f)
	if err != nil {
		return "", err
	}
	if args.K == 0 && args.Budget > 0 {
		args.K = min(max(args.Budget/30, 10), 200)
	}
	found, err := s.scope.Search(ctx, engine.Query{Text: args.Query, K: args.K, History: args.History, PerDocument: args.PerDocument, Filter: f, Relevant: !args.Fill})
	if err != nil || len(found.Hits) == 0 {
		return "No memory matches.", err
	}
	p := page{count: len(found.Hits), item: func(i, runes int) string { return show(found.Hits[i].Memory, runes) }}
	if found.MoreRows > 0 {
		p.foot = func(int) string {
			return fmt.Sprintf("(%d more table rows match; list counts and sums them all.)", found.MoreRows)
		}
	}
	return s.fit(ctx, p, args.Budget)
}

type contextArgs struct {
	Query string `json:"query,omitempty" jsonschema:"The topic at hand, if there is one."`
	Fill  bool   `json:"fill,omitempty" jsonschema:"Fill the budget whatever the relevance."`
	zoneArg
	budgetArg
}

func (s session) context(ctx context.Context, args contextArgs) (string, error) {
	// An empty memory answers without waiting for a model.
	if some, err := s.scope.List(ctx, engine.Listing{Limit: 1}); err != nil || len(some) == 0 {
		return "Nothing is remembered yet.", err
	}
	// The block is packed again, smaller, until it fits with what the reply adds to it.
	budget := cmp.Or(args.Budget, defaultBudget)
	for room := budget * 9 / 10; room > 0; {
		block, err := s.scope.Context(ctx, engine.ContextQuery{Query: engine.Query{Text: args.Query, Budget: room}, Fill: args.Fill})
		if err != nil || block.Text == "" && block.Omitted == 0 {
			return "There are no facts to show; recall searches the rest.", err
		}
		tokens, err := s.cost(ctx, block.Text)
		if err != nil || tokens <= budget && block.Text != "" {
			return block.Text, err
		}
		room = block.Tokens - max(block.Tokens-block.Tokens*budget/tokens, 1)
	}
	return "(Everything was left out to fit the budget.)", nil
}

type getArgs struct {
	ID      string `json:"id" jsonschema:"The id of a memory."`
	History bool   `json:"history,omitempty" jsonschema:"Show every version of it, latest first."`
	Around  int    `json:"around,omitempty" jsonschema:"Also show this many turns or passages on either side."`
	Offset  int    `json:"offset,omitempty" jsonschema:"Where to go on reading a long text, as the last reply said."`
	budgetArg
}

func (s session) get(ctx context.Context, args getArgs) (string, error) {
	var memories []engine.Memory
	var err error
	switch {
	case args.History && args.Around > 0:
		return "", errors.New("give history or around, not both")
	case args.History:
		memories, err = s.scope.History(ctx, args.ID)
		slices.Reverse(memories)
	case args.Around > 0:
		memories, err = s.scope.Around(ctx, args.ID, args.Around)
	default:
		return s.read(ctx, args)
	}
	if err != nil {
		return "", err
	}
	return s.fit(ctx, memoryPage(memories), args.Budget)
}

// read gives one memory, in parts if it is long.
func (s session) read(ctx context.Context, args getArgs) (string, error) {
	m, err := s.scope.Get(ctx, args.ID)
	if err != nil {
		return "", err
	}
	m, marks := standing(m)
	if more := details(m); more != "" {
		m.Text += " {" + more + "}"
	}
	whole := []rune(m.Text)
	if args.Offset > len(whole) {
		return "", fmt.Errorf("offset %d is past the end, at %d", args.Offset, len(whole))
	}
	rest := whole[args.Offset:]
	part := func(n int) string {
		m.Text = string(rest[:n])
		if n < len(rest) {
			return label(m, append(marks, fmt.Sprintf("cut: go on with offset %d", args.Offset+n))...)
		}
		return label(m, marks...)
	}
	n, err := s.largest(ctx, cmp.Or(args.Budget, defaultBudget), len(rest), part)
	if err == nil && n == 0 && len(rest) > 0 {
		return "", errors.New("none of it fits the budget; give a larger one")
	}
	return part(n), err
}

type listArgs struct {
	Match        string   `json:"match,omitempty" jsonschema:"Only memories that hold every one of these words."`
	Sum          string   `json:"sum,omitempty" jsonschema:"A column or metadata key whose numbers to add up."`
	GroupBy      string   `json:"group_by,omitempty" jsonschema:"A column or metadata key, or year, month, day, document, kind, source, speaker or session."`
	ThenBy       []string `json:"then_by,omitempty" jsonschema:"More things to group by."`
	CountRepeats bool     `json:"count_repeats,omitempty" jsonschema:"Count equal rows of different documents each, as for two accounts."`
	Pinned       bool     `json:"pinned,omitempty" jsonschema:"Only pinned memories."`
	All          bool     `json:"all,omitempty" jsonschema:"Include superseded and forgotten memories."`
	Limit        int      `json:"limit,omitempty" jsonschema:"The most memories to show. Default: 50. Counts and sums cover all."`
	After        string   `json:"after,omitempty" jsonschema:"The id that ended the previous page."`
	budgetArg
	filterArgs
}

func (s session) list(ctx context.Context, args listArgs) (string, error) {
	f, err := args.filter()
	if err != nil {
		return "", err
	}
	f.Match = args.Match
	f.Pinned = args.Pinned
	f, warnings, err := s.scope.Respell(ctx, f)
	if err != nil {
		return "", err
	}
	sums, err := engine.Aggregate{Sum: args.Sum, CountRepeats: args.CountRepeats}.Grouped(append([]string{args.GroupBy}, args.ThenBy...)...)
	if err != nil {
		return "", err
	}
	l := engine.Listing{Filter: f, All: args.All}
	summary, err := s.scope.Summarize(ctx, l, sums)
	if err != nil {
		return "", err
	}
	summary.Warnings = append(warnings, summary.Warnings...)
	if args.Sum != "" || args.GroupBy != "" || len(args.ThenBy) > 0 {
		return s.fit(ctx, totalsPage(summary), args.Budget)
	}
	limit := cmp.Or(args.Limit, 50)
	l.Reverse = true
	l.Limit = limit + 1
	l.After = args.After
	memories, err := s.scope.List(ctx, l)
	if err != nil {
		return "", err
	}
	p := memoryPage(memories[:min(len(memories), limit)])
	p.head = headline(summary)
	p.foot = func(shown int) string {
		if shown == len(memories) {
			return ""
		}
		return "(For the next page, give the last id as after.)"
	}
	return s.fit(ctx, p, args.Budget)
}

// total never gives a sum of different currencies, since a model would pass it on.
func total(t engine.Total, currency string, each []engine.CurrencyTotal) string {
	text := "count " + strconv.Itoa(t.Count)
	if t.Sum != nil && len(each) == 0 {
		text += ", sum " + amount(*t.Sum, currency)
	}
	for _, c := range each[:min(len(each), maxCurrencies)] {
		text += fmt.Sprintf(", sum %s (count %d)", amount(c.Sum, cmp.Or(c.Currency, "unnamed")), c.Count)
	}
	if len(each) > maxCurrencies {
		text += ", and more currencies"
	}
	return text
}

const maxCurrencies = 20

// amount keeps a currency's name to one short word, as it may come from a document.
func amount(sum float64, currency string) string {
	word := strings.Join(strings.Fields(currency), "_")
	return strings.TrimSpace(strconv.FormatFloat(sum, 'f', -1, 64) + " " + clip(word, 12))
}

// fenced marks text that may come from a document.
func fenced(text string) string {
	_, marked, _ := strings.Cut(engine.Memory{Text: text, Source: engine.SourceExternal, Status: engine.StatusCurrent, Undated: true}.Render(), "] ")
	return marked
}

func headline(s engine.Summary) string {
	text := "In all: " + total(s.Total, s.Currency, s.Currencies)
	if s.Skipped > 0 {
		text += fmt.Sprintf("; %d had no number to sum", s.Skipped)
	}
	if s.Folded > 0 {
		text += fmt.Sprintf("; %d repeated rows left out", s.Folded)
	}
	for _, warning := range s.Warnings {
		text += "; warning: " + fenced(clip(warning, 400)) // it may name columns
	}
	return text + "."
}

// totalsPage fences the names of groups, since any of them may come from a document.
func totalsPage(s engine.Summary) page {
	return page{head: headline(s), count: len(s.Groups), item: func(i, runes int) string {
		g := s.Groups[i]
		return "- " + fenced(clip(g.Value, min(runes, detailsRunes))) + ": " + total(g.Total, s.Currency, g.Currencies)
	}}
}

type changesArgs struct {
	Query string `json:"query,omitempty" jsonschema:"Only changes on this topic."`
	periodArgs
	budgetArg
}

func (s session) changes(ctx context.Context, args changesArgs) (string, error) {
	f, err := args.filter()
	if err != nil {
		return "", err
	}
	changes, err := s.scope.Changes(ctx, engine.Query{Text: args.Query, Filter: f})
	if err != nil || len(changes) == 0 {
		return "No fact has changed.", err
	}
	slices.Reverse(changes)
	return s.fit(ctx, page{count: len(changes), item: func(i, runes int) string {
		c := changes[i]
		text := "On " + c.Old.Local(c.At).Format(time.DateOnly) + " this ended:\n" + show(ended(c), runes)
		if c.New != nil {
			text += "\nand gave way to:\n" + show(*c.New, runes)
		}
		return text
	}}, args.Budget)
}

// ended returns what gave way in a change: a fact, or one claim shown as a fact of its own.
func ended(c engine.Change) engine.Memory {
	m := c.Old
	if c.Claim != "" {
		m.Text = c.Claim
		m.Status = engine.StatusSuperseded
		m.Outdated = nil
		m.Conflicts = nil
	}
	return m
}
