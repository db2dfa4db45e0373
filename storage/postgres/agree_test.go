package postgres_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/pgtest"
	"github.com/memstone/memstone/storage"
	"github.com/memstone/memstone/storage/postgres"
)

// dice makes records and filters from few enough values that they meet.
type dice struct{ *rand.Rand }

var vocabulary = strings.Fields("red green blue cat dog fish run walk sun moon")

func pick[T any](d dice, values ...T) T { return values[d.IntN(len(values))] }

// rarely returns value one time in n, and otherwise the zero value.
func rarely[T any](d dice, n int, value T) (zero T) {
	if d.IntN(n) == 0 {
		return value
	}
	return zero
}

func (d dice) words(n int) (words []string) {
	for range n {
		words = append(words, pick(d, vocabulary...))
	}
	return words
}

func (d dice) vector() []float32 {
	angle := d.Float64() * 2 * math.Pi
	return []float32{float32(math.Sin(angle)), float32(math.Cos(angle))}
}

func (d dice) record(id record.ID, seq uint64) *record.Record {
	return &record.Record{
		ID: id, Seq: seq, Kind: pick(d, record.Fact, record.Message, record.Message, record.Chunk), Key: pick(d, "", "k"),
		Text: strings.Join(d.words(d.IntN(9)), " ") + "!", Speaker: pick(d, "", "Ann"), Session: pick(d, "", "s"), Document: rarely(d, 3, "d"),
		Source: record.Trust(d.IntN(3)), Flags: rarely(d, 3, record.Flags(1)<<d.IntN(7)), Tags: d.words(d.IntN(3)),
		Meta: pick(d, nil, []record.Field{{Key: "m", Text: pick(d, "1", "x")}},
			[]record.Field{{Key: "a", Type: record.NumberField}, {Key: "m", Type: record.NumberField, Number: float64(d.IntN(3))}}),
		At: d.Int64N(10), Until: pick(d, record.Never, d.Int64N(20)), Recorded: d.Int64N(10), Expires: pick(d, record.Never, d.Int64N(30)),
		Conflicts: rarely(d, 3, []record.ID{{9}}), Place: record.Place{Index: rarely(d, 4, d.IntN(5)), Row: rarely(d, 4, 1)},
	}
}

func (d dice) filter() *store.Filter {
	where := store.Comparison{Key: "m", Op: pick[store.Operator](d, "=", "!=", "<", "<=", ">", ">="), Text: "x"}
	if d.IntN(2) == 0 {
		where.Text, where.Number, where.IsNumber = "1", 1, true
	}
	return &store.Filter{
		Moment: record.Moment{Valid: d.Int64N(15), Clock: d.Int64N(15)}, Validity: store.Validity(d.IntN(4)),
		Require: rarely(d, 20, record.Pinned), Forbid: rarely(d, 4, record.Staged), Conflicted: rarely(d, 12, true),
		Kinds: rarely(d, 6, []string{record.Fact, record.Chunk}), Sources: rarely(d, 8, []record.Trust{record.External, record.User}),
		Tags: rarely(d, 10, d.words(1)), Where: rarely(d, 3, []store.Comparison{where}), Terms: rarely(d, 8, d.words(2)),
		AnyOf:   rarely(d, 8, []store.MetaText{{Key: "m", Text: "x"}, {Key: "m", Text: "1"}, {Key: "absent"}}),
		Speaker: rarely(d, 10, "Ann"), Session: rarely(d, 10, "s"), Document: rarely(d, 12, "d"),
		From: rarely(d, 8, new(d.Int64N(5))), To: rarely(d, 8, new(5+d.Int64N(5))),
	}
}

// changes adds, replaces and deletes records of one scope.
func (d dice) changes(scope byte, round int, seqs map[record.ID]uint64) *store.Changes {
	c := &store.Changes{Seq: uint64(100 * (round + 1)), Retention: rarely(d, 3, new(d.Int64N(12)))}
	for i, n := range d.Perm(50)[:20] {
		id := record.ID{scope, byte(n + 1)}
		if d.IntN(5) == 0 {
			c.Delete = append(c.Delete, id)
			delete(seqs, id)
			continue
		}
		seqs[id] = cmp.Or(seqs[id], c.Seq-uint64(i))
		if c.Put = append(c.Put, d.record(id, seqs[id])); d.IntN(4) > 0 {
			c.Vectors = append(c.Vectors, store.Vectors{ID: id, Windows: [][]float32{d.vector(), d.vector()}[:d.IntN(3)]})
		}
	}
	return c
}

