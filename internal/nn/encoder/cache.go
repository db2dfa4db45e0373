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

func cacheDir() (string, bool) {
	if dir := os.Getenv("MEMSTONE_CACHE"); dir != "" {
		return dir, dir != "off"
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "memstone"), err == nil
}

// cached calls use with the block of that key, compiling it if need be.
func cached(key string, compile func() ([]byte, error), use func(block []byte) error) error {
	dir, enabled := cacheDir()
	path := filepath.Join(dir, key+cacheSuffix)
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
	if enabled && len(block) >= minCached && len(block) <= maxCache/2 && writeBlock(path, block) == nil {
		trim(dir)
	}
	return nil
}

// A cached file is a block and then its checksum.
func readBlock(path string) ([]byte, bool) {
	info, err := os.Stat(path)
	if err != nil || info.Size() < 8 || info.Size() > maxCache {
		return nil, false
	}
	data, err := os.ReadFile(path)
	if err != nil || len(data) < 8 {
		return nil, false
	}
	if time.Since(info.ModTime()) > time.Hour {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // for trim; the folder may be read-only
	}
	block, sum := data[:len(data)-8], data[len(data)-8:]
	return block, xxhash.Sum64(block) == binary.NativeEndian.Uint64(sum)
}

func writeBlock(path string, block []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	sum := binary.NativeEndian.AppendUint64(nil, xxhash.Sum64(block))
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
