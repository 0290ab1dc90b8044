package sqltests

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/pintail-go/pintail/internal/testfile"
)

const (
	regexPrefix    = "<REGEX>:"
	notRegexPrefix = "<!REGEX>:"
)

// compare checks t against what a query expects. expand replaces the file's variables.
func (t table) compare(expected testfile.Expectation, expand func(string) string) error {
	// A hash counts the values itself, and DuckDB's files do not keep its letters right.
	if isHash(expected.Lines) {
		if hash := t.hash(); hash != expected.Lines[0] {
			return &Failure{Message: "wrong result hash", Diff: diffRows(expected.Lines, []string{hash})}
		}
		return nil
	}
	if len(expected.Types) != len(t.columns) {
		return &Failure{
			Message: fmt.Sprintf("wrong column count: expected %d, got %d", len(expected.Types), len(t.columns)),
			Diff:    diffRows(expected.Lines, t.rows()),
		}
	}
	values, err := t.valuesIn(expected.Lines)
	if err != nil {
		return &Failure{Message: err.Error(), Diff: diffRows(expected.Lines, t.rows())}
	}
	return t.compareValues(values, expand)
}

// valuesIn reads expected lines, each of which is either a row with tabs in it or one value.
func (t table) valuesIn(lines []string) ([]string, error) {
	width := len(t.columns)
	allHaveTabs := !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(line, "\t") })
	if !allHaveTabs && (width == 1 || len(lines)*width != len(t.values)) {
		if len(lines)%width != 0 {
			return nil, fmt.Errorf("%d expected lines are not whole rows of %d columns; put tabs between a row's values", len(lines), width)
		}
		return lines, nil
	}
	values := make([]string, 0, len(lines)*width)
	for i, line := range lines {
		values = slices.AppendSeq(values, strings.FieldsFuncSeq(line, func(r rune) bool { return r == '\t' }))
		if count := len(values) - i*width; count != width {
			if width > 1 {
				return nil, fmt.Errorf("expected row %d has %d values, not %d; put tabs between a row's values", i+1, count, width)
			}
			values = append(values[:i], line)
		}
	}
	return values, nil
}

func (t table) compareValues(expected []string, expand func(string) string) error {
	width, firstWrong := len(t.columns), -1
	for i := range min(len(expected), len(t.values)) {
		matched, err := matches(expected[i], t.values[i], t.columns[i%width], expand)
		if err != nil {
			return err
		}
		if !matched {
			firstWrong = i
			break
		}
	}
	var message string
	switch {
	case len(expected) != len(t.values):
		message = fmt.Sprintf("wrong row count: expected %d, got %d", len(expected)/width, len(t.values)/width)
	case firstWrong >= 0:
		message = fmt.Sprintf("wrong value in row %d, column %d: expected %.200s, got %.200s",
			firstWrong/width+1, firstWrong%width+1, expected[firstWrong], t.values[firstWrong])
	default:
		return nil
	}
	actual := t.spelledAs(expected, expand, func(value string) string { return value })
	return &Failure{Message: message, Diff: diffRows(table{t.columns, expected}.rows(), actual.rows())}
}

// spelledAs returns t with each value that matches its expectation written as that is, so that
// only real differences show, and with the others passed through spell.
func (t table) spelledAs(expected []string, expand, spell func(string) string) table {
	values := make([]string, len(t.values))
	for i, value := range t.values {
		values[i] = spell(value)
		if i < len(expected) {
			if matched, _ := matches(expected[i], value, t.columns[i%len(t.columns)], expand); matched {
				values[i] = expected[i]
			}
		}
	}
	return table{t.columns, values}
}

func matches(expected, actual string, kind Kind, expand func(string) string) (bool, error) {
	if expected == actual {
		return true, nil
	}
	if strings.HasPrefix(expected, regexPrefix) || strings.HasPrefix(expected, notRegexPrefix) {
		return matchesPattern(expected, actual)
	}
	expected = expand(expected)
	switch kind {
	case Boolean:
		return strings.EqualFold(expected, actual) || actual == "1" && strings.EqualFold(expected, "true") ||
			actual == "0" && strings.EqualFold(expected, "false"), nil
	case Integer, Decimal:
		return sameExactNumber(strings.TrimSpace(expected), actual, kind), nil
	case Float:
		return nearlyEqual(strings.TrimSpace(expected), actual, 32), nil
	case Double:
		return nearlyEqual(strings.TrimSpace(expected), actual, 64), nil
	}
	return expected == actual, nil
}

// matchesPattern reports whether expected is <REGEX>: with a pattern that matches all of one of
// the texts, or <!REGEX>: with one that matches none.
func matchesPattern(expected string, texts ...string) (bool, error) {
	pattern, wanted := strings.CutPrefix(expected, regexPrefix)
	if !wanted {
		var ok bool
		if pattern, ok = strings.CutPrefix(expected, notRegexPrefix); !ok {
			return false, nil
		}
	}
	compiled, err := regexp.Compile(`(?s)\A(?:` + pattern + `)\z`)
	if err != nil {
		return false, fmt.Errorf("cannot use the pattern %s: %w", pattern, err)
	}
	return slices.ContainsFunc(texts, compiled.MatchString) == wanted, nil
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// sameExactNumber lets expected be any spelling of the number. For a decimal it is first rounded
// to the column's scale, which the actual text shows.
func sameExactNumber(expected, actual string, kind Kind) bool {
	expected = strings.ReplaceAll(expected, "_", "")
	if !plainNumber.MatchString(expected) || !plainNumber.MatchString(actual) {
		return expected == actual
	}
	want, _ := new(big.Rat).SetString(expected)
	got, _ := new(big.Rat).SetString(actual)
	if kind == Decimal {
		_, fraction, _ := strings.Cut(actual, ".")
		want.SetString(want.FloatString(len(fraction)))
	}
	return want.Cmp(got) == 0
}

// nearlyEqual allows the 1% that DuckDB's runner allows.
func nearlyEqual(expected, actual string, bits int) bool {
	want, wantErr := parseFloat(expected, bits)
	got, gotErr := parseFloat(actual, bits)
	switch {
	case wantErr != nil || gotErr != nil:
		return expected == actual
	case math.IsNaN(want):
		return math.IsNaN(got)
	case math.IsInf(want, 0):
		return want == got
	}
	return math.Abs(got-want) <= math.Abs(want)*0.01+1e-8
}

func parseFloat(text string, bits int) (float64, error) {
	if strings.EqualFold(text, "-nan") {
		return math.NaN(), nil
	}
	return strconv.ParseFloat(text, bits)
}

// diffRows shows the first place where the rows differ.
func diffRows(expected, actual []string) string {
	const before, shown = 3, 40
	same := 0
	for same < min(len(expected), len(actual)) && expected[same] == actual[same] {
		same++
	}
	from := max(same-before, 0)
	window := func(rows []string) []string { return append([]string{}, rows[from:min(from+shown, len(rows))]...) }
	// Comparing through a function keeps go-cmp from splitting a row into fragments.
	diff := cmp.Diff(window(expected), window(actual), cmp.Comparer(func(a, b string) bool { return a == b }))
	if from > 0 || max(len(expected), len(actual)) > shown {
		return fmt.Sprintf("at most %d rows, from row %d:\n%s", shown, from+1, diff)
	}
	return diff
}
