package durability

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
)

// files is the content of a store's folder, by path with forward slashes.
type files map[string][]byte

func readFiles(dir string) (files, error) {
	all := files{}
	root := os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case strings.EqualFold(entry.Name(), "lock"):
			all[path] = nil // to open one of these would release it
			return nil
		}
		all[path], err = fs.ReadFile(root, path)
		return err
	})
	return all, err
}

func (f files) write(dir string) error {
	for path, content := range f {
		path = filepath.Join(dir, filepath.FromSlash(path))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// How a specimen's last process ended.
const (
	closed          = "closed"
	killed          = "killed"
	leftByFormatOne = "left by format 1" // with its last writes in the log, and no seal
)

// The scopes of a specimen. The first is large enough to have an index file.
var specimenScopes = []string{"large", "small", "small/below"}

const (
	erasedScope = "erased"
	vectorWidth = 8
)

// specimen is a sound store with a history, to be damaged again and again.
type specimen struct {
	ending  string
	files   files
	older   []files                  // the folder after each earlier session
	truth   map[string]engine.Memory // by id
	vectors map[string][]float32     // by id
	erased  map[string]bool
	places  map[string][]place // where each record lies, by id
}

// specimenTime is when specimens are written. They are opened a minute later, when one
// of their memories has expired.
var specimenTime = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func openAt(ctx context.Context, dir string, now time.Time, o engine.Options) (*engine.Engine, error) {
	o.Model = engine.NoModel
	o.Clock = func() time.Time { return now }
	return engine.Open(ctx, dir, o)
}

func newSpecimen(ctx context.Context, dir, ending string, rng *rand.Rand) (*specimen, error) {
	s := &specimen{ending: ending, vectors: map[string][]float32{}, erased: map[string]bool{}}
	sessions := 4 + rng.IntN(3)
	for session := range sessions {
		e, err := openAt(ctx, dir, specimenTime.Add(time.Duration(session)*time.Second), engine.Options{})
		if err != nil {
			return nil, err
		}
		err = s.session(ctx, e, session, rng)
		last := session == sessions-1
		if err == nil && last {
			s.truth, err = listAll(ctx, e)
		}
		if err == nil && last && ending != closed {
			s.files, err = readSettled(dir)
		}
		if err = errors.Join(err, e.Close()); err != nil {
			return nil, err
		}
		now, err := readFiles(dir)
		if err != nil {
			return nil, err
		}
		if !last {
			s.older = append(s.older, now)
		} else if ending == closed {
			s.files = now
		}
	}
	if ending == leftByFormatOne {
		s.files["FORMAT"] = []byte(formatOne)
		delete(s.files, "SEAL")
	}
	var err error
	s.places, err = locateRecords(s.files)
	return s, err
}

// readSettled reads the folder of an open store at a moment when nothing in it changes.
func readSettled(dir string) (files, error) {
	var before files
	for range 100 {
		now, err := readFiles(dir)
		if err == nil && before != nil && maps.EqualFunc(before, now, slices.Equal) {
			return now, nil
		}
		before = now
		time.Sleep(100 * time.Millisecond)
	}
	return nil, errors.New("the store's files keep changing")
}

// session writes messages and new versions of keys in every scope, and forgets a memory.
// The second session erases one memory and one scope.
func (s *specimen) session(ctx context.Context, e *engine.Engine, session int, rng *rand.Rand) error {
	for _, name := range specimenScopes {
		count := 6 + rng.IntN(6)
		if name == specimenScopes[0] && session == 0 {
			count = 260
		}
		scope, ids, err := s.write(ctx, e, name, fmt.Sprint("session", session), count, rng)
		if err != nil {
			return err
		}
		if err := scope.Forget(ctx, ids[4]); err != nil {
			return err
		}
		if session == 1 && name == specimenScopes[1] {
			s.erased[ids[5]] = true
			if _, err := scope.Erase(ctx, engine.Erasure{IDs: ids[5:6]}); err != nil {
				return err
			}
		}
	}
	if session != 1 {
		return nil
	}
	scope, ids, err := s.write(ctx, e, erasedScope, "doomed", 5, rng)
	if err != nil {
		return err
	}
	for _, id := range ids {
		s.erased[id] = true
	}
	_, err = scope.Erase(ctx, engine.Erasure{All: true})
	return err
}

// write starts with the next version of three keys. The fourth memory expires.
func (s *specimen) write(ctx context.Context, e *engine.Engine, name, word string, count int, rng *rand.Rand) (*engine.Scope, []string, error) {
	scope, err := e.Scope(name)
	if err != nil {
		return nil, nil, err
	}
	entries := make([]engine.Entry, count)
	for i := range entries {
		entries[i] = engine.Entry{Kind: engine.KindMessage, Text: fmt.Sprintf("%s word%x", word, rng.Uint64()), Vector: randomVector(rng)}
		if i < 3 {
			entries[i].Kind = engine.KindFact
			entries[i].Key = fmt.Sprint("key", i)
		}
	}
	entries[3].TTL = 30 * time.Second
	results, err := scope.RememberBatch(ctx, entries)
	if err != nil {
		return nil, nil, err
	}
	ids := make([]string, count)
	for i, r := range results {
		if r.Err != nil {
			return nil, nil, r.Err
		}
		ids[i] = r.ID
		s.vectors[r.ID] = entries[i].Vector
	}
	return scope, ids, nil
}

func randomVector(rng *rand.Rand) []float32 {
	v := make([]float32, vectorWidth)
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	return v
}

// listAll returns every memory that does not expire, by id.
func listAll(ctx context.Context, e *engine.Engine) (map[string]engine.Memory, error) {
	scopes, err := e.Scopes(ctx, "")
	if err != nil {
		return nil, err
	}
	all := map[string]engine.Memory{}
	for _, info := range scopes {
		scope, err := e.Scope(info.Path)
		if err != nil {
			return nil, err
		}
		for m, err := range scope.Each(ctx, engine.Listing{All: true}) {
			if err != nil {
				return nil, err
			}
			if m.Expires.IsZero() && m.Status != engine.StatusExpired {
				all[m.ID] = m
			}
		}
	}
	return all, nil
}
