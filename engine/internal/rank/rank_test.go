package rank

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func daysAgo(n int) time.Time { return now.AddDate(0, 0, -n) }

// noise returns n unrelated sentences.
func noise(n int) []string {
	words := strings.Fields(`amber bridge candle dune ember ferry glacier harbour island juniper kettle lagoon meadow nickel
		orchard pebble quarry ridge saddle timber umbrella valley willow yarn zinc anchor basket cellar drum engine`)
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	texts := make([]string, n)
	for i := range texts {
		rng.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		texts[i] = "The " + strings.Join(words[:4+rng.IntN(5)], " ")
	}
	return texts
}

// filled returns a shelf with 100 unrelated memories of a kind.
func filled(t *testing.T, kind string) *shelf {
	s := newShelf(t, &testenv.Embedder{Width: 256})
	var records []*record.Record
	for i, text := range noise(100) {
		r := memory(kind, text, daysAgo(i))
		if kind == record.Message {
			r = turn(fmt.Sprint("noise", i/10), []string{"Ana", "Benjamin"}[i%2], text, daysAgo(i/10))
		}
		records = append(records, r)
	}
	s.put(records...)
	return s
}

func (s *shelf) ask(text string, changes ...func(*Request)) *Result {
	s.Helper()
	req := s.request(text, now)
	for _, change := range changes {
		change(&req)
	}
	res := s.rank(req)
	for i, h := range res.Hits {
		if math.Abs(h.Score-h.Parts.score()) > 1e-9 || math.IsNaN(h.Score) || i > 0 && h.Score > res.Hits[i-1].Score {
			s.Fatalf("%q: hit %d is out of order or not the sum of its parts: %+v", text, i, h)
		}
	}
	return res
}

func texts(hits []Hit) (all []string) {
	for _, h := range hits {
		all = append(all, h.Record.Text)
	}
	return all
}

// leads checks that the hits begin with want.
func (s *shelf) leads(res *Result, want ...*record.Record) {
	s.Helper()
	for i, r := range want {
		if i >= len(res.Hits) || res.Hits[i].Record.ID != r.ID {
			s.Fatalf("place %d should be %.60q; got %.60q", i+1, r.Text, texts(res.Hits))
		}
	}
}

func mode(m Mode) func(*Request) { return func(r *Request) { r.Mode = m } }
func noDecay(r *Request)         { r.Decay = nil }

func TestAnswerIsFoundThroughItsQuestion(t *testing.T) {
	s := filled(t, record.Message)
	answer := turn("a", "Ana", "Three years now", now)
	s.put(turn("a", "Benjamin", "How long have you had the turtles?", now), turn("a", "Benjamin", "they look so calm", now),
		turn("a", "Ana", "oh", now), answer, turn("b", "Ana", "Five years now", now))
	got := texts(s.ask("How long has Ana had her turtles?").Hits)
	if at, other := slices.Index(got, answer.Text), slices.Index(got, "Five years now"); at < 0 || at > 2 || other >= 0 && other < at {
		t.Fatalf("got %q", got)
	}
}

func TestNamedSpeakerIsABoostAndNoFilter(t *testing.T) {
	s := filled(t, record.Message)
	ana, ben := turn("a", "Ana", "I adopted a greyhound", now), turn("b", "Benjamin", "I adopted a greyhound", now)
	s.put(ana, ben)
	s.leads(s.ask("Has Ana adopted a greyhound?"), ana, ben)
	s.leads(s.ask("Has Ben adopted a greyhound?"), ben, ana)
}

func TestTimes(t *testing.T) {
	s := filled(t, record.Message)
	may := turn("a", "Ana", "We went sailing off the coast", time.Date(2023, 5, 10, 9, 0, 0, 0, time.UTC))
	told := turn("b", "Ana", "We went sailing a year ago", time.Date(2023, 11, 3, 9, 0, 0, 0, time.UTC))
	recent := turn("c", "Ana", "We went sailing with the club", daysAgo(7))
	russian := turn("d", "Ana", "Мы ходили в театр", daysAgo(1))
	s.put(may, told, recent, russian, turn("e", "Ana", "Мы ходили в музей", daysAgo(40)), turn("f", "Ana", "Мы ходили в парк", daysAgo(20)))
	for query, want := range map[string]*record.Record{
		"Who went sailing in May 2023?": may, "Who went sailing last week?": recent, "Who went sailing in 2022?": told,
		"When did we go sailing?": told, "Куда мы ходили вчера?": russian,
	} {
		s.leads(s.ask(query), want)
	}
}

