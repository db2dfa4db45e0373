//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func assembly() (sets []set) {
	x := &cpu.X86
	avx2 := x.HasAVX2 && x.HasFMA
	avx512 := x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL
	if avx512 && x.HasAVX512VNNI {
		sets = append(sets, setAVX512VNNI)
	}
	if avx512 {
		sets = append(sets, setAVX512)
	}
	if avx2 && x.HasAVXVNNI {
		sets = append(sets, setAVXVNNI)
	}
	if avx2 {
		sets = append(sets, setAVX2)
	}
	return sets
}
