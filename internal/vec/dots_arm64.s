//go:build !purego

// Written by hand, since avo has no arm64. The shape is that of gen/main.go.

#include "textflag.h"

// Instructions that Go's assembler lacks; the arguments are register numbers.
#define SDOT(m, n, d)   WORD $(0x4E809400 | (m)<<16 | (n)<<5 | (d)) // d.4S += n.16B · m.16B
#define SMULL(m, n, d)  WORD $(0x0E20C000 | (m)<<16 | (n)<<5 | (d)) // d.8H = low n * low m
#define SMLAL2(m, n, d) WORD $(0x4E208000 | (m)<<16 | (n)<<5 | (d)) // d.8H += high n * high m
#define SADALP(n, d)    WORD $(0x4E606800 | (n)<<5 | (d))           // d.4S += pairs of n.8H

// Two products of at most 127*127 fit 16 bits.
#define WIDEN(m, n, t, d) SMULL(m, n, t); SMLAL2(m, n, t); SADALP(t, d)

// ROW sets R8 to rows[i] and p to the address of that row.
#define ROW(i, p) \
	MOVWU (R4)(i<<2), R8; \
	LSR   $10, R8, R9;    \
	ADD   R9<<1, R9, R9;  \
	MOVD  (R2)(R9<<3), p; \
	AND   $1023, R8, R9;  \
	MADD  R1, p, R9, p

// DOTS is the whole kernel. STEP adds the products of a row's line in V4-V7 and the
// code at R13 to V16-V19, and END finishes their sum in R9. It fetches AHEAD rows
// ahead, and expects R0 code, R1 the length of a row, R2 pages, R3 scales, R4 rows, R5 their
// number, R6 out and F31 scale.
#define DOTS(STEP, END, AHEAD) \
	MOVD   $0, R7;                                   \
warm:                                                \
	ROW(R7, R10);                                    \
	MOVD   R1, R12;                                  \
warmline:                                            \
	PRFM   (R10), PLDL1KEEP;                         \
	ADD    $64, R10;                                 \
	SUBS   $64, R12;                                 \
	BGT    warmline;                                 \
	ADD    $1, R7;                                   \
	CMP    $AHEAD, R7;                               \
	CCMP   LT, R7, R5, $0;                           \
	BLT    warm;                                     \
	MOVD   $0, R7;                                   \
row:                                                 \
	ADD    $AHEAD, R7, R12;                          \
	CMP    R5, R12;                                  \
	CSEL   LT, R12, R7, R12;                         \
	ROW(R12, R11);                                   \
	ROW(R7, R10);                                    \
	FMOVS  (R3)(R8<<2), F30;                         \
	MOVD   R0, R13;                                  \
	MOVD   R1, R12;                                  \
	VEOR   V16.B16, V16.B16, V16.B16;                \
	VEOR   V17.B16, V17.B16, V17.B16;                \
	VEOR   V18.B16, V18.B16, V18.B16;                \
	VEOR   V19.B16, V19.B16, V19.B16;                \
line:                                                \
	PRFM   (R11), PLDL1KEEP;                         \
	ADD    $64, R11;                                 \
	VLD1.P 64(R10), [V4.B16, V5.B16, V6.B16, V7.B16]; \
	STEP;                                            \
	SUBS   $64, R12;                                 \
	BGT    line;                                     \
	VADD   V17.S4, V16.S4, V16.S4;                   \
	VADD   V19.S4, V18.S4, V18.S4;                   \
	VADD   V18.S4, V16.S4, V16.S4;                   \
	VADDV  V16.S4, V16;                              \
	VMOV   V16.S[0], R9;                             \
	END;                                             \
	SCVTFWS R9, F0;                                  \
	FMULS  F31, F30;                                 \
	FMULS  F30, F0;                                  \
	FMOVS  F0, (R6)(R7<<2);                          \
	ADD    $1, R7;                                   \
	CMP    R5, R7;                                   \
	BLT    row;                                      \
	RET

#define ARGUMENTS \
	MOVD  code_base+0(FP), R0;    \
	MOVD  code_len+8(FP), R1;     \
	FMOVS scale+24(FP), F31;      \
	MOVD  pages_base+32(FP), R2;  \
	MOVD  scales_base+56(FP), R3; \
	MOVD  rows_base+80(FP), R4;   \
	MOVD  rows_len+88(FP), R5;    \
	MOVD  out_base+104(FP), R6

#define SKETCH_ARGUMENTS \
	ARGUMENTS;                 \
	LSR   $1, R1;              \
	MOVW  offset+128(FP), R14; \
	VMOVI $15, V28.B16

// A step multiplies V4-V7 by the next 64 values of the code.
#define NEXT VLD1.P 64(R13), [V0.B16, V1.B16, V2.B16, V3.B16]
#define STEP_SDOT NEXT; SDOT(0, 4, 16); SDOT(1, 5, 17); SDOT(2, 6, 18); SDOT(3, 7, 19)
#define STEP_NEON NEXT; WIDEN(0, 4, 20, 16); WIDEN(1, 5, 21, 17); WIDEN(2, 6, 22, 18); WIDEN(3, 7, 23, 19)

// HALVES takes a step for the low halves of a sketch's line, and one for the high.
#define SPLIT(both, high) VUSHR $4, both, high; VAND V28.B16, both, both
#define HALVES(STEP) \
	SPLIT(V4.B16, V24.B16); \
	SPLIT(V5.B16, V25.B16); \
	SPLIT(V6.B16, V26.B16); \
	SPLIT(V7.B16, V27.B16); \
	STEP;                   \
	VMOV V24.B16, V4.B16;   \
	VMOV V25.B16, V5.B16;   \
	VMOV V26.B16, V6.B16;   \
	VMOV V27.B16, V7.B16;   \
	STEP
#define HALVES_SDOT HALVES(STEP_SDOT)
#define HALVES_NEON HALVES(STEP_NEON)

#define END_CODE   NOP
#define END_SKETCH ADDW R9<<1, R14, R9

TEXT ·dotsSDOT(SB), NOSPLIT, $0-128
	ARGUMENTS
	DOTS(STEP_SDOT, END_CODE, 4)

TEXT ·dotsNEON(SB), NOSPLIT, $0-128
	ARGUMENTS
	DOTS(STEP_NEON, END_CODE, 4)

TEXT ·sketchDotsSDOT(SB), NOSPLIT, $0-132
	SKETCH_ARGUMENTS
	DOTS(HALVES_SDOT, END_SKETCH, 8)

TEXT ·sketchDotsNEON(SB), NOSPLIT, $0-132
	SKETCH_ARGUMENTS
	DOTS(HALVES_NEON, END_SKETCH, 8)

TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVD p+0(FP), R0
	PRFM (R0), PLDL1KEEP
	PRFM 64(R0), PLDL1KEEP
	RET
