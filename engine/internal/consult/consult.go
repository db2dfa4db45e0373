// Package consult puts the wire's questions to a judge, and makes its answers safe to
// act on and to store. The owner uses it for the local judge, and a caller for its own.
package consult

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
)

// Relation returns a verdict's relation.
func Relation(v wire.Verdict) judge.Relation { return judge.Relation(v.Relation) }

// Pair returns a question as the judge's package takes it.
func Pair(q wire.Question) judge.Pair {
	fact := func(f wire.Fact) judge.Fact {
		return judge.Fact{Text: f.Text, Nature: judge.Nature(f.Nature), At: f.At + f.Offset}
	}
	return judge.Pair{Old: fact(q.Old), New: fact(q.New), Nearness: q.Nearness}
}

func verdictOf(v judge.Verdict, q wire.Question, name string) wire.Verdict {
	out := wire.Verdict{
		Relation: string(v.Relation),
		Related:  v.Related,
		Decision: record.Decision{Judge: name, Reason: v.Reason, Confidence: v.Confidence},
	}
	for _, span := range v.Stale {
		out.Stale = append(out.Stale, q.Old.Text[span.Start:span.End])
	}
	return out
}

// Local has the built-in judge answer the questions of one write.
func Local(ctx context.Context, j *judge.Judge, questions []wire.Question) error {
	pairs := make([]judge.Pair, len(questions))
	for i, q := range questions {
		pairs[i] = Pair(q)
	}
	verdicts, err := j.Decide(ctx, pairs)
	if err != nil {
		return err
	}
	for i, v := range verdicts {
		questions[i].Verdict = verdictOf(v, questions[i], judge.Name)
	}
	return nil
}

// Guard makes the verdict of a judge that is not ours safe. stale, if not empty,
// quotes the only claim that is replaced.
func Guard(q wire.Question, relation, stale string, d record.Decision) wire.Verdict {
	v := judge.Verdict{Relation: judge.Relation(relation), Reason: tidy(d.Reason, limit.Name/2)}
	if d.Confidence >= 0 && d.Confidence <= 1 {
		v.Confidence = d.Confidence
	}
	switch v.Relation {
	case judge.Compatible, judge.Same:
	case judge.Exclusive:
		start := strings.Index(q.Old.Text, stale)
		if start < 0 {
			v.Relation = judge.Unsure
			v.Reason = "judged to replace a claim that the older fact does not make"
		} else if stale != "" {
			v.Stale = []judge.Span{{Start: start, End: start + len(stale)}}
		}
	default:
		v.Relation = judge.Unsure
	}
	return verdictOf(judge.Guard(Pair(q), v), q, tidy(d.Judge, limit.Tag))
}

// tidy cuts text to a length and drops what a record may not hold.
func tidy(text string, length int) string {
	text = text[:min(len(text), length)]
	return strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")
}

// When a judge fails, this many of the candidates count as conflicts, if they are this
// near. Disputing all sixteen would bury the real one.
const (
	doubtedUnread = 2
	doubtedFrom   = 0.5
)

// Fail answers questions that a judge could not, and returns a warning that says so.
func Fail(questions []wire.Question, name string, cause error) string {
	doubted := 0
	for i := range questions {
		relation := judge.Compatible
		if doubted < doubtedUnread && questions[i].Nearness >= doubtedFrom {
			relation = judge.Unsure
			doubted++
		}
		decision := record.Decision{Judge: name, Reason: "the judge could not be asked"}
		questions[i].Verdict = wire.Verdict{Relation: string(relation), Decision: decision}
	}
	return Warning(name, cause)
}

// Warning says that a judge failed.
func Warning(name string, cause error) string {
	return fmt.Sprintf("the %s judge could not be asked, so near facts count as conflicts: %v", name, cause)
}

// AddRound adds the verdicts of some questions to a draft.
func AddRound(d *wire.Draft, answered []wire.Question) {
	verdicts := map[record.ID]wire.Verdict{}
	maps.Copy(verdicts, d.Verdicts)
	for _, q := range answered {
		verdicts[q.Candidate] = q.Verdict
	}
	d.Verdicts = verdicts
	d.Rounds++
}
