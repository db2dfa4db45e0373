// Package layout writes arrays so that they can be used in place when read back.
//
// A file is a run of arrays, each little-endian and starting on a multiple of 64
// bytes. Lengths are not stored: an index's header says what follows it.
package layout

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"unsafe"
)

const align = 64

// ErrMalformed is wrapped by every error about the contents of a saved index.
var ErrMalformed = errors.New("the saved index is malformed; rebuild it")

// Number is what an array may hold.
type Number interface {
	int8 | byte | uint16 | uint32 | float32
}

// Writer writes arrays. It keeps the first error for Close.
type Writer struct {
	out     *bufio.Writer
	written int
}

// NewWriter returns a writer for a file of roughly the given size.
func NewWriter(w io.Writer, size int64) *Writer {
	return &Writer{out: bufio.NewWriterSize(w, int(min(size+1024, 1<<20)))}
}

// Append adds values to the array being written.
func Append[T Number](w *Writer, values []T) {
	n, _ := w.out.Write(bytesOf(values)) // bufio keeps the error
	w.written += n
}

// End finishes the array being written.
func (w *Writer) End() {
	var zeros [align]byte
	Append(w, zeros[:-w.written&(align-1)])
}

// Write adds a whole array.
func Write[T Number](w *Writer, values []T) {
	Append(w, values)
	w.End()
}

// Close flushes the writer and returns its first error.
func (w *Writer) Close() error {
	if !littleEndian() {
		return errBigEndian
	}
	return w.out.Flush()
}

// Reader cuts a file into arrays.
type Reader struct {
	rest  []byte
	short bool
}

// NewReader returns a reader of data, which it copies only if it is misaligned.
func NewReader(data []byte) *Reader {
	if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%4 != 0 {
		aligned := bytesOf(make([]uint32, len(data)/4+1))
		data = aligned[:copy(aligned, data)]
	}
	return &Reader{rest: data}
}

// Read returns the next array, which shares the file's memory. If the file is
// too short it returns nil, and Close will fail.
func Read[T Number](r *Reader, count uint64) []T {
	size := (count*uint64(unsafe.Sizeof(T(0))) + align - 1) &^ (align - 1)
	if count > uint64(len(r.rest)) || size > uint64(len(r.rest)) {
		r.short = true
	}
	if r.short || count == 0 {
		return nil
	}
	values := unsafe.Slice((*T)(unsafe.Pointer(&r.rest[0])), count)
	r.rest = r.rest[size:]
	return values
}

// Close fails unless the arrays that were read made up exactly the whole file.
func (r *Reader) Close() error {
	switch {
	case !littleEndian():
		return errBigEndian
	case r.short || len(r.rest) > 0:
		return ErrMalformed
	}
	return nil
}

var errBigEndian = errors.New("saved indexes need a little-endian processor")

func littleEndian() bool { return binary.NativeEndian.Uint16([]byte{1, 0}) == 1 }

func bytesOf[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
