package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
)

func runBench(t *testing.T, cases []benchCase, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	cmd := newCommand(cases)
	cmd.SetOut(&out)
	cmd.SetArgs(append([]string{"--rows=3k", "--threads=2", "--repeats=1", "--sample-time=0"}, args...))
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestEveryCaseAgreesWithItsRivals(t *testing.T) {
	open := labs{}
	defer open.close()
	steps, err := options{format: "table", repeats: 1, rows: []string{"3k"}, threads: []int{2}}.plan(allCases())
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range steps {
		t.Run(s.name, func(sub *testing.T) {
			if s.size.atMost > 0 && s.size.atMost < smallInput {
				s.rows = 100 // its rows are large
			}
			l, err := open.open(t.Context(), s)
			if err != nil {
				sub.Fatal(err)
			}
			if testing.Short() && strings.Contains(s.name, "/loaded-") {
				sub.Skip("it builds an extension")
			}
			contenders, err := s.enter(l)
			if leftOut(err) && os.Getenv("CI") != "true" {
				sub.Skip(err)
			} else if err != nil {
				sub.Fatal(err)
			}
			compared := s.check != nil
			for _, c := range contenders[1:] {
				compared = compared || c.absence == nil && c.answers()
			}
			if !compared {
				sub.Error("nothing checks this case's answer")
			}
		})
	}
}

func TestDifferentResultsFailTheCommand(t *testing.T) {
	wrong := benchCase{name: "wrong", ours: query("SELECT 1"), rivals: []rival{versus("other", query("SELECT 2"))}}
	if _, err := runBench(t, []benchCase{wrong}); err == nil || !strings.Contains(err.Error(), "results differ") {
		t.Errorf("got %v, want differing results", err)
	}
}

func TestTableChartAndProfile(t *testing.T) {
	svg, cpu := filepath.Join(t.TempDir(), "chart.svg"), filepath.Join(t.TempDir(), "cpu.prof")
	out, err := runBench(t, allCases(), "--run=^(fetch/strings|memory/one|memory/table)", "--format=markdown", "--rank",
		"--chart", svg, "--cpuprofile", cpu, "--profile-time=0")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out, "| fetch/strings | 3k | 2 |") || strings.Contains(out, "-tags duckdb_arrow") == peer.HasArrow {
		t.Errorf("unexpected table:\n%s", out)
	}
	var drawing struct {
		Bars []struct{} `xml:"rect"`
	}
	if text, _ := os.ReadFile(svg); xml.Unmarshal(text, &drawing) != nil || len(drawing.Bars) != 1 {
		t.Errorf("want a chart of one bar, got %s", text)
	}
	if info, err := os.Stat(cpu); err != nil || info.Size() == 0 {
		t.Errorf("no profile: %v", err)
	}
}

func TestVerdictsAndRank(t *testing.T) {
	goWay, scan := fromGo("go", nil), floor("scan", nil)
	var results []result
	for _, test := range []struct {
		name, want string
		rivals     []measured
	}{
		{"rival left out", notJudged, []measured{{goWay, 0, peer.ErrNoArrow}, {goWay, 9, nil}, {scan, 0.5, nil}}},
		{"near the floor", met, []measured{{goWay, 1, nil}, {scan, 0.9, nil}}},
		{"twice the best", met, []measured{{goWay, 3, nil}, {scan, 0.1, nil}}},
		{"twice only the worst", missed, []measured{{goWay, 9, nil}, {goWay, 1.5, nil}}},
		{"one stated target of two", missed, []measured{{goWay.with(speedup(2)), 9, nil}, {scan.with(within(2)), 0.1, nil}}},
	} {
		r := result{name: test.name, rows: smallInput, ours: 1, rivals: test.rivals}
		if r.judge(false); r.verdict() != test.want {
			t.Errorf("%s: got %s, want %s", test.name, r.verdict(), test.want)
		}
		results = append(results, r)
	}
	if rank(results); results[0].name != "one stated target of two" || results[4].name != "rival left out" {
		t.Errorf("ranked %q first and %q last", results[0].name, results[4].name)
	}
}
