package vec

import "slices"

// Dots multiplies a code by chosen rows of a table:
//
//	out[i] = code·table.Row(rows[i]) * (scale * scales[rows[i]])
//
// The rows may lie anywhere: the kernels fetch a few rows ahead, so that one
// call for many rows waits for memory about once.
func Dots(code []int8, scale float32, table *Table[int8], scales []float32, rows []uint32, out []float32) {
	if len(rows) == 0 {
		return
	}
	checkRows(table, scales, rows, out)
	_ = code[table.stride-1]
	chosen.dots(code[:table.stride], scale, table.pages, scales, rows, out)
}

// checkRows checks the bounds that the kernels do not.
func checkRows(table *Table[int8], scales []float32, rows []uint32, out []float32) {
	scales = scales[:min(len(scales), table.rows)]
	for _, row := range rows {
		_ = scales[row]
	}
	_ = out[len(rows)-1]
}

// Kernel names the instructions that Dots uses on this processor.
func Kernel() string { return chosen.name }

type kernel struct {
	name string
	dots func(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32)
	// sketchDots takes a code that is twice as long as a row.
	sketchDots func(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32, offset int32)
}

// kernels lists what this processor can run, fastest first.
var (
	kernels = append(assembly(), kernel{"go", dotsGo, sketchDotsGo})
	chosen  = kernels[slices.IndexFunc(kernels, kernel.works)]
)

// works tries a kernel against the Go one. Tests can run only the kernels that
// their machine has, and a wrong one would quietly spoil every search.
func (k kernel) works() bool {
	const stride = 128
	var page [3 * stride]int8
	for i := range page {
		page[i] = int8(i*i*31%255 - 127)
	}
	pages, scales, rows := [][]int8{page[:]}, []float32{1, 2, 3}, []uint32{2, 0, 1, 1, 0, 2}
	var got, want [12]float32
	k.dots(page[:stride], 0.5, pages, scales, rows, got[:])
	dotsGo(page[:stride], 0.5, pages, scales, rows, want[:])
	k.sketchDots(page[:2*stride], 0.5, pages, scales, rows, got[len(rows):], -77)
	sketchDotsGo(page[:2*stride], 0.5, pages, scales, rows, want[len(rows):], -77)
	return got == want
}

func dotsGo(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32) {
	for i, r := range rows {
		row := pages[r>>pageShift][int(r%pageRows)*len(code):][:len(code)]
		var sum int32
		for j := 0; j+4 <= len(code); j += 4 {
			a, b := code[j:j+4:j+4], row[j:j+4:j+4]
			sum += int32(a[0])*int32(b[0]) + int32(a[1])*int32(b[1]) + int32(a[2])*int32(b[2]) + int32(a[3])*int32(b[3])
		}
		out[i] = float32(sum) * float32(scale*scales[r])
	}
}
