package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"

	"github.com/pintail-go/pintail/sqltests"
)

// testReport prints outcomes as they arrive, and their totals at the end.
type testReport struct {
	out                     io.Writer
	bar                     *progressbar.ProgressBar
	verbose                 bool
	passed, failed, skipped int
	skips, disabled         map[string]int
}

func newTestReport(out, status io.Writer, files int, verbose bool) *testReport {
	return &testReport{
		out: out, verbose: verbose, skips: map[string]int{}, disabled: map[string]int{},
		bar: newProgressBar(status, files, progressbar.OptionShowCount()),
	}
}

func (r *testReport) add(outcome sqltests.Outcome) {
	for reason, records := range outcome.Disabled {
		r.disabled[reason] += records
	}
	if outcome.Updated > 0 {
		r.printf("UPDATED %s: %s\n", outcome.Path, counted(outcome.Updated, "expectation"))
	}
	switch {
	case outcome.Failure != nil:
		r.failed++
		r.printf("FAIL %v\n\n", outcome.Failure)
	case outcome.Skip != "":
		r.skipped++
		r.skips[outcome.Skip]++
		if r.verbose {
			r.printf("SKIP %s: %s\n", outcome.Path, outcome.Skip)
		}
	default:
		r.passed++
		if r.verbose {
			r.printf("ok   %s (%.2fs)\n", outcome.Path, outcome.Duration.Seconds())
		}
	}
	_ = r.bar.Add(1)
}

func (r *testReport) printf(format string, args ...any) {
	_ = r.bar.Clear()
	fmt.Fprintf(r.out, format, args...)
}

func (r *testReport) finish() {
	for _, reason := range slices.Sorted(maps.Keys(r.skips)) {
		r.printf("skipped %s: %s\n", counted(r.skips[reason], "file"), reason)
	}
	for _, reason := range slices.Sorted(maps.Keys(r.disabled)) {
		r.printf("skipped %s: %s\n", counted(r.disabled[reason], "record"), reason)
	}
	r.printf("%d passed, %d failed, %d skipped\n", r.passed, r.failed, r.skipped)
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Summary string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

func writeJUnit(path string, outcomes []sqltests.Outcome) error {
	suite := junitSuite{Name: "pintail", Tests: len(outcomes)}
	for _, outcome := range outcomes {
		test := junitCase{Name: outcome.Path, Class: filepath.Dir(outcome.Path), Seconds: fmt.Sprintf("%.3f", outcome.Duration.Seconds())}
		if outcome.Failure != nil {
			summary, _, _ := strings.Cut(outcome.Failure.Message, "\n")
			test.Failure = &junitMessage{Summary: summary, Detail: outcome.Failure.Error()}
			suite.Failures++
		} else if outcome.Skip != "" {
			test.Skipped = &junitMessage{Summary: outcome.Skip}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, test)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, document), 0o666)
}
