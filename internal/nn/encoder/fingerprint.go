package encoder

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/memstone/memstone/internal/nn/flat"
	"github.com/memstone/memstone/internal/nn/tokenizer"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

// digest names a list of plain values.
func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", values))
	return hex.EncodeToString(sum[:16])
}

// stamp changes when a file does.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return stampOf(path, info)
}

func stampOf(path string, info os.FileInfo) string {
	return digest(path, info.Size(), info.ModTime().UnixNano())
}

func hashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := xxhash.New()
	_, err = io.Copy(h, io.LimitReader(f, tokenizer.MaxFileSize+1))
	return hex.EncodeToString(h.Sum(nil)), err
}

// hashSamples hashes the middle of every tensor. Training changes each tensor
// that it touches throughout, and hashing them whole would treble a cold start.
func hashSamples(weights *safetensors.File) (string, error) {
	h, buffer := xxhash.New(), make([]float32, 1024)
	for _, name := range weights.Names() {
		tensor, err := weights.Tensor(name)
		sample := buffer[:min(len(buffer), tensor.Len())]
		if err := errors.Join(err, tensor.Read(sample, (tensor.Len()-len(sample))/2)); err != nil {
			return "", err
		}
		fmt.Fprint(h, name, tensor.Shape, xxhash.Sum64(flat.Bytes(sample)))
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

func hashDeltas(deltas map[string]Delta) string {
	var parts []any
	for _, name := range slices.Sorted(maps.Keys(deltas)) {
		d := deltas[name]
		parts = append(parts, name, d.Rank, d.Scale, xxhash.Sum64(flat.Bytes(d.A)), xxhash.Sum64(flat.Bytes(d.B)))
	}
	return digest(parts...)
}
