package main

import (
	"fmt"
	"log"
	"regexp"
)

var (
	dotProduct   = regexp.MustCompile(`VPDPBUSD +Y(\d+), Y(\d+), Y(\d+)`)
	evexRegister = regexp.MustCompile(`\bY(1[6-9]|[23]\d)\b`)
)

// withVEX spells out each VPDPBUSD in bytes. Go's assembler knows only its EVEX
// encoding, which a processor with AVX-VNNI but no AVX-512 refuses.
func withVEX(assembly string) string {
	if register := evexRegister.FindString(assembly); register != "" {
		log.Fatalf("VEX cannot name %s", register)
	}
	return dotProduct.ReplaceAllStringFunc(assembly, func(instruction string) string {
		var signed, unsigned, sum uint32
		_, err := fmt.Sscanf(instruction, "VPDPBUSD Y%d, Y%d, Y%d", &signed, &unsigned, &sum)
		check(err)
		// This is VEX.256.66.0F38.W0 50 /r. The prefix holds its register bits inverted.
		const escape, opcode = 0xc4, 0x50
		highBits := (^sum>>3&1)<<7 | 1<<6 | (^signed>>3&1)<<5 | 0b00010
		source := (^unsigned&15)<<3 | 0b101
		modRM := 0b11<<6 | (sum&7)<<3 | signed&7
		return fmt.Sprintf("LONG $%#08x; BYTE $%#02x // %s", escape|highBits<<8|source<<16|opcode<<24, modRM, instruction)
	})
}
