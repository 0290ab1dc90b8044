package sqltests

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-go/pintail/internal/testfile"
)

func (r *fileRun) statement(ctx context.Context, in scope, record *testfile.Record, statement *testfile.Statement) error {
	conn, err := r.connection(ctx, in, statement.Connection)
	if err != nil {
		return err
	}
	r.checked.Store(true)
	sql := r.variables.expand(statement.SQL, in.loops)
	err = conn.Exec(ctx, sql)
	if err == nil && in.conn == nil && statement.Connection == "" {
		r.session.noteSettings(sql)
	}
	return withSQL(r.checkStatement(in, record, statement, err), sql)
}

func (r *fileRun) checkStatement(in scope, record *testfile.Record, statement *testfile.Statement, err error) error {
	if err == nil {
		if statement.Outcome == testfile.Error {
			return errors.New("the statement succeeded, but should have failed")
		}
		return nil
	}
	rejection, rejected := errors.AsType[SQLError](err)
	if !rejected || statement.Outcome == testfile.OK {
		return r.unexpected("statement", err)
	}
	message := string(rejection)
	if part := r.listedPart(&r.fatalErrors, message); part != "" {
		return fmt.Errorf("an error that says %s is never expected\n%s", part, message)
	}
	check := func(expected testfile.Expectation) error {
		want := strings.Join(expected.Lines, "\n")
		if strings.Contains(message, want) || strings.Contains(message, r.variables.expand(want, in.loops)) {
			return nil
		}
		// DuckDB's runner matches the message with a newline after it.
		if matched, err := matchesPattern(want, message, message+"\n"); matched || err != nil {
			return err
		}
		if part := r.listedPart(&r.ignoredErrors, message); part != "" {
			return ignored(part)
		}
		return fmt.Errorf("wrong error message\nexpected: %s\nactual:   %s", want, message)
	}
	return r.verify(in, record, testfile.Expectation{Lines: statement.Expected}, check, func() testfile.Expectation {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
		return testfile.Expectation{Lines: []string{r.portable(firstLine)}}
	})
}

// unexpected turns the error of SQL that should have run into a failure, or into a skip if the
// file has asked to ignore it.
func (r *fileRun) unexpected(what string, err error) error {
	if part := r.listedPart(&r.ignoredErrors, err.Error()); part != "" {
		return ignored(part)
	}
	return fmt.Errorf("the %s failed: %w", what, err)
}

func ignored(part string) error { return skip("ignore_error_messages " + part) }

// listedPart returns the first entry of one of r's lists that message contains.
func (r *fileRun) listedPart(list *[]string, message string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(*list, func(part string) bool { return strings.Contains(message, part) }); i >= 0 {
		return (*list)[i]
	}
	return ""
}

func withSQL(err error, sql string) error {
	if err == nil || errors.As(err, new(skip)) {
		return err
	}
	failure := asFailure(err, "", 0)
	failure.SQL = sql
	return failure
}