// answers is all that a reader says to one question, with ids in place of refs.
type answers struct {
	Exact   map[string]any
	Cosines map[string]float32
}

func ask(r store.Reader, d dice) answers {
	head := r.Head()
	head.Unsynced = false // only Pebble shows a commit before it is durable
	a := answers{map[string]any{"head": head}, map[string]float32{}}
	f, vector, words := d.filter(), d.vector(), d.words(3)
	corpus := must(r.Corpus(words))
	q := store.Keywords{AvgLength: float32(corpus.Length) / float32(corpus.Docs)}
	for i, word := range words {
		q.Terms = append(q.Terms, match.Term{Text: word, Weight: match.IDF(corpus.Docs, corpus.Freq[i])})
	}
	a.Exact["corpus"] = corpus
	for _, t := range must(r.Tally(f)) {
		a.Exact[t.Kind+string(t.Status)] = t.Count
	}
	for i, s := range must(r.Matching(q, 8, f)) {
		a.Exact[fmt.Sprint("matching ", i)] = s.Score // ties may go either way
	}
	for i, s := range must(r.Nearest(vector, 8, f)) {
		a.Cosines[fmt.Sprint("nearest ", i)] = s.Score
	}
	a.Exact["lookup"] = r.Lookup(record.ByKey(record.Message, "k"), func(rec *record.Record) bool {
		a.Exact[fmt.Sprint("lookup ", len(a.Exact))] = rec
		return true
	})
	a.Exact["one side"] = r.LookupFrom(record.ByKey(record.Message, "k"), d.Int64N(10), d.IntN(2) == 0, func(rec *record.Record) bool {
		a.Exact[fmt.Sprint("one side ", len(a.Exact))] = rec
		return true
	})
	page := store.Page{Scope: pick(d, "", "a", "b", "bb"), Seq: d.Uint64N(400), Limit: 1 + d.IntN(30), Reverse: d.IntN(2) == 0}
	for i, rec := range must(r.Scan(f, page)) {
		a.Exact[fmt.Sprint("scan ", i)] = rec
	}
	for _, rec := range must(r.Scan(&store.Filter{Validity: store.Any}, store.Page{Scope: "b", Seq: d.Uint64N(400), Limit: 3})) {
		ref, _, passes, err := r.Find(rec.ID, f)
		c := must(r.Describe([]store.Ref{ref}, vector, q))[0]
		if !math.IsNaN(float64(c.Cosine)) {
			a.Cosines[rec.ID.String()] = c.Cosine
		}
		for i, cosines := range must(r.Cosines([]store.Ref{ref}, d.vector(), d.vector())) {
			if !math.IsNaN(float64(cosines[0])) {
				a.Cosines[fmt.Sprint(rec.ID, " with ", i)] = cosines[0]
			}
		}
		c.Cosine, c.Thread = 0, min(c.Thread, 1)
		around := must(r.Neighbours([]store.Ref{ref}, 2, f))[0]
		a.Exact[rec.ID.String()] = []any{passes, err, c, len(around.Before), must(r.Vectors(rec.ID, 0)), must(r.Windows([]store.Ref{ref}))}
		beside := slices.Concat(around.Before, around.After)
		described := must(r.Describe(beside, nil, q))
		for i, near := range must(r.Load(beside)) {
			a.Exact[fmt.Sprint(rec.ID, " beside ", i)] = []any{near, described[i].Seq, described[i].BM25, described[i].Matched}
		}
	}
	return a
}

