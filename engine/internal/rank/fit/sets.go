package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
)

// portion says what a question is for.
type portion int

const (
	tuning  portion = iota // the weights are fitted to it
	heldOut                // it only measures them
)

// set is a test set, of which some questions may be fitted to.
type set struct {
	name string
	// kind groups the sets that are left out together.
	kind string
	// share is the set's weight in the fit, whatever its size.
	share   float64
	measure measure
	corpora []dataset.Corpus
	// portion places a question, by the number of its corpus and its number there.
	portion func(corpus, question int) portion
}

func firstCorpora(n int) func(int, int) portion {
	return func(corpus, _ int) portion { return portionOf(corpus < n) }
}

func firstQuestions(n int) func(int, int) portion {
	return func(_, question int) portion { return portionOf(question < n) }
}

func everyOtherCorpus(corpus, _ int) portion     { return portionOf(corpus%2 == 0) }
func everyOtherQuestion(_, question int) portion { return portionOf(question%2 == 0) }

func portionOf(isTuning bool) portion {
	if isTuning {
		return tuning
	}
	return heldOut
}

// reader keeps the first error of several readings.
type reader struct{ err error }

func (r *reader) corpora(s *dataset.Set, err error) []dataset.Corpus {
	if r.err == nil {
		r.err = err
	}
	if err != nil {
		return nil
	}
	return s.Corpora
}

func readSets(data, training string) ([]*set, error) {
	var r reader
	own := func(name string) []dataset.Corpus {
		return r.corpora(dataset.Custom(filepath.Join(training, "ranking", "sets", name+".jsonl")))
	}
	xquad := func(paragraphs, questions string) []dataset.Corpus {
		file := func(language string) string { return filepath.Join(data, "xquad", "xquad."+language+".json") }
		return r.corpora(dataset.SQuAD(file(paragraphs), file(questions)))
	}
	locomo := r.corpora(dataset.LoCoMo(filepath.Join(data, "locomo", "locomo10.json")))
	memora := r.corpora(dataset.Memora(filepath.Join(data, "memora")))
	scifact := r.corpora(dataset.BEIR(filepath.Join(data, "scifact"), "train"))
	scifactTest := r.corpora(dataset.BEIR(filepath.Join(data, "scifact"), "test"))
	direct := r.corpora(readRequests(training, directColumn))
	implicit := r.corpora(readRequests(training, implicitColumn))
	english, russian := xquad("en", "en"), xquad("ru", "ru")
	inEnglish, inRussian := xquad("en", "ru"), xquad("ru", "en")
	chats, people, agent, vaults, tables := own("chats"), own("people"), own("agent"), own("vaults"), own("tables")
	if r.err != nil {
		return nil, r.err
	}
	trainQueries := len(scifact[0].Questions)
	scifact[0].Questions = append(scifact[0].Questions, scifactTest[0].Questions...)
	bursts := []dataset.Corpus{inBursts(locomo[0]), inBursts(locomo[1]), inBursts(locomo[4]), inBursts(locomo[5])}
	mixed := &set{name: "mixed", kind: "mixed", share: 1, measure: ndcg}
	mixed.corpora = []dataset.Corpus{
		mix(chats[0], people[0], vaults[0], tables[0]),
		mix(chats[3], people[1], agent[0], vaults[1], tables[1]),
		mix(sampled(locomo[2], 60), agent[1], tables[2], vaults[1], direct[0]),
		mix(memora[0], chats[1], agent[0], vaults[0]),
	}
	none := firstCorpora(0)
	sets := []*set{
		{"locomo", "talk", 2, recallAt(10), locomo, firstCorpora(4)},
		{"bursts", "talk", 1, recallAt(10), bursts, firstCorpora(2)},
		{"memora", "assistant", 0.5, recallAt(10), memora, firstCorpora(2)},
		{"chats", "assistant", 1, ndcg, chats, everyOtherCorpus},
		{"direct", "facts", 1, ndcg, direct, everyOtherCorpus},
		{"implicit", "facts", 0.5, ndcg, implicit, everyOtherCorpus},
		{"people", "facts", 0.5, ndcg, people, everyOtherQuestion},
		{"agent", "notes", 0.5, ndcg, agent, everyOtherQuestion},
		{"vaults", "documents", 0.5, recallAt(5), vaults, firstCorpora(1)},
		{"scifact", "documents", 2, ndcg, scifact, firstQuestions(trainQueries)},
		{"tables", "tables", 0.5, ndcg, tables, everyOtherQuestion},
		mixed,
		{"xquad en", "documents", 0, recallAt(1), english, none},
		{"xquad ru", "documents", 0, recallAt(1), russian, none},
		{"xquad ru to en", "documents", 0, recallAt(1), inEnglish, none},
		{"xquad en to ru", "documents", 0, recallAt(1), inRussian, none},
	}
	keepPortions(mixed, sets)
	return sets, nil
}

// mix puts several corpora in one scope, with all their questions.
func mix(parts ...dataset.Corpus) dataset.Corpus {
	var all dataset.Corpus
	for i, part := range parts {
		all.Folders = append(all.Folders, part.Folders...)
		renamed := map[string]string{}
		for _, m := range part.Memories {
			renamed[m.ID] = fmt.Sprint(i, "/", m.ID)
			m.ID = renamed[m.ID]
			all.Memories = append(all.Memories, m)
		}
		for _, q := range part.Questions {
			relevant := map[string]int{}
			for id, grade := range q.Relevant {
				if name, isMemory := renamed[id]; isMemory {
					id = name
				}
				relevant[id] = grade
			}
			q.Relevant = relevant
			all.Questions = append(all.Questions, q)
		}
	}
	return all
}

func sampled(c dataset.Corpus, questions int) dataset.Corpus {
	c.Questions = slices.Clone(c.Questions)
	s := dataset.Set{Corpora: []dataset.Corpus{c}}
	s.Sample(questions)
	return s.Corpora[0]
}

// keepPortions makes each question of the mixed set keep the portion that it has in its
// own set, so that none that is held out there is fitted to here.
func keepPortions(mixed *set, others []*set) {
	tuned := map[string]bool{}
	for _, s := range others {
		for i, c := range s.corpora {
			for j, q := range c.Questions {
				if s != mixed && s.portion(i, j) == tuning {
					tuned[q.Text] = true
				}
			}
		}
	}
	mixed.portion = func(corpus, question int) portion {
		return portionOf(tuned[mixed.corpora[corpus].Questions[question].Text])
	}
}
