package ann

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/memstone/memstone/benchmarks/chart"
)

// Report is the figures of one run.
type Report struct {
	Set     string     `json:"set"`
	Vectors int        `json:"vectors"`
	Width   int        `json:"width"`
	Queries int        `json:"queries"`
	Threads int        `json:"build_threads"`
	Rounds  int        `json:"rounds"`
	Kernel  string     `json:"kernel"`
	Machine string     `json:"machine"`
	Indexes []Result   `json:"indexes"`
	Filters []Filtered `json:"filters,omitempty"`
	Churn   []Churned  `json:"churn,omitempty"`
}

// Result is the figures of one index.
type Result struct {
	Name         string  `json:"name"`
	BuildSeconds float64 `json:"build_seconds"`
	// Bytes is what searches keep hot. FileBytes adds the mapped rescoring codes.
	Bytes       int64   `json:"bytes"`
	FileBytes   int64   `json:"file_bytes,omitempty"`
	LoadSeconds float64 `json:"load_seconds,omitempty"`
	// QPS95 and QPS99 are the rates at a recall of 0.95 and 0.99, or 0 if it is not reached.
	QPS95  float64 `json:"qps_at_95"`
	QPS99  float64 `json:"qps_at_99"`
	Points []Point `json:"points"`
}

// Point is recall and speed at one setting.
type Point struct {
	Setting string  `json:"setting"`
	Recall  float64 `json:"recall"`
	QPS     float64 `json:"qps"`

	setting int
	seconds []float64
}

// Filtered is the default index under a filter, beside a scan of its matches.
type Filtered struct {
	Share   float64 `json:"share"`
	Recall  float64 `json:"recall"`
	QPS     float64 `json:"qps"`
	ScanQPS float64 `json:"scan_qps"`
}

// Churned is the default index after a round of deleting half and refilling.
type Churned struct {
	Round     int     `json:"round"`
	Recall    float64 `json:"recall"`
	QPS       float64 `json:"qps"`
	Bytes     int64   `json:"bytes"`
	FileBytes int64   `json:"file_bytes"`
	Seconds   float64 `json:"seconds"`
}

func (r Report) title() string { return fmt.Sprintf("%d × %d, %s", r.Vectors, r.Width, r.Set) }

// String returns the report as tables.
func (r Report) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s; %d queries on one thread, median of %d; build threads: %d; kernel: %s\n%s\n", r.title(), r.Queries, r.Rounds, r.Threads, r.Kernel, r.Machine)
	fmt.Fprintln(w, "\nindex\tsetting\trecall@10\tqueries/s")
	for _, x := range r.Indexes {
		for _, p := range x.Points {
			fmt.Fprintf(w, "%s\t%s\t%.4f\t%.0f\n", x.Name, p.Setting, p.Recall, p.QPS)
		}
	}
	fmt.Fprintln(w, "\nindex\tqueries/s at 0.95\tat 0.99\tbuild s\tmemory MB\tfile MB\tload ms")
	for _, x := range r.Indexes {
		fmt.Fprintf(w, "%s\t%s\t%s\t%.1f\t%.1f\t%s\t%s\n", x.Name, figure(x.QPS95, 0), figure(x.QPS99, 0),
			x.BuildSeconds, megabytes(x.Bytes), figure(megabytes(x.FileBytes), 1), figure(1000*x.LoadSeconds, 1))
	}
	if len(r.Filters) > 0 {
		fmt.Fprintln(w, "\nfilter\trecall@10\tqueries/s\tscanning the matches")
	}
	for _, f := range r.Filters {
		fmt.Fprintf(w, "%g%%\t%.4f\t%.0f\t%.0f\n", 100*f.Share, f.Recall, f.QPS, f.ScanQPS)
	}
	if len(r.Churn) > 0 {
		fmt.Fprintln(w, "\nchurn\trecall@10\tqueries/s\tmemory MB\tfile MB\ttook s")
	}
	for _, c := range r.Churn {
		fmt.Fprintf(w, "%d\t%.4f\t%.0f\t%.1f\t%.1f\t%s\n", c.Round, c.Recall, c.QPS, megabytes(c.Bytes), megabytes(c.FileBytes), figure(c.Seconds, 1))
	}
	_ = w.Flush() // a Builder takes everything
	return text.String()
}

func megabytes(n int64) float64 { return float64(n) / 1e6 }

// figure formats a number for which 0 means none.
func figure(x float64, decimals int) string {
	if x == 0 {
		return "-"
	}
	return fmt.Sprintf("%.*f", decimals, x)
}

// WriteSVG draws recall against queries per second, for recalls from 0.8.
func (r Report) WriteSVG(w io.Writer) error {
	c := chart.Chart{Title: r.title(), XLabel: "recall@10", YLabel: "queries per second, one thread", MinX: 0.8, MaxX: 1}
	for _, x := range r.Indexes {
		line := chart.Line{Name: x.Name}
		for _, p := range x.Points {
			line.Points = append(line.Points, chart.Point{X: p.Recall, Y: p.QPS})
		}
		if n := len(x.Points); n > 0 && x.Points[n-1].Recall < c.MinX {
			line.Name += fmt.Sprintf(" (%.2f)", x.Points[n-1].Recall)
		}
		c.Lines = append(c.Lines, line)
	}
	return c.WriteSVG(w)
}
