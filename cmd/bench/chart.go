package main

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's measures in pixels. It has no background, and its colours stand out from both white and near-black.
const (
	chartWidth, chartTop, rowHeight = 820, 58, 30
	barsLeft, barsWidth, barHeight  = 200, 380, 18
	ink, barColour                  = "#737d8a", "#2f81d6"
)

// chart draws each headline case, at its largest size and thread count, against its fastest rival.
func chart(results []result) (string, error) {
	type bar struct {
		label, against string
		ratio          float64
		rows, threads  int
	}
	var bars []bar
	for _, r := range results {
		next := bar{label: r.headline, rows: r.rows, threads: r.threads}
		for _, m := range r.rivals {
			// The case's first rival sets the kind, so that a bar never changes from duckdb-go to SQL.
			if ratio := m.value / r.ours; m.absence == nil && m.role == r.rivals[0].role && (next.against == "" || ratio < next.ratio) {
				next.against, next.ratio = m.name, ratio
			}
		}
		at := slices.IndexFunc(bars, func(b bar) bool { return b.label == next.label })
		switch {
		case next.label == "" || next.against == "":
		case at < 0:
			bars = append(bars, next)
		case next.rows > bars[at].rows || (next.rows == bars[at].rows && next.threads > bars[at].threads):
			bars[at] = next
		}
	}
	if len(bars) == 0 {
		return "", errors.New("no headline case was measured; widen --run")
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.ratio, a.ratio) })

	var svg strings.Builder
	height, scale := chartTop+rowHeight*len(bars)+22, barsWidth/max(bars[0].ratio, 1)
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="14" fill="%s">`+"\n<title>Pintail's speed over its rivals'</title>\n", chartWidth, height, ink)
	text := func(x float64, y int, attributes, content string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(content))
	}
	text(barsLeft, 20, `font-size="17" font-weight="bold"`, "How many times faster Pintail is")
	text(barsLeft, 40, `font-size="12"`, fmt.Sprintf("Medians of one run, with DuckDB's threads set to %d", bars[0].threads))
	for i, b := range bars {
		y, length := chartTop+i*rowHeight, b.ratio*scale
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="%d" rx="2" fill="%s"/>`+"\n", barsLeft, y, length, barHeight, barColour)
		end := barsLeft + max(length, scale)
		text(barsLeft-10, y+14, `text-anchor="end"`, b.label)
		text(end+8, y+14, `font-weight="bold" fill="`+barColour+`"`, fmt.Sprintf("%.1f×", b.ratio))
		text(end+58, y+14, `font-size="12"`, "vs "+b.against)
	}
	fmt.Fprintf(&svg, `<line x1="%.1f" x2="%.1[1]f" y1="%d" y2="%d" stroke="%s" stroke-dasharray="3 3"/>`+"\n", barsLeft+scale, chartTop-6, height-24, ink)
	text(barsLeft+scale, height-8, `font-size="12" text-anchor="middle"`, "1×")
	return svg.String() + "</svg>\n", nil
}
