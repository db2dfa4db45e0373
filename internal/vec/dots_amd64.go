//go:build !purego

package vec

import "golang.org/x/sys/cpu"

//go:generate go run -C gen . -out ../dots_amd64.s -pkg vec

func assembly() (list []kernel) {
	if cpu.X86.HasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512VNNI {
		list = append(list, kernel{"avx512-vnni", dotsVNNI, sketchDotsVNNI})
	}
	if cpu.X86.HasAVX2 {
		list = append(list, kernel{"avx2", dotsAVX2, sketchDotsAVX2})
	}
	return list
}

//go:noescape
func dotsVNNI(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32)

//go:noescape
func dotsAVX2(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32)

//go:noescape
func sketchDotsVNNI(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32, offset int32)

//go:noescape
func sketchDotsAVX2(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32, offset int32)

// Prefetch starts loading the 128 bytes at p into the cache.
//
//go:noescape
func Prefetch(p *uint32)
