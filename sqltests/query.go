package sqltests

import (
	"context"
	"fmt"
	"strings"

	"github.com/pintail-go/pintail/internal/sqltext"
	"github.com/pintail-go/pintail/internal/testfile"
)

const (
	filePrefix = "<FILE>:"
	// expectedRowsConnection is on a database of its own; no record can name it, as it has spaces.
	expectedRowsConnection = "expected rows:expected rows"
)

// labelled is the first result that a label was given.
type labelled struct {
	line int
	hash string
	rows table // left empty for a large result
}

const maxLabelledValues = 10_000

func (r *fileRun) query(ctx context.Context, in scope, record *testfile.Record, query *testfile.Query) error {
	conn, err := r.connection(ctx, in, query.Connection)
	if err != nil {
		return err
	}
	r.checked.Store(true)
	sql := r.variables.expand(query.SQL, in.loops)
	result, err := conn.Query(ctx, sql)
	if err != nil {
		return withSQL(r.unexpected("query", err), sql)
	}
	return withSQL(r.checkQuery(ctx, in, record, query, result), sql)
}

func (r *fileRun) checkQuery(ctx context.Context, in scope, record *testfile.Record, query *testfile.Query, result *Result) error {
	if len(result.Columns) == 0 {
		return fmt.Errorf("wrong column count: expected %d, got none", len(query.Types))
	}
	expand := func(text string) string { return r.variables.expand(text, in.loops) }
	forms := tablesOf(result, query, r.file.SQLite)
	actual := forms[0]
	if query.Label != "" {
		if err := r.checkLabel(record, query.Label, actual); err != nil || !actual.isDescribedBy(query.Expected) {
			return err
		}
	}
	if len(query.Expected) == 1 && strings.HasPrefix(query.Expected[0], filePrefix) {
		expected, err := r.readExpected(ctx, expand(query.Expected[0][len(filePrefix):]), len(actual.columns))
		if err != nil {
			return err
		}
		return actual.compareValues(expected, expand)
	}
	check := func(expected testfile.Expectation) error {
		err := actual.compare(expected, expand)
		if err != nil && len(forms) > 1 && forms[1].compare(expected, expand) == nil {
			return nil
		}
		return err
	}
	written := testfile.Expectation{Types: query.Types, Lines: query.Expected}
	return r.verify(in, record, written, check, func() testfile.Expectation { return r.expectationFor(actual, written, expand) })
}

// isDescribedBy reports whether the lines under a labelled query are a result to compare with.
// DuckDB's runner never reads them, so some of its files have a stray word there.
func (t table) isDescribedBy(lines []string) bool {
	_, err := t.valuesIn(lines)
	return len(lines) > 0 && (err == nil || len(lines) > 1 || isHash(lines) || strings.HasPrefix(lines[0], filePrefix))
}

func (r *fileRun) checkLabel(record *testfile.Record, label string, actual table) error {
	hash := actual.hash()
	r.mu.Lock()
	defer r.mu.Unlock()
	first, ok := r.labels[label]
	if !ok {
		first = labelled{line: record.Line, hash: hash}
		if len(actual.values) <= maxLabelledValues {
			first.rows = actual
		}
		r.labels[label] = first
	}
	if first.hash == hash {
		return nil
	}
	failure := &Failure{Message: fmt.Sprintf("the result differs from that of the label %s on line %d", label, first.line)}
	if first.rows.columns != nil {
		failure.Diff = diffRows(first.rows.rows(), actual.rows())
	} else {
		failure.Diff = diffRows([]string{first.hash}, []string{hash})
	}
	return failure
}

// readExpected reads the rows of <FILE>: a header and then values separated by |.
func (r *fileRun) readExpected(ctx context.Context, path string, width int) ([]string, error) {
	conn, err := r.session.connection(ctx, expectedRowsConnection)
	if err != nil {
		return nil, err
	}
	columns := make([]string, width)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i)
	}
	result, err := conn.Query(ctx, fmt.Sprintf("FROM read_csv(%s, header = true, sep = '|', auto_detect = false, columns = {%s})",
		sqltext.Quote(path), strings.Join(columns, ", ")))
	if err != nil {
		return nil, fmt.Errorf("cannot read the expected rows: %w", err)
	}
	return result.Values, nil
}
