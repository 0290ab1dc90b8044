package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

const legend = `Ratio is the rival's figure over Pintail's, so above 1 Pintail is ahead; score is the ratio over the target.
"or" marks the general target, of which one half suffices: 2x the best other way from Go, or within 15% of the floor.`

// report writes one line for each rival of each result, and a summary.
func report(w io.Writer, results []result, markdown bool) error {
	t := pretty.NewWriter()
	t.SetStyle(pretty.StyleLight)
	t.Style().Format.Header = text.FormatDefault
	t.Style().Options.DrawBorder, t.Style().Options.SeparateColumns = false, false
	t.AppendHeader(pretty.Row{"Case", "Rows", "Threads", "Pintail", "Against", "Theirs", "Ratio", "Target", "Score", "Verdict"})
	var configs []pretty.ColumnConfig
	for _, name := range []string{"Rows", "Threads", "Pintail", "Theirs", "Ratio", "Score"} {
		configs = append(configs, pretty.ColumnConfig{Name: name, Align: text.AlignRight, AlignHeader: text.AlignRight})
	}
	t.SetColumnConfigs(configs)

	verdicts := map[string]int{}
	var absences []string
	for _, r := range results {
		t.AppendRows(r.lines())
		verdicts[r.verdict()]++
		for _, m := range r.rivals {
			if m.absence != nil && !slices.Contains(absences, m.absence.Error()) {
				absences = append(absences, m.absence.Error())
			}
		}
	}
	render := t.Render
	if markdown {
		render = t.RenderMarkdown
	}
	out := fmt.Sprintf("%s\n\n%s\n%d met, %d missed, %d not judged.\n", render(), legend, verdicts[met], verdicts[missed], verdicts[notJudged])
	for _, absence := range absences {
		out += "Left out: " + absence + ".\n"
	}
	_, err := io.WriteString(w, out)
	return err
}

const met, missed, notJudged = "met", "MISSED", "-"

func (r result) verdict() string {
	switch {
	case math.IsNaN(r.score):
		return notJudged
	case r.score >= 1:
		return met
	}
	return missed
}

func (r result) lines() []pretty.Row {
	var lines []pretty.Row
	targets := 0
	for _, m := range r.rivals {
		theirs, ratio, goal := "left out", "", ""
		if m.absence == nil {
			theirs = r.format(m.value)
			if r.ours > 0 {
				ratio = formatRatio(m.value / r.ours)
			}
		}
		if m.target != nil {
			goal = m.target.text
			if targets++; r.either && targets > 1 {
				goal = "or " + goal
			}
		}
		lines = append(lines, pretty.Row{"", "", "", "", m.name, theirs, ratio, goal, "", ""})
	}
	first := lines[0]
	first[0], first[1], first[3], first[9] = r.name, formatCount(r.rows), r.format(r.ours), r.verdict()
	if r.threads != noDatabase {
		first[2] = r.threads
	}
	if !math.IsNaN(r.score) {
		first[8] = fmt.Sprintf("%.2f", math.Floor(r.score*100)/100)
	}
	return lines
}

// threeDigits writes a number with about three significant digits and no exponent.
func threeDigits(x float64) string {
	decimals := 2
	if x >= 100 {
		decimals = 0
	} else if x >= 10 {
		decimals = 1
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

func formatRatio(ratio float64) string { return threeDigits(ratio) + "x" }

func formatSeconds(seconds float64) string {
	if seconds < 1e-3 {
		return threeDigits(seconds*1e6) + " µs"
	}
	return threeDigits(seconds*1e3) + " ms"
}

func formatCount(n int) string {
	switch {
	case n%1_000_000 == 0:
		return strconv.Itoa(n/1_000_000) + "M"
	case n%1000 == 0:
		return strconv.Itoa(n/1000) + "k"
	}
	return strconv.Itoa(n)
}
