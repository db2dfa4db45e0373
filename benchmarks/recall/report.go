package recall

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// Report is the figures of a run, with what gave them.
type Report struct {
	Suite     string `json:"suite"`
	Memories  int    `json:"memories"`
	Questions int    `json:"questions"`
	K         int    `json:"k"`
	Model     string `json:"model"`
	Machine   string `json:"machine"`
	// Cached says that the latencies may leave out the models' work.
	Cached  bool     `json:"cached,omitempty"`
	Grading *Grading `json:"grading,omitempty"`
	Rows    []Row    `json:"rows"`
}

// Row returns a system's row for a group, or nil.
func (r *Report) Row(system, group string) *Row {
	if i := slices.IndexFunc(r.Rows, func(row Row) bool { return row.System == system && row.Group == group }); i >= 0 {
		return &r.Rows[i]
	}
	return nil
}

// groups returns the rows of each group, in the order of first appearance.
func (r *Report) groups() (groups [][]Row) {
	for _, row := range r.Rows {
		i := slices.IndexFunc(groups, func(g []Row) bool { return g[0].Group == row.Group })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], row)
	}
	return groups
}

// WriteTable writes the report as text.
func (r *Report) WriteTable(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %d memories, %d questions\nmodel: %s\nmachine: %s\n", r.Suite, r.Memories, r.Questions, r.Model, r.Machine)
	if r.Grading != nil {
		fmt.Fprintf(&out, "answered by %s with the prompt %q\ngraded by %s with the prompt %q\n",
			r.Grading.AnswerModel, r.Grading.AnswerPrompt, r.Grading.GradeModel, r.Grading.GradePrompt)
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, rows := range r.groups() {
		for i, row := range rows {
			names, cells := r.columns(row)
			if i == 0 {
				fmt.Fprintf(table, "\n%s (%d)\t%s\n", row.Group, row.Questions, strings.Join(names, "\t"))
			}
			fmt.Fprintf(table, "  %s\t%s\n", row.System, strings.Join(cells, "\t"))
		}
	}
	_ = table.Flush() // into memory
	out.WriteString("\nFigures are percentages, ± half of the 95% bootstrap interval.\n")
	if r.Cached {
		out.WriteString("Models' answers were cached, so the latencies may leave out their work.\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *Report) columns(row Row) (names, cells []string) {
	add := func(name string, e *Estimate) {
		if e != nil && !slices.Contains(names, name) {
			names, cells = append(names, name), append(cells, fmt.Sprintf("%.1f ±%.1f", e.Mean, (e.High-e.Low)/2))
		}
	}
	add("recall@1", row.RecallAt1)
	add(fmt.Sprint("recall@", r.K), row.Recall)
	add(fmt.Sprint("nDCG@", r.K), row.NDCG)
	add("MRR", row.MRR)
	add("newer first", row.NewerFirst)
	add("accuracy", row.Accuracy)
	return append(names, "tokens", "p50 ms", "p95 ms"),
		append(cells, fmt.Sprint(row.Tokens), fmt.Sprintf("%.1f", row.P50), fmt.Sprintf("%.1f", row.P95))
}

// headline returns the measure that the suite is known by.
func (r *Report) headline(row Row) (string, *Estimate) {
	switch r.Suite {
	case "beir":
		return fmt.Sprint("nDCG@", r.K), row.NDCG
	case "squad":
		return "recall@1", row.RecallAt1
	case "updates":
		return "newer first", cmp.Or(row.NewerFirst, row.Recall)
	}
	return fmt.Sprint("recall@", r.K), row.Recall
}

// WriteChart writes the suite's main measure as an SVG bar chart, with intervals.
func (r *Report) WriteChart(w io.Writer) error {
	const left, perPoint, line = 210, 4.6, 20
	var body strings.Builder
	text := func(x, y float64, attributes, content string) {
		fmt.Fprintf(&body, `<text x="%.0f" y="%.0f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(strings.Join(strings.Fields(content), " ")))
	}
	y, name := 1.5*line, ""
	for _, rows := range r.groups() {
		y += 1.4 * line
		text(12, y, `font-weight="bold"`, fmt.Sprintf("%s (%d questions)", rows[0].Group, rows[0].Questions))
		for _, row := range rows {
			var e *Estimate
			name, e = r.headline(row)
			y += line
			colour := "#a3acb8"
			if strings.HasPrefix(row.System, Default) {
				colour = "#3b78c4"
			}
			text(left-8, y, `text-anchor="end"`, row.System)
			fmt.Fprintf(&body, `<rect x="%d" y="%.0f" width="%.1f" height="14" fill="%s"/><path d="M%.1f %.0fH%.1f" stroke="#222"/>`+"\n",
				left, y-11, e.Mean*perPoint, colour, left+e.Low*perPoint, y-4, left+e.High*perPoint)
			text(left+e.High*perPoint+6, y, "", fmt.Sprintf("%.1f", e.Mean))
		}
	}
	text(12, 1.3*line, `font-size="16" font-weight="bold"`, fmt.Sprintf("%s: %s, in percent, with 95%% intervals", r.Suite, name))
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="720" height="%.0f" font-family="sans-serif" font-size="13" fill="#222">`+
		"\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n", y+line, body.String())
	return err
}
