package main

import (
	"fmt"
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"
)

// comparison is one row of the report. Times are in seconds.
type comparison struct {
	Host, Work, Rival string
	Ours, Theirs      []float64
	Target            float64 // the least that Theirs / Ours should be
}

func report(comparisons []comparison) string {
	out := table.NewWriter()
	out.AppendHeader(table.Row{"Host", "Work", "Pintail, ms", "Rival", "Rival, ms", "Ratio", "Target"})
	for _, c := range comparisons {
		ours, theirs := median(c.Ours), median(c.Theirs)
		target := fmt.Sprintf("%.3gx", c.Target)
		if theirs/ours < c.Target {
			target += ", missed"
		}
		out.AppendRow(table.Row{
			c.Host, c.Work, fmt.Sprintf("%.1f", ours*1000), c.Rival, fmt.Sprintf("%.1f", theirs*1000),
			fmt.Sprintf("%.2fx", theirs/ours), target,
		})
	}
	return out.RenderMarkdown()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
