package ann

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/memstone/memstone/internal/vec"
)

// FromFiles reads a set from .fvecs files and normalises it, keeping at most n
// vectors if n is positive. With no file of queries, the last vectors of base are
// held out for that.
func FromFiles(base, queryFile string, n, queries int) (Set, error) {
	if n <= 0 {
		n = math.MaxInt32
	}
	set := Set{Name: filepath.Base(base)}
	if queryFile == "" {
		all, err := readFile(base, n+queries)
		if err != nil {
			return Set{}, err
		}
		if len(all) <= queries {
			return Set{}, fmt.Errorf("%s has %d vectors, too few to hold out %d queries; ask for fewer", base, len(all), queries)
		}
		cut := len(all) - queries
		set.Base, set.Queries = all[:cut:cut], all[cut:]
		return set, nil
	}
	var err error
	if set.Base, err = readFile(base, n); err != nil {
		return Set{}, err
	}
	if set.Queries, err = readFile(queryFile, queries); err != nil {
		return Set{}, err
	}
	if a, b := len(set.Base[0]), len(set.Queries[0]); a != b {
		return Set{}, fmt.Errorf("the vectors of %s are %d wide, and those of %s %d", base, a, queryFile, b)
	}
	return set, nil
}

func readFile(path string, limit int) ([][]float32, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	vectors, err := readVectors(bufio.NewReader(f), limit)
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable .fvecs file: %w", path, err)
	}
	return vectors, nil
}

// readVectors reads at least one vector. Each is its width as a little-endian
// int32, followed by that many float32s.
func readVectors(r io.Reader, limit int) (vectors [][]float32, err error) {
	for len(vectors) < limit {
		var width int32
		if err := binary.Read(r, binary.LittleEndian, &width); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("vector %d: %w", len(vectors)+1, err)
		}
		if width < 1 || width > vec.MaxWidth || len(vectors) > 0 && int(width) != len(vectors[0]) {
			return nil, fmt.Errorf("vector %d has the width %d; all must have the same, from 1 to %d", len(vectors)+1, width, vec.MaxWidth)
		}
		v := make([]float32, width)
		if err := binary.Read(r, binary.LittleEndian, v); err != nil {
			return nil, fmt.Errorf("vector %d is cut short: %w", len(vectors)+1, err)
		}
		if !vec.Valid(v) {
			return nil, fmt.Errorf("vector %d is zero, or holds NaN or infinity", len(vectors)+1)
		}
		normalize(v)
		vectors = append(vectors, v)
	}
	if len(vectors) == 0 {
		return nil, errors.New("it holds no vectors")
	}
	return vectors, nil
}

func writeFile(path string, vectors [][]float32) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(WriteVectors(f, vectors), f.Close())
}

// WriteVectors appends vectors to an .fvecs file.
func WriteVectors(to io.Writer, vectors [][]float32) error {
	w := bufio.NewWriter(to)
	for _, v := range vectors { // w keeps the first error for Flush
		_ = binary.Write(w, binary.LittleEndian, int32(len(v)))
		_ = binary.Write(w, binary.LittleEndian, v)
	}
	return w.Flush()
}
