//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func assembly() []set {
	neon := setNEON
	if !cpu.ARM64.HasASIMDDP { // before ARMv8.2, as in a Raspberry Pi 4
		neon.mulInt8, neon.fastInt8 = mulInt8Go, false
	}
	return []set{neon}
}
