// Package chart draws a line chart as SVG.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package chart

import (
	"fmt"
	"html"
	"io"
	"math"
	"strings"
)

// Chart is lines over a linear X axis and a logarithmic Y axis.
type Chart struct {
	Title, XLabel, YLabel string
	MinX, MaxX            float64 // lines are cut off outside these
	Lines                 []Line
}

// Line is named points, joined in order. A point whose Y is not positive is left out.
type Line struct {
	Name   string
	Points []Point
}

// Point is a place on the chart.
type Point struct{ X, Y float64 }

// The picture, and the plot within it.
const (
	width, height            = 760, 440
	left, right, top, bottom = 72, 610, 44, 388
)

// colours can be told apart with the common kinds of colour blindness.
var colours = []string{"#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888"}

// WriteSVG draws the chart.
func (c Chart) WriteSVG(w io.Writer) error {
	if !(c.MinX < c.MaxX) {
		return fmt.Errorf("chart: the X axis runs from %g to %g", c.MinX, c.MaxX)
	}
	p := plot{Chart: c, ticks: c.yTicks()}
	p.add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13">`, width, height)
	p.add(`<title>%s</title><rect width="100%%" height="100%%" fill="#fff"/>`, html.EscapeString(c.Title))
	p.add(`<clipPath id="plot"><rect x="%d" y="%d" width="%d" height="%d"/></clipPath>`, left, top-5, right-left+5, bottom-top+10)
	p.axes()
	for i, line := range c.Lines {
		p.line(line, i)
	}
	p.add(`</svg>`)
	_, err := io.WriteString(w, p.svg.String())
	return err
}

// yTicks returns values of the form 1, 2 or 5 times a power of ten that span the
// visible points.
func (c Chart) yTicks() (ticks []float64) {
	low, high := math.Inf(1), 0.0
	for _, line := range c.Lines {
		for _, p := range line.Points {
			if drawable(p) && p.X >= c.MinX && p.X <= c.MaxX {
				low, high = min(low, p.Y), max(high, p.Y)
			}
		}
	}
	if high == 0 {
		low, high = 1, 10
	}
	for power := int(math.Floor(math.Log10(low))); ; power++ {
		for _, step := range []float64{1, 2, 5} {
			tick := step * math.Pow10(power)
			if tick <= low {
				ticks = ticks[:0]
			}
			if ticks = append(ticks, tick); tick >= high && len(ticks) > 1 {
				return ticks
			}
		}
	}
}

func drawable(p Point) bool { return p.Y > 0 && !math.IsInf(p.Y, 0) && !math.IsNaN(p.X) }

type plot struct {
	Chart
	ticks []float64
	svg   strings.Builder
}

func (p *plot) add(format string, args ...any) { fmt.Fprintf(&p.svg, format+"\n", args...) }

func (p *plot) text(x, y float64, anchor, text string) {
	p.add(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y, anchor, html.EscapeString(text))
}

func (p *plot) x(v float64) float64 { return left + (right-left)*(v-p.MinX)/(p.MaxX-p.MinX) }

func (p *plot) y(v float64) float64 {
	return bottom - (bottom-top)*math.Log(v/p.ticks[0])/math.Log(p.ticks[len(p.ticks)-1]/p.ticks[0])
}

func (p *plot) axes() {
	p.text((left+right)/2, 24, "middle", p.Title)
	p.text((left+right)/2, height-12, "middle", p.XLabel)
	p.add(`<text transform="translate(16 %d) rotate(-90)" text-anchor="middle">%s</text>`, (top+bottom)/2, html.EscapeString(p.YLabel))
	for _, tick := range p.ticks {
		p.add(`<path d="M%d %.1fH%d" stroke="#ddd"/>`, left, p.y(tick), right)
		p.text(left-6, p.y(tick)+4, "end", fmt.Sprintf("%.7g", tick))
	}
	for i := range 5 {
		tick := p.MinX + (p.MaxX-p.MinX)*float64(i)/4
		p.add(`<path d="M%.1f %dV%d" stroke="#ddd"/>`, p.x(tick), top, bottom)
		p.text(p.x(tick), bottom+18, "middle", fmt.Sprintf("%.4g", tick))
	}
}

func (p *plot) line(line Line, i int) {
	colour := colours[i%len(colours)]
	p.add(`<g clip-path="url(#plot)" fill="%s">`, colour)
	var path []string
	for _, point := range line.Points {
		if drawable(point) {
			path = append(path, fmt.Sprintf("%.1f,%.1f", p.x(point.X), p.y(point.Y)))
			p.add(`<circle cx="%.1f" cy="%.1f" r="3"/>`, p.x(point.X), p.y(point.Y))
		}
	}
	p.add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/></g>`, strings.Join(path, " "), colour)
	y := top + 8 + 22*i
	p.add(`<path d="M%d %dh18" stroke="%s" stroke-width="3"/>`, right+16, y, colour)
	p.text(right+40, float64(y+4), "start", line.Name)
}
