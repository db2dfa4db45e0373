// Package modelcache keeps models' answers in a file, so that a benchmark can be
// run again, or on another system, without paying for them twice. It is not for
// stores: nothing is ever removed from the file.
package modelcache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/window"
)

type key [16]byte

// After the magic, each entry is a key, a count and as many float32s.
const (
	magic      = "memstone model cache 1\n"
	headerSize = len(key{}) + 4
)

// Cache is an open file of answers. It is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	file  *os.File
	known map[key][]float32
}

// Open reads the cache at path, creating it if need be. A last entry that a
// crash cut short is dropped.
func Open(path string) (*Cache, error) {
	data, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	c := &Cache{known: map[key][]float32{}}
	rest, ours := bytes.CutPrefix(data, []byte(magic))
	if len(data) == 0 {
		err = os.WriteFile(path, []byte(magic), 0o600)
	} else if !ours {
		err = fmt.Errorf("%s is not a cache of model answers; name a new file", path)
	}
	if err != nil {
		return nil, err
	}
	for len(rest) >= headerSize {
		n := int64(binary.LittleEndian.Uint32(rest[len(key{}):]))
		if n*4 > int64(len(rest)-headerSize) {
			break
		}
		values := make([]float32, n)
		size, _ := binary.Decode(rest[headerSize:], binary.LittleEndian, values) // it fits
		c.known[key(rest)], rest = values, rest[headerSize+size:]
	}
	if len(rest) > 0 {
		if err := os.Truncate(path, int64(len(data)-len(rest))); err != nil {
			return nil, err
		}
	}
	c.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return c, err
}

// Close releases the file.
func (c *Cache) Close() error { return c.file.Close() }

// answer returns the answer for each text, and asks for those that it lacks.
func (c *Cache) answer(question string, texts []string, ask func([]string) ([][]float32, error)) ([][]float32, error) {
	keys, answers := make([]key, len(texts)), make([][]float32, len(texts))
	var places []int
	var missing []string
	c.mu.Lock()
	for i, text := range texts {
		sum := sha256.Sum256([]byte(question + "\x00" + text))
		keys[i] = key(sum[:])
		if answers[i] = slices.Clone(c.known[keys[i]]); answers[i] == nil {
			places, missing = append(places, i), append(missing, text)
		}
	}
	c.mu.Unlock()
	if len(missing) == 0 {
		return answers, nil
	}
	fresh, err := ask(missing)
	if err != nil {
		return nil, err
	}
	if len(fresh) != len(missing) {
		return nil, fmt.Errorf("the model gave %d answers for %d texts", len(fresh), len(missing))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var entries []byte
	for j, i := range places {
		answers[i], c.known[keys[i]] = fresh[j], slices.Clone(fresh[j])
		entries = binary.LittleEndian.AppendUint32(append(entries, keys[i][:]...), uint32(len(fresh[j])))
		entries, _ = binary.Append(entries, binary.LittleEndian, fresh[j]) // float32s always encode
	}
	_, err = c.file.Write(entries)
	return answers, err
}

// Embedder is a model behind a cache.
type Embedder struct {
	embed.Embedder
	Cache *Cache
}

// Embed implements embed.Embedder.
func (e Embedder) Embed(ctx context.Context, purpose embed.Purpose, texts []string) ([][]float32, error) {
	ask := func(texts []string) ([][]float32, error) { return e.Embedder.Embed(ctx, purpose, texts) }
	model := e.Model()
	return e.Cache.answer(fmt.Sprint(model.Name, "\x00", model.Revision, "\x00", purpose), texts, ask)
}

// CountTokens implements embed.TokenCounter.
func (e Embedder) CountTokens(text string) int {
	if counter, ok := e.Embedder.(embed.TokenCounter); ok {
		return counter.CountTokens(text)
	}
	return window.Estimate(text)
}

// Reranker is a cross-encoder behind a cache.
type Reranker struct {
	embed.Reranker
	Cache *Cache
	Name  string
}

// Rerank implements embed.Reranker.
func (r Reranker) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	answers, err := r.Cache.answer(r.Name+"\x00"+query, passages, func(passages []string) ([][]float32, error) {
		scores, err := r.Reranker.Rerank(ctx, query, passages)
		return slices.Collect(slices.Chunk(scores, 1)), err
	})
	return slices.Concat(answers...), err
}
