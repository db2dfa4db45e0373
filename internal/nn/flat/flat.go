// Package flat stores arrays of numbers in one block of bytes that is used in
// place, so that reading it back from a mapped file costs nothing. The block is
// in the machine's own byte order: it is a cache, not a format for exchange.
package flat

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// Each array starts on a cache line, after a line that holds its length in bytes.
const align = 64

// ErrDamaged reports a block that is not what its reader expects.
var ErrDamaged = errors.New("the compiled data is damaged")

// Number is an element of an array.
type Number interface {
	~uint8 | ~int8 | ~uint16 | ~int32 | ~uint32 | ~float32 | ~float64
}

// Bytes returns the memory of an array.
func Bytes[T Number](array []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), len(array)*int(unsafe.Sizeof(T(0))))
}

// hugePage is the size of one on x86-64, and on most arm64 systems.
const hugePage = 2 << 20

// Make returns memory for a block that will be read often. In huge pages, a model's
// weights stream from memory a fifth faster.
func Make(size int) []byte {
	block := make([]byte, size)
	if size >= hugePage {
		preferHugePages(block)
	}
	return block
}

// Append adds an array to a block.
func Append[T Number](block []byte, array []T) []byte {
	data := Bytes(array)
	block = binary.NativeEndian.AppendUint64(block, uint64(len(data)))
	block = append(block, make([]byte, align-8)...)
	block = append(block, data...)
	return append(block, make([]byte, -len(data)&(align-1))...)
}

// Reader takes a block's arrays in the order in which they were appended.
type Reader struct {
	rest    []byte
	damaged bool
}

// NewReader returns a reader whose arrays share block's memory.
func NewReader(block []byte) *Reader {
	if uintptr(unsafe.Pointer(unsafe.SliceData(block)))%8 != 0 {
		aligned := Bytes(make([]float64, len(block)/8+1))
		block = aligned[:copy(aligned, block)]
	}
	return &Reader{rest: block}
}

// Next returns the next array, or nil if the block is damaged.
func Next[T Number](r *Reader) []T {
	if r.damaged || len(r.rest) < align || len(r.rest)%align != 0 ||
		binary.NativeEndian.Uint64(r.rest) > uint64(len(r.rest)-align) {
		r.damaged = true
		return nil
	}
	size, data := int(binary.NativeEndian.Uint64(r.rest)), r.rest[align:]
	r.rest = data[size+(-size&(align-1)):]
	if size < int(unsafe.Sizeof(T(0))) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), size/int(unsafe.Sizeof(T(0))))
}

// Exactly is Next for an array whose length is known.
func Exactly[T Number](r *Reader, n int) []T {
	array := Next[T](r)
	r.damaged = r.damaged || len(array) != n
	return array
}

// Err reports whether every array was found, and nothing more.
func (r *Reader) Err() error {
	if r.damaged || len(r.rest) != 0 {
		return ErrDamaged
	}
	return nil
}
