package sqltests

import (
	"bufio"
	"crypto/md5"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-go/pintail/internal/testfile"
)

// table is a result as a test file spells it, in the order that the query asks for.
type table struct {
	columns []Kind
	values  []string
}

// tablesOf returns the ways in which a file may spell result. One from SQLite's suite has two:
// DuckDB's copies round fractions to integers, and the originals format them by column letter.
func tablesOf(result *Result, query *testfile.Query, sqlite bool) []table {
	width := len(result.Columns)
	for i, value := range result.Values {
		result.Values[i] = spell(value, result.Columns[i%width])
	}
	spelled := table{result.Columns, result.Values}
	tables := []table{spelled}
	if sqlite {
		tables = []table{spelled.withNumbers(roundFraction), spelled.withNumbers(byLetter(query.Types))}
	}
	for _, t := range tables {
		t.sort(query.Sort)
	}
	return tables
}

func spell(value string, kind Kind) string {
	switch {
	case value == "":
		return "(empty)"
	case kind == Boolean && value == "true":
		return "1"
	case kind == Boolean && value == "false":
		return "0"
	}
	return strings.ReplaceAll(value, "\x00", `\0`)
}

type numberFormat func(value string, column int, kind Kind) string

func (t table) withNumbers(format numberFormat) table {
	values := slices.Clone(t.values)
	for i, value := range values {
		if column := i % len(t.columns); t.columns[column].IsNumber() && value != null {
			values[i] = format(value, column, t.columns[column])
		}
	}
	return table{t.columns, values}
}

func roundFraction(value string, _ int, kind Kind) string {
	number, err := strconv.ParseFloat(value, 64)
	switch {
	case kind == Integer || err != nil:
		return value
	case kind == Decimal:
		return formatWhole(math.Round(number))
	}
	return formatWhole(math.RoundToEven(number))
}

func byLetter(types string) numberFormat {
	return func(value string, column int, kind Kind) string {
		number, err := strconv.ParseFloat(value, 64)
		switch {
		case err != nil || column >= len(types):
		case types[column] == 'R':
			return strconv.FormatFloat(number, 'f', 3, 64)
		case types[column] == 'I' && kind != Integer:
			return formatWhole(math.Trunc(number))
		}
		return value
	}
}

func formatWhole(number float64) string {
	if number == 0 {
		return "0" // never -0
	}
	return strconv.FormatFloat(number, 'f', 0, 64)
}

func (t table) sort(order testfile.Sort) {
	switch {
	case order == testfile.ValueSort || order == testfile.RowSort && len(t.columns) == 1:
		slices.Sort(t.values)
	case order == testfile.RowSort:
		rows := slices.SortedFunc(slices.Chunk(t.values, len(t.columns)), slices.Compare)
		copy(t.values, slices.Concat(rows...))
	}
}

var hashLine = regexp.MustCompile(`^\d+ values hashing to [0-9a-z]{32}$`)

func isHash(lines []string) bool { return len(lines) == 1 && hashLine.MatchString(lines[0]) }

func (t table) hash() string {
	digest := md5.New()
	buffered := bufio.NewWriterSize(digest, 512)
	for _, value := range t.values {
		_, _ = buffered.WriteString(value) // a hash never fails
		_ = buffered.WriteByte('\n')
	}
	_ = buffered.Flush()
	return fmt.Sprintf("%d values hashing to %x", len(t.values), digest.Sum(nil))
}

// rows returns each row as one line, with tabs between its values.
func (t table) rows() []string {
	var rows []string
	for row := range slices.Chunk(t.values, len(t.columns)) {
		rows = append(rows, strings.Join(row, "\t"))
	}
	return rows
}
