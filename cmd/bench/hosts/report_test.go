package main

import (
	"strings"
	"testing"
)

func TestReportJudgesByMedians(t *testing.T) {
	got := report([]comparison{
		{Host: "h", Work: "fast", Rival: "r", Ours: []float64{9, 0.001, 0.002}, Theirs: []float64{0.004, 0.008}, Target: 3},
		{Host: "h", Work: "slow", Rival: "r", Ours: []float64{0.002}, Theirs: []float64{0.002}, Target: 1.25},
	})
	for _, row := range []string{"| h | fast | 2.0 | r | 6.0 | 3.00x | 3x |", "| h | slow | 2.0 | r | 2.0 | 1.00x | 1.25x, missed |"} {
		if !strings.Contains(got, row) {
			t.Errorf("the report lacks %s:\n%s", row, got)
		}
	}
}