func TestIdentifiersMatchExactly(t *testing.T) {
	s := filled(t, record.Chunk)
	exact := memory(record.Chunk, "Retry twice on ERR_CONN_42, since the ferry network drops out at night", daysAgo(900))
	s.put(exact, memory(record.Fact, "What ERR_CONN_43 means", now), memory(record.Fact, "Conn err 42 means nothing", now))
	s.leads(s.ask("what ERR_CONN_42 means"), exact)
}

func TestIrregularForms(t *testing.T) {
	s := filled(t, record.Fact)
	bought := memory(record.Fact, "Pia bought a tandem", now)
	s.put(bought, memory(record.Fact, "Pia rows", now))
	s.leads(s.ask("What did Pia buy?", func(r *Request) { r.Vector = nil }), bought)
}

func TestLayersSettleCloseCalls(t *testing.T) {
	s := filled(t, record.Message)
	const text = "I keep bees in Tbilisi"
	fact, note, message := memory(record.Fact, text, now), memory(record.Note, text, now), turn("a", "", text, now)
	better := turn("b", "", "The hive swarmed over the neighbour's roof", now)
	s.put(fact, note, message, better)
	s.leads(s.ask("bees in Tbilisi"), fact, note)
	s.leads(s.ask("when the bees' hive swarmed over the roof"), better)
}

func TestDecay(t *testing.T) {
	for _, kind := range []string{record.Fact, record.Message, record.Chunk} {
		s := filled(t, kind)
		fresh, old := memory(kind, "Lunch is served upstairs", daysAgo(2)), memory(kind, "Lunch is served upstairs", daysAgo(400))
		pinned, undated, confirmed := memory(kind, "A pinned otter", daysAgo(900)), memory(kind, "An undated otter", daysAgo(900)), memory(kind, "A confirmed otter", daysAgo(900))
		pinned.Flags, undated.Flags, confirmed.Confirmed = record.Pinned, record.Undated, now.UnixMicro()
		s.put(fresh, old, pinned, undated, confirmed)
		for _, m := range []Mode{Hybrid, Vector, Keyword} {
			res := s.ask("where is lunch served", mode(m))
			if s.leads(res, fresh, old); res.Hits[1].Parts.Decay >= res.Hits[0].Parts.Decay {
				t.Errorf("%s, mode %d: the older has decayed no more", kind, m)
			}
		}
		for _, h := range s.ask("otter", mode(Keyword)).Hits {
			if h.Parts.Decay != 1 {
				t.Errorf("%q decayed", h.Record.Text)
			}
		}
	}
}

func TestConflictsRankByTrustThenTime(t *testing.T) {
	s := filled(t, record.Fact)
	rumour, older, newer := memory(record.Fact, "The desk floor is 9", now), memory(record.Fact, "Desk is on floor 2", daysAgo(9)),
		memory(record.Fact, "They have now put the desk up on floor 6, by the lifts", daysAgo(8))
	rumour.Source = record.External
	rumour.Conflicts, older.Conflicts, newer.Conflicts = []record.ID{older.ID, newer.ID}, []record.ID{rumour.ID, newer.ID}, []record.ID{rumour.ID, older.ID}
	s.put(rumour, older, newer)
	for _, m := range []Mode{Hybrid, Vector, Keyword} {
		s.leads(s.ask("the desk floor", mode(m), noDecay), newer, older, rumour)
	}
}

func TestCopiesDoNotFillTheList(t *testing.T) {
	for _, copies := range []int{20, 300} {
		s := newShelf(t, &testenv.Embedder{})
		var records []*record.Record
		for i := range copies {
			records = append(records, memory(record.Chunk, "Reminder: the standup is in the blue room"+strings.Repeat("!", i%3), now))
		}
		other := memory(record.Chunk, "Vera runs the standup on Mondays, and brings cake along", now)
		s.put(append(records, other)...)
		if got := texts(s.ask("standup room").Hits); len(got) != 10 || !slices.Contains(got[:4], other.Text) {
			t.Errorf("%d copies: got %q", copies, got)
		}
	}
}

