package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A surface is a set of lines, of two sorts.
//
// An offer is something that a caller may use, such as a function or a field of a reply.
// Offers may be added and never removed.
//
// A demand is something that a caller must do, such as send a field or implement a
// method. It reads "OFFER requires WHAT". Demands may be dropped, and may be added only to
// an offer that is new too.
type surface map[string]bool

const requires = " requires "

// offer adds an offer and returns its line.
func (s surface) offer(format string, args ...any) string {
	line := fmt.Sprintf(format, args...)
	s[line] = true
	return line
}

func (s surface) demand(offer, format string, args ...any) {
	s[offer+requires+fmt.Sprintf(format, args...)] = true
}

func (s surface) sorted() []string { return slices.Sorted(maps.Keys(s)) }

func (s surface) String() string { return strings.Join(s.sorted(), "\n") + "\n" }

func parseSurface(text string) surface {
	s := surface{}
	for line := range strings.Lines(text) {
		s[strings.TrimSpace(line)] = true
	}
	return s
}

// breaks lists what would stop a program written against old from working with now.
func breaks(old, now surface) []string {
	var found []string
	for _, line := range old.sorted() {
		if !now[line] && !strings.Contains(line, requires) {
			found = append(found, "gone or changed: "+line)
		}
	}
	for _, line := range now.sorted() {
		offer, _, isDemand := strings.Cut(line, requires)
		if isDemand && old[offer] && !old.implies(line) {
			found = append(found, "newly demanded: "+line)
		}
	}
	return found
}

// implies reports whether s makes a demand, or has the same bound at a stricter number.
func (s surface) implies(demand string) bool {
	if s[demand] {
		return true
	}
	kind, bound, ok := cutBound(demand)
	if !ok {
		return false
	}
	for line := range s {
		otherKind, other, ok := cutBound(line)
		if !ok || otherKind != kind {
			continue
		}
		if strings.HasSuffix(kind, "<=") {
			return other <= bound
		}
		return other >= bound
	}
	return false
}

// cutBound splits a line that ends like "length <= 100" before its number.
func cutBound(line string) (kind string, bound float64, ok bool) {
	space := strings.LastIndexByte(line, ' ')
	if space < 0 {
		return "", 0, false
	}
	kind = line[:space]
	bound, err := strconv.ParseFloat(line[space+1:], 64)
	return kind, bound, err == nil && (strings.HasSuffix(kind, "<=") || strings.HasSuffix(kind, ">="))
}
