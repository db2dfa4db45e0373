package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

// How many registers arm64 leaves us; R16 and up belong to the linker, the
// platform and Go.
const (
	generalRegisters = 16
	vectorRegisters  = 32
)

// virtual is a register that has no number yet.
type virtual struct {
	vector      bool
	seen        bool
	first, last int // the lines between which it holds a value
	number      int
}

type line struct {
	operands []any
	render   func(operands []any) string
}

// listing gathers one arm64 function's lines, and numbers its registers in a
// single scan.
type listing struct {
	text           string
	hoisted, lines []line
}

func formatted(format string, operands []any) line {
	return line{operands, func(operands []any) string { return fmt.Sprintf(format, operands...) }}
}

func (l *listing) emit(format string, operands ...any) { l.add(formatted(format, operands)) }

// hoist puts a line before all others, and keeps its register to the end.
func (l *listing) hoist(format string, v vector) {
	*v.(*virtual) = virtual{vector: true, seen: true, first: -1, last: 1 << 30}
	l.hoisted = append(l.hoisted, formatted(format, []any{v}))
}

// encode adds a raw instruction whose registers are in the usual three fields.
func (l *listing) encode(name string, word uint32, registers ...vector) {
	var operands []any
	for _, r := range registers {
		operands = append(operands, r)
	}
	l.add(line{operands, func(numbers []any) string {
		var names []string
		for i, n := range numbers {
			word |= uint32(n.(int)) << [...]int{0, 5, 16}[i]
			names = append(names, fmt.Sprint("v", n))
		}
		return fmt.Sprintf("WORD $%#x // %s %s", word, name, strings.Join(names, ", "))
	}})
}

func (l *listing) add(next line) {
	for _, operand := range next.operands {
		if v, ok := operand.(*virtual); ok {
			if !v.seen {
				v.seen, v.first = true, len(l.lines)
			}
			v.last = max(v.last, len(l.lines))
		}
	}
	l.lines = append(l.lines, next)
}

// keepAlive makes what a loop took from before its start last to its end.
func (l *listing) keepAlive(start int) {
	for _, line := range l.lines[start:] {
		for _, operand := range line.operands {
			if v, ok := operand.(*virtual); ok && v.first < start {
				v.last = max(v.last, len(l.lines)-1)
			}
		}
	}
}

// flush numbers the registers and moves the lines to the text.
func (l *listing) flush() {
	holders := map[bool][]*virtual{false: make([]*virtual, generalRegisters), true: make([]*virtual, vectorRegisters)}
	for _, line := range slices.Concat(l.hoisted, l.lines) {
		operands := slices.Clone(line.operands)
		for i, operand := range operands {
			if v, ok := operand.(*virtual); ok {
				operands[i] = assign(holders[v.vector], v)
			}
		}
		text := line.render(operands)
		if strings.HasSuffix(text, ":") {
			l.text += "\n" + text + "\n"
		} else {
			l.text += "\t" + text + "\n"
		}
	}
	l.hoisted, l.lines = nil, nil
}

func assign(holders []*virtual, v *virtual) int {
	if holders[v.number] != v {
		v.number = slices.IndexFunc(holders, func(h *virtual) bool { return h == nil || h.last < v.first })
		if v.number < 0 {
			log.Fatal("out of arm64 registers")
		}
		holders[v.number] = v
	}
	return v.number
}
