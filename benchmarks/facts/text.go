package facts

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

func share(n, of int) string {
	if of == 0 {
		return "0"
	}
	return fmt.Sprintf("%d (%.1f%%)", n, 100*float64(n)/float64(of))
}

// String is the report as tables for people.
func (r Report) String() string {
	var b strings.Builder
	fmt.Fprintln(&b, r.Set)
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	line := func(group, expect string, c Counts) {
		n := c.Total()
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%s\t%s\t%s\n", group, expect, n, share(c.Added, n), share(c.Conflict, n), share(c.Superseded, n), share(c.Duplicate, n))
	}
	by := ""
	header := func(name string) {
		if by != name {
			fmt.Fprintf(w, "\n%s\texpected\twrites\tadded\tconflict\tsuperseded\tduplicate\n", name)
		}
		by = name
	}
	for _, row := range r.Rows {
		header(row.By)
		line(strings.Trim(fmt.Sprintf("%q", row.Group), `"`), row.Expect, row.Counts)
	}
	if s := r.Streams; s != nil {
		header("streams")
		line("", "", s.Writes)
		if s.Replaced > 0 {
			fmt.Fprintf(w, "\nreplaced facts retired: %s of %d", share(s.ReplacedRetired, s.Replaced), s.Replaced)
		}
		fmt.Fprintf(w, "\nother facts retired: %s of %d\n", share(s.OthersRetired, s.Others), s.Others)
	}
	for _, m := range r.Measures {
		if by != m.By {
			by = m.By
			fmt.Fprintf(w, "\n%s\t\t\tof\n", by)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\n", m.Name, strings.Trim(fmt.Sprintf("%q", m.Group), `"`), m.figure(), m.Of)
	}
	_ = w.Flush() // a strings.Builder cannot fail
	for _, m := range r.Misses {
		fmt.Fprintf(&b, "\nexpected %s, got %s (%.2f)\n  %q\n  %q\n", m.Expect, m.Action, m.Confidence, m.Old, m.New)
		if m.Outdated != "" {
			fmt.Fprintf(&b, "  marked: %q\n", m.Outdated)
		}
	}
	return b.String()
}

func (m Measure) figure() string {
	switch m.Name {
	case contextItems:
		return fmt.Sprintf("%.1f", m.Count/float64(m.Of))
	case needsFound:
		return fmt.Sprintf("%.1f%%", 100*m.Count/float64(m.Of))
	}
	return share(int(m.Count), m.Of)
}

// String is the timings as a table for people.
func (s Speed) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "median write in a scope of %d facts; a commit alone, with its sync, takes %.2f ms\n\n", s.Facts, s.CommitMs)
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\twrites\tembedding\twrite\tembeddings, less the commit")
	for _, t := range s.Timings {
		fmt.Fprintf(w, "%s\t%d\t%.2f ms\t%.2f ms\t%.1f\n", t.Name, t.Writes, t.EmbedMs, t.WriteMs, (t.WriteMs-s.CommitMs)/t.EmbedMs)
	}
	_ = w.Flush() // a strings.Builder cannot fail
	return b.String()
}
