package judge

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/lang/when"
)

// Guard returns what may be acted on of a verdict by a caller's judge or an LLM.
// The verdicts of Decide have been through the same rules.
func Guard(p Pair, v Verdict) Verdict {
	if !slices.Contains([]Relation{Compatible, Same, Exclusive}, v.Relation) {
		v.Relation = Unsure
	}
	if v.Relation != Exclusive {
		v.Stale = nil
	}
	v = inTime(p, v)
	switch {
	case v.Relation == Same && !mayMerge(p.Old.Text, p.New.Text):
		v.Relation = Unsure
		v.Reason = "judged the same, but they differ in a detail that is never merged"
	case v.Relation == Exclusive && len(v.Stale) == 0 && !mayRetire(p.Old.Text, p.New.Text):
		v.Relation = Unsure
		v.Reason = "judged exclusive, but the older fact also claims something else"
	}
	return v
}

// inTime lets both facts stand where their natures or their days show that they can.
func inTime(p Pair, v Verdict) Verdict {
	oldPasses, newPasses := p.Old.Nature == Passing, p.New.Nature == Passing
	sameDay := day(p.Old).Equal(day(p.New))
	var reason string
	switch {
	case v.Relation == Compatible:
		return v
	case v.Relation == Same && !sameDay && (oldPasses || newPasses || !sameTimes(p)):
		reason = "the same was said of another day"
	case v.Relation == Same:
		return v
	case oldPasses || newPasses:
		reason = "a passing state neither replaces a fact nor is replaced"
	case p.Old.Nature == Event && p.New.Nature == Event && !sameDay && alikeButForFigures(p):
		reason = "events add up"
	default:
		return v
	}
	return Verdict{Relation: Compatible, Related: true, Confidence: 1, Reason: reason}
}

func day(f Fact) time.Time { return time.UnixMicro(f.At).UTC().Truncate(24 * time.Hour) }

// sameTimes reports whether the relative times of two facts, each counted from its
// own day, are the same.
func sameTimes(p Pair) bool {
	older, newer := relativeTimes(p.Old.Text, day(p.Old)), relativeTimes(p.New.Text, day(p.New))
	return slices.EqualFunc(older, newer, func(a, b when.Range) bool { return a.From.Equal(b.From) && a.To.Equal(b.To) })
}

// Relative reports whether a text has a time that counts from the day on which it
// was said, such as "tomorrow".
func Relative(text string) bool { return len(relativeTimes(text, time.Unix(0, 0))) > 0 }

// In a habit, the name of a weekday means every such day.
var habit = regexp.MustCompile(`(?i)\b(?:every|each|weekly|usually|always|never)\b|кажд|еженедельн|обычно|всегда|никогда`)

func relativeTimes(text string, today time.Time) []when.Range {
	if habit.MatchString(text) {
		return nil
	}
	return slices.DeleteFunc(when.Find(text, today), func(r when.Range) bool { return !r.Relative || r.Vague })
}

// alikeButForFigures reports whether two facts differ only in numbers and times, as
// two readings do. An event that differs in more, such as a second move, may end the
// state that the first one began.
func alikeButForFigures(p Pair) bool {
	return maps.Equal(subjectMatter(p.Old), subjectMatter(p.New))
}

func subjectMatter(f Fact) map[string]bool {
	words := slices.DeleteFunc(split(f.Text), func(w word) bool { return len(lang.Numbers(w.text)) > 0 })
	stems := contentStems(words)
	for _, r := range when.Find(f.Text, day(f)) {
		for _, w := range split(r.Words) {
			delete(stems, w.stem)
		}
	}
	return stems
}
