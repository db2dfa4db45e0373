package ann

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/lang"
)

// A shorter sentence is mostly a label or an id, and a longer one a table or a list.
const minWords, maxWords = 3, 80

// textsOf reads the texts in a file, by the ending of its name.
var textsOf = map[string]func(data []byte) ([]string, error){
	".txt":   plainTexts,
	".md":    plainTexts,
	".tsv":   plainTexts,
	".csv":   csvTexts,
	".json":  jsonTexts,
	".jsonl": jsonTexts,
}

// Sentences returns the distinct sentences in files and folders, shuffled by the seed.
// Within a folder it passes over files of other kinds than those that it reads.
func Sentences(paths []string, seed uint64) ([]string, error) {
	found := map[string]bool{}
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if path != root && textsOf[filepath.Ext(path)] == nil {
				return nil
			}
			return addSentences(found, path)
		})
		if err != nil {
			return nil, err
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no sentence of %d to %d words in %s", minWords, maxWords, strings.Join(paths, ", "))
	}
	sentences := slices.Sorted(maps.Keys(found))
	rand.New(rand.NewPCG(seed, seed)).Shuffle(len(sentences), func(i, j int) {
		sentences[i], sentences[j] = sentences[j], sentences[i]
	})
	return sentences, nil
}

func addSentences(found map[string]bool, path string) error {
	read := textsOf[filepath.Ext(path)]
	if read == nil {
		return fmt.Errorf("%s: the name must end in one of %s", path, strings.Join(slices.Sorted(maps.Keys(textsOf)), " "))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	texts, err := read(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, text := range texts {
		for _, sentence := range lang.Sentences(text) {
			words := strings.Fields(sentence)
			if len(words) >= minWords && len(words) <= maxWords && utf8.ValidString(sentence) {
				found[strings.Join(words, " ")] = true
			}
		}
	}
	return nil
}

// plainTexts cuts at line breaks and tabs.
func plainTexts(data []byte) ([]string, error) {
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\t' }), nil
}

func csvTexts(data []byte) ([]string, error) {
	r := csv.NewReader(bytes.NewReader(data))
	r.FieldsPerRecord = -1
	r.LazyQuotes = true
	rows, err := r.ReadAll()
	return slices.Concat(rows...), err
}

// jsonTexts returns every string, wherever it stands.
func jsonTexts(data []byte) (texts []string, err error) {
	tokens := json.NewDecoder(bytes.NewReader(data))
	for {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return texts, nil
		}
		if err != nil {
			return nil, err
		}
		if text, ok := token.(string); ok {
			texts = append(texts, text)
		}
	}
}
