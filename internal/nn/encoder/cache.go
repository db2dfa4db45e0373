package encoder

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/natefinch/atomic"

	"github.com/memstone/memstone/internal/nn/flat"
)

// Compiling a multilingual tokenizer and quantising weights take ten times as
// long as reading the result, so both are cached. The cache holds nothing of the
// user's and is never needed: any failure to use it means compiling again.

const (
	cacheSuffix = ".compiled"
	// minCached is the size below which compiling is as quick as reading.
	minCached = 256 << 10
	// maxCache bounds the folder; the files used longest ago go first.
	maxCache = 1 << 30
)

func cachePath(key string) (path string, enabled bool) {
	if dir := os.Getenv("MEMSTONE_CACHE"); dir != "" {
		return filepath.Join(dir, key+cacheSuffix), dir != "off"
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "memstone", key+cacheSuffix), err == nil
}

// cached calls use with the block of that key, compiling it if need be.
func cached(key string, compile func() ([]byte, error), use func(block []byte) error) error {
	return cachedFrom(minCached, key, compile, use)
}

// cachedFrom is cached, and keeps only a block of at least minSize bytes.
func cachedFrom(minSize int, key string, compile func() ([]byte, error), use func(block []byte) error) error {
	path, enabled := cachePath(key)
	if enabled {
		if block, ok := readBlock(path); ok && use(block) == nil {
			return nil
		}
	}
	block, err := compile()
	if err != nil {
		return err
	}
	if err := use(block); err != nil {
		return err
	}
	if enabled && len(block) >= minSize && len(block) <= maxCache/2 && writeBlock(path, block) == nil {
		trim(filepath.Dir(path))
	}
	return nil
}

// checksum ends a cached file. It covers the file's name too, so that one block never
// stands in for another.
func checksum(path string, block []byte) uint64 {
	return xxhash.Sum64(block) ^ xxhash.Sum64String(filepath.Base(path))
}

func readBlock(path string) ([]byte, bool) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() < 8 || info.Size() > maxCache {
		return nil, false
	}
	data := flat.Make(int(info.Size()))
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, false
	}
	if time.Since(info.ModTime()) > time.Hour {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // for trim; the folder may be read-only
	}
	block, sum := data[:len(data)-8], data[len(data)-8:]
	return block, checksum(path, block) == binary.NativeEndian.Uint64(sum)
}

func writeBlock(path string, block []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	sum := binary.NativeEndian.AppendUint64(nil, checksum(path, block))
	return atomic.WriteFile(path, io.MultiReader(bytes.NewReader(block), bytes.NewReader(sum)))
}

func trim(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []os.FileInfo
	for _, entry := range entries {
		// What a crash left half written has digits after the suffix.
		if info, err := entry.Info(); err == nil && strings.Contains(entry.Name(), cacheSuffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total > maxCache {
			_ = os.Remove(filepath.Join(dir, file.Name())) // the next writer tries again
		}
	}
}