func TestRowsFoldOnlyAcrossDocuments(t *testing.T) {
	s := newShelf(t, &testenv.Embedder{})
	row := func(document string, n int, text string) *record.Record {
		r := memory(record.Chunk, text, now)
		r.Document, r.Place = document, record.Place{Index: n, Row: n}
		return r
	}
	const coffee, beans = "Shop: coffee; Amount: 4", "Shop: coffee and beans to take home; Amount: 19"
	var records []*record.Record
	for i := range 40 {
		records = append(records, row(fmt.Sprint(i), 1, coffee), row(fmt.Sprint(i), 2, coffee))
	}
	s.put(append(records, row("last", 1, beans))...)
	for _, m := range []Mode{Hybrid, Vector, Keyword} {
		res := s.ask("coffee", mode(m), noDecay, func(r *Request) { r.K = 3 })
		if got := texts(res.Hits); !slices.Equal(got, []string{coffee, coffee, beans}) || res.Hits[0].Folded != 39 {
			t.Errorf("mode %d: got %q, with %d folded", m, got, res.Hits[0].Folded)
		}
	}
}

func TestKComeBackWheneverKExist(t *testing.T) {
	for _, kind := range []string{record.Fact, record.Message} {
		s := filled(t, kind)
		for _, k := range []int{1, 10, 77, 100, 500} {
			for _, m := range []Mode{Hybrid, Vector} {
				if got := len(s.ask("something else last week", mode(m), func(r *Request) { r.K = k }).Hits); got != min(k, 100) {
					t.Errorf("%s, mode %d: %d hits for k = %d", kind, m, got, k)
				}
			}
		}
		if hits := s.ask("something else", mode(Keyword)).Hits; len(hits) > 0 {
			t.Errorf("keyword mode found %q", texts(hits))
		}
	}
}

func TestNeighboursObeyTheFilter(t *testing.T) {
	s := filled(t, record.Message)
	forgotten, other := turn("a", "Ana", "It is under the heron", now), turn("a", "Benjamin", "Thanks", now)
	forgotten.Flags = record.Forgotten
	s.put(turn("a", "Ana", "Where is the spare key yesterday?", now), forgotten, other)
	for _, h := range s.ask("spare key yesterday", func(r *Request) { r.K, r.Filter.Speaker = 200, "Ana" }).Hits {
		if h.Record.ID == forgotten.ID || h.Record.Speaker != "Ana" {
			t.Fatalf("got %q", h.Record.Searchable())
		}
	}
}

func TestVectorModeWithoutDecayIsCosineOrder(t *testing.T) {
	s := filled(t, record.Fact)
	short := s.ask("amber bridge", mode(Vector), noDecay)
	long := s.ask("amber bridge", mode(Vector), noDecay, func(r *Request) { r.Why = ulid.Make() })
	if !slices.Equal(texts(short.Hits), texts(long.Hits)) || short.Hits[0].Score != short.Hits[0].Parts.Cosine {
		t.Fatalf("the short way gave %q, the long way %q", texts(short.Hits), texts(long.Hits))
	}
}

func TestMinimumRelevance(t *testing.T) {
	s := filled(t, record.Message)
	for _, m := range []Mode{Hybrid, Vector, Keyword} {
		least := func(r *Request) { r.MinRelevance = 0.5 }
		if hits := s.ask("quantum chromodynamics of amber", mode(m), noDecay, least).Hits; len(hits) > 0 {
			t.Errorf("mode %d: got %q", m, texts(hits))
		}
		if len(s.ask(noise(100)[7], mode(m), least).Hits) == 0 {
			t.Errorf("mode %d: a stored text was not found", m)
		}
	}
}

func TestOddQueries(t *testing.T) {
	s, empty := filled(t, record.Message), newShelf(t, &testenv.Embedder{})
	var long strings.Builder
	for i := range 300 {
		fmt.Fprintf(&long, "word%d bought ", i)
	}
	for _, query := range []string{"?", "the", "Ana", "🙂", "before 1900", "9999 years ago", long.String() + "amber"} {
		if len(s.ask(query).Hits) != 10 || len(empty.ask(query).Hits) != 0 {
			t.Errorf("%.20q: wrong number of hits", query)
		}
	}
	if len(s.ask(long.String()+"amber", mode(Keyword)).Hits) == 0 {
		t.Error("the one known word of a long query was dropped")
	}
}

