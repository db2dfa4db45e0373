package ann

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The test binary is also a peer, whose one index answers every query with id 0.
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "be-a-peer" {
		os.Exit(m.Run())
	}
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	_ = out.Encode(reply{Indexes: []string{"zeros"}})
	for q := (request{}); in.Decode(&q) == nil; {
		vectors, _ := readFile(q.Vectors, math.MaxInt)
		_ = out.Encode(reply{Seconds: 2, Bytes: int64(len(vectors)), IDs: slices.Repeat([][]uint32{{0}}, len(vectors))})
	}
}

func TestRun(t *testing.T) {
	opts := Options{Indexes: Names[:3], Peer: []string{os.Args[0], "be-a-peer"}, Threads: 1, Rounds: 1, Filters: true, Churn: 2}
	report, err := Run(t.Context(), Clustered(300, 20, 16, 1), opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, x := range report.Indexes[:3] {
		if x.QPS99 == 0 || x.FileBytes <= x.Bytes {
			t.Errorf("%+v", x)
		}
	}
	if x := report.Indexes[3]; x.Bytes != 300 || x.QPS95 != 0 || x.Points[0].QPS != 10 || x.Points[0].Recall > 0.1 {
		t.Errorf("the peer: %+v", x)
	}
	if f, c := report.Filters[1], report.Churn[2]; f.Recall != 1 || c.Recall != 1 {
		t.Errorf("filtered %+v, churned %+v", f, c)
	}
	var svg bytes.Buffer
	if report.WriteSVG(&svg) != nil || !strings.Contains(report.String(), "0.1%") || !strings.Contains(svg.String(), "zeros (0.0") {
		t.Errorf("%s\n%s", report, &svg)
	}
}

func TestRunRefuses(t *testing.T) {
	for want, opts := range map[string]Options{
		"choose from":    {Indexes: []string{"annoy"}},
		"at least 1":     {Indexes: Names},
		"add auto":       {Threads: 1, Rounds: 1, Churn: 1},
		"start the peer": {Threads: 1, Rounds: 1, Peer: []string{filepath.Join(t.TempDir(), "absent")}},
		"did not name":   {Threads: 1, Rounds: 1, Peer: []string{os.Args[0], "-test.run=^$"}},
	} {
		if _, err := Run(t.Context(), Clustered(5, 1, 4, 1), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRecallCountsEachTrueNeighbourOnce(t *testing.T) {
	set := Set{Queries: [][]float32{{1}}}
	for i := range 20 {
		set.Base = append(set.Base, []float32{float32(-i)})
	}
	if got := NewTruth(set, nil).Recall([][]uint32{{0, 0, 9, 10, 999, 1}}); got != 0.3 {
		t.Errorf("recall = %v", got)
	}
}

func TestRateIsReadOffTheCurve(t *testing.T) {
	points := []Point{{Recall: 0.5, QPS: 400}, {Recall: 0.75, QPS: 100}}
	if got := []float64{qpsAt(points, 0.25), qpsAt(points, 0.625), qpsAt(points, 1)}; !slices.Equal(got, []float64{400, 200, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestBeatenSettingsAreLeftOut(t *testing.T) {
	var got []string
	for _, p := range unbeaten([]Point{
		{Setting: "thorough", Recall: 0.99, QPS: 100}, {Setting: "beaten", Recall: 0.9, QPS: 70},
		{Setting: "close", Recall: 0.95, QPS: 90}, {Setting: "fast", Recall: 0.8, QPS: 500},
	}, 1.25) {
		got = append(got, p.Setting)
	}
	if !slices.Equal(got, []string{"fast", "close", "thorough"}) {
		t.Errorf("got %v", got)
	}
}

func TestFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "v.fvecs")
	if err := writeFile(path, [][]float32{{0, 2}, {3, 0}, {-4, 0}}); err != nil {
		t.Fatal(err)
	}
	set, err := FromFiles(path, "", 0, 1)
	if err != nil || len(set.Base) != 2 || !slices.Equal(set.Queries[0], []float32{-1, 0}) {
		t.Errorf("got %v, %v", set, err)
	}
	for _, bad := range []Source{{BaseFile: path, Queries: 3}, {Width: 4}, {Queries: 1}, {Queries: 1, Width: 4, Vectors: math.MaxInt}} {
		if _, err := bad.Load(); err == nil {
			t.Errorf("%+v loads", bad)
		}
	}
}

func FuzzReadVectors(f *testing.F) {
	const one = "\x01\x00\x00\x00\x00\x00\x80\x3f"
	for _, seed := range []string{"", one, one + "\x02\x00\x00\x00" + one, one[:6], "\xff\xff\xff\x7f", "not vectors"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if vectors, err := readVectors(bytes.NewReader(data), math.MaxInt); err == nil && len(data) != 4*len(vectors)*(1+len(vectors[0])) {
			t.Errorf("%d bytes gave %v", len(data), vectors)
		}
	})
}
