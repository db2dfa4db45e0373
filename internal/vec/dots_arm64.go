//go:build !purego

package vec

import "golang.org/x/sys/cpu"

func assembly() (list []kernel) {
	if cpu.ARM64.HasASIMDDP {
		list = append(list, kernel{"neon-dot", dotsSDOT, sketchDotsSDOT})
	}
	return append(list, kernel{"neon", dotsNEON, sketchDotsNEON})
}

//go:noescape
func dotsSDOT(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32)

//go:noescape
func dotsNEON(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32)

//go:noescape
func sketchDotsSDOT(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32, offset int32)

//go:noescape
func sketchDotsNEON(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32, offset int32)

// Prefetch starts loading the 128 bytes at p into the cache.
//
//go:noescape
func Prefetch(p *uint32)