func TestAnswersAreThoseOfPebble(t *testing.T) {
	ctx, questions := t.Context(), 20
	if testing.Short() {
		questions = 3
	}
	backends := []store.Backend{
		openBackend(t, storage.Folder(t.TempDir(), storage.Options{}), 2),
		openBackend(t, must(postgres.New(database(t), postgres.Options{})), 2),
	}
	d, seqs := dice{rand.New(rand.NewPCG(1, 1))}, map[record.ID]uint64{}
	for round := range 4 {
		for _, name := range []string{"a", "b", "c"} {
			c := d.changes(name[0], round, seqs)
			for _, b := range backends {
				ok(t, b.Update(ctx, name, func(store.Reader) (*store.Changes, error) { return c, nil }))
			}
		}
		for question := range questions {
			var got [2]answers
			scopes := pick(d, []string{"b"}, []string{"c", "absent", "a", "b"})
			for i, b := range backends {
				ok(t, b.View(ctx, scopes, func(r store.Reader) error {
					got[i] = ask(r, dice{rand.New(rand.NewPCG(uint64(round), uint64(question)))})
					return nil
				}))
			}
			compare(t, got[0], got[1])
		}
	}
	if problems := must(backends[1].Check(ctx, false)); len(problems) > 0 {
		t.Error(problems)
	}
}

// The keyword index packs up to 1,500 postings to a row and 16,384 slots to a block, and a
// record's numbers may need several bytes.
func TestKeywordsAgreeWithPebbleAcrossRowsAndBlocks(t *testing.T) {
	ctx, url := t.Context(), database(t)
	backends := []store.Backend{
		openBackend(t, storage.Folder(t.TempDir(), storage.Options{}), 2),
		openBackend(t, must(postgres.New(url, postgres.Options{})), 2),
	}
	d, seqs := dice{rand.New(rand.NewPCG(2, 2))}, map[record.ID]uint64{}
	const filler = 800
	fillerID := func(n int) record.ID { return record.ID{'f', byte(n >> 8), byte(n)} }
	for round := range 5 {
		c := d.changes('b', 100*round, seqs)
		c.Put[0].Text = strings.Join(d.words(2000), " ")
		// Each round adds records that all hold one word, and changes some of the last round's.
		for n := round * filler; n < (round+1)*filler; n++ {
			seqs[fillerID(n)] = c.Seq + uint64(n)
			r := d.record(fillerID(n), seqs[fillerID(n)])
			r.Text += " red"
			r.Flags = 0
			c.Put = append(c.Put, r)
			switch earlier := fillerID(n - filler); {
			case round == 0:
			case n%40 == 0:
				c.Delete = append(c.Delete, earlier)
			case n%40 == 1:
				c.Put = append(c.Put, d.record(earlier, seqs[earlier]))
			}
		}
		c.Seq += 5 * filler
		for _, b := range backends {
			ok(t, b.Update(ctx, "b", func(store.Reader) (*store.Changes, error) { return c, nil }))
		}
		if round == 2 {
			pgtest.Exec(t, url, "UPDATE memstone.scopes SET slots = 16000")
		}
	}
	if rows := pgtest.Value[int](t, url, "SELECT max(n) FROM (SELECT count(*) n FROM memstone.postings GROUP BY term) c"); rows < 3 {
		t.Errorf("the commonest word has %d rows, so the test shows too little", rows)
	}
	for question := range uint64(20) {
		var got [2]answers
		for i, b := range backends {
			ok(t, b.View(ctx, []string{"b"}, func(r store.Reader) error {
				got[i] = ask(r, dice{rand.New(rand.NewPCG(9, question))})
				return nil
			}))
		}
		compare(t, got[0], got[1])
	}
	if problems := must(backends[1].Check(ctx, false)); len(problems) > 0 {
		t.Error(problems)
	}
}

func compare(t *testing.T, want, got answers) {
	t.Helper()
	for key, value := range want.Exact {
		if !reflect.DeepEqual(got.Exact[key], value) {
			t.Fatalf("%s: got %+v, want %+v", key, got.Exact[key], value)
		}
	}
	for key, value := range want.Cosines {
		if math.Abs(float64(got.Cosines[key]-value)) > 1e-3 {
			t.Fatalf("%s: got %v, want %v", key, got.Cosines[key], value)
		}
	}
	if len(got.Exact) != len(want.Exact) || len(got.Cosines) != len(want.Cosines) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
