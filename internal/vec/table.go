package vec

import (
	"slices"
	"unsafe"
)

// The assembly kernels depend on pageShift and on pages being slice headers.
const (
	pageShift = 10
	pageRows  = 1 << pageShift
)

// Table is rows of equal length, in pages so that growing it copies one page at
// most. Every page but the last is full.
type Table[T int8 | uint32] struct {
	pages  [][]T
	stride int
	rows   int
}

// NewTable returns a table whose rows, stride long, are those of data. It
// shares data's memory.
func NewTable[T int8 | uint32](stride int, data []T) Table[T] {
	rows := len(data) / stride
	return Table[T]{slices.Collect(slices.Chunk(data[:rows*stride], stride*pageRows)), stride, rows}
}

// Len is the number of rows.
func (t *Table[T]) Len() int { return t.rows }

// Stride is the length of a row.
func (t *Table[T]) Stride() int { return t.stride }

// Bytes is the size of the rows.
func (t *Table[T]) Bytes() int64 {
	return int64(t.rows) * int64(t.stride) * int64(unsafe.Sizeof(T(0)))
}

// Row returns row i, for reading or writing.
func (t *Table[T]) Row(i uint32) []T {
	at := int(i%pageRows) * t.stride
	return t.pages[i>>pageShift][at : at+t.stride]
}

// Grown returns a table of at least n rows, the new ones set to fill. It shares
// t's full pages and leaves t as it was, so t may be read meanwhile.
func (t *Table[T]) Grown(n int, fill T) Table[T] {
	if n <= t.rows {
		return *t
	}
	pages := slices.Clone(t.pages[:t.rows/pageRows])
	for first := len(pages) * pageRows; first < n; first += pageRows {
		page := make([]T, min(n-first, pageRows)*t.stride)
		kept := 0
		if first < t.rows {
			kept = copy(page, t.pages[len(pages)])
		}
		for i := kept; fill != 0 && i < len(page); i++ {
			page[i] = fill
		}
		pages = append(pages, page)
	}
	return Table[T]{pages, t.stride, n}
}

// Room returns how many rows to allocate when need no longer fit: a quarter
// more while that is small, and then whole pages.
func Room(need int) int {
	return min(need+need/4, (need+pageRows-1)/pageRows*pageRows)
}