func TestWhy(t *testing.T) {
	s := filled(t, record.Fact)
	fact := func(text string, change func(*record.Record)) *record.Record {
		r := memory(record.Fact, text, daysAgo(5))
		change(r)
		s.put(r)
		return r
	}
	best := fact("amber bridge", func(*record.Record) {})
	for want, r := range map[string]*record.Record{
		"returned, in place 1": best,
		"not found":            {ID: ulid.Make()},
		"forgotten":            fact("a", func(r *record.Record) { r.Flags = record.Forgotten }),
		"expired":              fact("b", func(r *record.Record) { r.Expires = daysAgo(1).UnixMicro() }),
		"future":               fact("c", func(r *record.Record) { r.At = daysAgo(-1).UnixMicro() }),
		"superseded by":        fact("d", func(r *record.Record) { r.Until, r.SupersededBy = daysAgo(1).UnixMicro(), best.ID }),
		"filters":              fact("e", func(r *record.Record) { r.Kind = record.Note }),
		"ranked 2":             fact("an amber bridge", func(*record.Record) {}),
		"not among the best":   fact("f", func(*record.Record) {}),
	} {
		res := s.ask("amber bridge", mode(Keyword), func(q *Request) { q.K, q.Why, q.Filter.Kinds = 1, r.ID, []string{record.Fact} })
		if !strings.Contains(res.Why, want) {
			t.Errorf("got %q, want %q", res.Why, want)
		}
	}
}

// lover scores a passage by whether it holds a word.
type lover string

func (l lover) Rerank(_ context.Context, _ string, passages []string) (scores []float32, _ error) {
	for _, p := range passages {
		scores = append(scores, 50*float32(one(strings.Contains(head(p, 2500), string(l)))))
	}
	return scores, nil
}

func TestRerankReadsTheMatchingPartOfALongText(t *testing.T) {
	s := filled(t, record.Chunk)
	long := memory(record.Chunk, strings.Join(noise(300), ".\n")+".\nThe otter has a lantern.", now)
	s.put(long, memory(record.Chunk, "otter", now))
	res := s.ask("otter", func(r *Request) { r.K, r.Rerank, r.Why = 1, true, long.ID })
	s.check(res.Rerank(t.Context(), lover("lantern")))
	if s.leads(res, long); len(res.Hits) != 1 || !strings.Contains(res.Why, "place 1") {
		t.Fatalf("%d hits; why: %s", len(res.Hits), res.Why)
	}
}

func TestWithTheDefaultModel(t *testing.T) {
	if testing.Short() {
		t.Skip("runs a real model")
	}
	m, err := local.Open(t.Context(), "", local.Options{})
	testenv.Need(t, "the default model", err)
	defer m.Close()
	s := newShelf(t, m)
	var lines strings.Builder
	for i := range 299 {
		fmt.Fprintf(&lines, "Line %d: the shelf was checked.\n", i+1)
	}
	allergy, long := memory(record.Fact, "Noor is allergic to sesame", daysAgo(3*365)), memory(record.Chunk, lines.String()+"otter-lantern", now)
	dacha := memory(record.Fact, "Летом мы живём на даче у озера", daysAgo(30))
	records := []*record.Record{allergy, long, dacha}
	for i, text := range noise(200) {
		records = append(records, memory(record.Fact, []string{"Noor likes ", "We saw "}[i%2]+strings.ToLower(text), daysAgo(i%5)))
	}
	s.put(records...)
	for _, m := range []Mode{Hybrid, Vector} {
		s.leads(s.ask("What are Noor's allergies?", mode(m)), allergy)
		s.leads(s.ask("Which food must Noor avoid?", mode(m)), allergy)
		s.leads(s.ask("otter-lantern", mode(m)), long)
		s.leads(s.ask("выдра и фонарь", mode(m)), long)
		s.leads(s.ask("Where is our summer house?", mode(m)), dacha)
	}
}

// BenchmarkRank times ranking, searches included, on 10,000 memories.
func BenchmarkRank(b *testing.B) {
	for _, kind := range []string{record.Fact, record.Message} {
		s := newShelf(b, &testenv.Embedder{Width: 384})
		rng := rand.New(rand.NewPCG(1, 2))
		zipf := rand.NewZipf(rng, 1.1, 10, 20_000)
		sentence := func(n int) string {
			words := make([]string, n)
			for i := range words {
				words[i] = strings.Map(func(r rune) rune { return r - '0' + 'k' }, fmt.Sprint(zipf.Uint64()))
			}
			return strings.Join(words, " ")
		}
		records := make([]*record.Record, 10_000)
		for i := range records {
			records[i] = memory(kind, sentence(5+rng.IntN(35)), daysAgo(i/25))
			if kind == record.Message {
				records[i].Session, records[i].Speaker = fmt.Sprint(i/25), []string{"Ana", "Ben"}[i%2]
			}
		}
		s.put(records...)
		requests := make([]Request, 200)
		for i := range requests {
			requests[i] = s.request("What did Ana "+sentence(5)+[]string{"", "", "", " last month"}[i%4], now)
		}
		b.Run(kind, func(b *testing.B) {
			b.ReportAllocs()
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				start := time.Now()
				s.rank(requests[i%len(requests)])
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1e3, "p50-ms")
		})
	}
}
