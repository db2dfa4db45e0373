package chart

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestNamesStayTextAndPointsLandOnTheAxes(t *testing.T) {
	const name = `<script>&"`
	c := Chart{Title: name, MaxX: 1, Lines: []Line{{name, []Point{{0, 20}, {0.5, 0}, {1, 500}}}}}
	var out strings.Builder
	var svg struct {
		Texts []string `xml:"text"`
		Line  struct {
			Points string `xml:"points,attr"`
		} `xml:"g>polyline"`
	}
	if err := c.WriteSVG(&out); err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal([]byte(out.String()), &svg); err != nil {
		t.Fatal(err)
	}
	if want := "72.0,388.0 610.0,44.0"; svg.Line.Points != want || !slices.Contains(svg.Texts, name) {
		t.Errorf("points %q, want %q; texts %q", svg.Line.Points, want, svg.Texts)
	}
}

func TestEmptyCharts(t *testing.T) {
	var out strings.Builder
	if err := (Chart{MaxX: 1}).WriteSVG(&out); err != nil || strings.Contains(out.String(), "NaN") {
		t.Errorf("no lines: %v\n%s", err, &out)
	}
	if err := (Chart{}).WriteSVG(&out); err == nil {
		t.Error("an axis of no length is accepted")
	}
}
