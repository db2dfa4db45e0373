// Package safetensors reads float tensors (F32, F16 and BF16) from Hugging Face's
// safetensors format. It reads only what it is asked for, so a process touches
// just the rows of a large word table that it uses.
package safetensors

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sync"
)

const maxHeader = 16 << 20

var floatSizes = map[string]int64{"F32": 4, "F16": 2, "BF16": 2}

// File is safe for concurrent use.
type File struct {
	// Metadata is the header's free-form part.
	Metadata map[string]string
	tensors  map[string]Tensor
}

// Tensor is one array in a File.
type Tensor struct {
	Name  string
	Shape []int

	kind         string
	source       io.ReaderAt
	start, count int64
}

// Parse opens a file that is in memory.
func Parse(data []byte) (*File, error) { return Open(bytes.NewReader(data), int64(len(data))) }

// Open reads and checks the header of a file of the given size. Tensors that are
// not floats are left out.
func Open(source io.ReaderAt, size int64) (*File, error) {
	var prefix [8]byte
	if _, err := source.ReadAt(prefix[:], 0); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > maxHeader || int64(length) > size-8 {
		return nil, errors.New("not a safetensors file, or only a pointer to one that git-lfs has not fetched")
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.NewSectionReader(source, 8, int64(length))).Decode(&header); err != nil {
		return nil, fmt.Errorf("its header: %w", err)
	}
	f, start := &File{tensors: map[string]Tensor{}}, 8+int64(length)
	for name, entry := range header {
		var err error
		if name == "__metadata__" {
			err = json.Unmarshal(entry, &f.Metadata)
		} else {
			err = f.add(Tensor{Name: name, source: source, start: start}, entry, size-start)
		}
		if err != nil {
			return nil, fmt.Errorf("%.100q: %w", name, err)
		}
	}
	// Otherwise a small file could stand for any amount of memory.
	room := size - start
	for _, t := range f.tensors {
		if room -= t.count * floatSizes[t.kind]; room < 0 {
			return nil, errors.New("its tensors overlap")
		}
	}
	return f, nil
}

func (f *File) add(t Tensor, description []byte, available int64) error {
	var entry struct {
		Kind    string   `json:"dtype"`
		Shape   []int    `json:"shape"`
		Offsets [2]int64 `json:"data_offsets"`
	}
	if err := json.Unmarshal(description, &entry); err != nil {
		return err
	}
	from, to, size := entry.Offsets[0], entry.Offsets[1], floatSizes[entry.Kind]
	if from < 0 || from > to || to > available {
		return errors.New("it lies outside the file, which may be cut short")
	}
	if size == 0 {
		return nil
	}
	t.Shape, t.kind, t.start, t.count = entry.Shape, entry.Kind, t.start+from, 1
	for _, n := range t.Shape {
		if n < 0 || n > 0 && t.count > available/int64(n) {
			return errors.New("its shape is larger than the file")
		}
		t.count *= int64(n)
	}
	if t.count*size != to-from {
		return errors.New("its shape does not match its size")
	}
	f.tensors[t.Name] = t
	return nil
}

// Names returns the float tensors' names, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.tensors)) }

// Tensor returns the tensor of that name. If a shape is given, it must match.
func (f *File) Tensor(name string, shape ...int) (Tensor, error) {
	t, ok := f.tensors[name]
	if !ok {
		return t, fmt.Errorf("there is no F32, F16 or BF16 tensor %s", name)
	}
	if shape != nil && !slices.Equal(t.Shape, shape) {
		return t, fmt.Errorf("tensor %s has shape %v, and should have %v", name, t.Shape, shape)
	}
	return t, nil
}

// Len returns the number of values.
func (t Tensor) Len() int { return int(t.count) }

// Floats returns every value, in row-major order.
func (t Tensor) Floats() ([]float32, error) {
	values := make([]float32, t.count)
	return values, t.Read(values, 0)
}

type chunk [32 << 10]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// Read fills dst with the values from position first on.
func (t Tensor) Read(dst []float32, first int) error {
	if first < 0 || int64(first)+int64(len(dst)) > t.count {
		return fmt.Errorf("tensor %s has no values %d to %d", t.Name, first, first+len(dst))
	}
	buffer := chunks.Get().(*chunk)
	defer chunks.Put(buffer)
	size := floatSizes[t.kind]
	at := t.start + int64(first)*size
	for part := range slices.Chunk(dst, len(buffer)/4) {
		raw := buffer[:int64(len(part))*size]
		if n, err := t.source.ReadAt(raw, at); n < len(raw) {
			return fmt.Errorf("reading tensor %s: %w", t.Name, err)
		}
		decode(part, raw, t.kind)
		at += int64(len(raw))
	}
	return nil
}

func decode(dst []float32, raw []byte, kind string) {
	switch kind {
	case "F32":
		for i := range dst {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	case "BF16":
		for i := range dst {
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	default:
		for i := range dst {
			dst[i] = fromHalf(binary.LittleEndian.Uint16(raw[2*i:]))
		}
	}
}

// fromHalf moves the exponent and fraction into place and lets a multiplication
// correct the bias, which also serves for subnormal numbers.
func fromHalf(h uint16) float32 {
	sign, rest := uint32(h&0x8000)<<16, uint32(h&0x7fff)<<13
	if h&0x7c00 == 0x7c00 { // infinite, or not a number
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112
}
