package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pintail-go/pintail/cmd/bench/kernels"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/functions"
	"github.com/pintail-go/pintail/sqltests"
)

// A lab is a database whose tables have one number of rows. It starts empty
// and gains tables and functions as cases ask for them.
type lab struct {
	ctx      context.Context
	db       *sql.DB
	conn     *sql.Conn
	dir      string
	rows     int
	threads  int
	provided map[string]bool
	cleanups []func()

	// A lab in a stock client has host in place of db and conn, and is the twin of an embedded one.
	host             sqltests.Conn
	loaded, embedded *lab
}

func openDatabase() (*sql.DB, error) {
	return sql.Open("duckdb", "?autoinstall_known_extensions=false")
}

func newLab(ctx context.Context, rows int) (*lab, error) {
	db, err := openDatabase()
	if err != nil {
		return nil, err
	}
	l := &lab{ctx: ctx, db: db, rows: rows, provided: map[string]bool{}}
	l.onClose(func() { db.Close() })
	if l.conn, err = db.Conn(ctx); err == nil {
		l.onClose(func() { l.conn.Close() })
		l.dir, err = os.MkdirTemp("", "pintail-bench")
	}
	if err != nil {
		l.close()
		return nil, err
	}
	l.onClose(func() { os.RemoveAll(l.dir) })
	return l, nil
}

func (l *lab) onClose(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func (l *lab) close() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	l.cleanups = nil
}

// expand writes the lab's row count for $rows, a tenth of it for $tenth and its folder for $dir.
func (l *lab) expand(text string) string {
	return strings.NewReplacer(
		"$rows", strconv.Itoa(l.rows), "$tenth", strconv.Itoa(l.rows/10), "$dir", strings.ReplaceAll(l.dir, "'", "''"),
	).Replace(text)
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) exec(statements string) error {
	if l.host != nil {
		return l.host.Exec(l.ctx, l.expand(statements))
	}
	_, err := l.conn.ExecContext(l.ctx, l.expand(statements))
	return err
}

func (l *lab) setThreads(threads int) error {
	l.threads = max(threads, 1)
	return l.exec(fmt.Sprintf("SET threads = %d", l.threads))
}

// onThreads runs work on as many goroutines as DuckDB has threads.
func onThreads(l *lab, work func(i int)) {
	var group sync.WaitGroup
	for i := range l.threads {
		group.Go(func() { work(i) })
	}
	group.Wait()
}

// firstRow runs a query of one row and returns its values.
func (l *lab) firstRow(query string) ([]any, error) {
	if l.host != nil {
		return l.firstRowInHost(query)
	}
	rows, err := l.conn.QueryContext(l.ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	if !rows.Next() {
		return nil, errors.Join(rows.Err(), fmt.Errorf("no row from %s", query))
	}
	values, pointers := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	return values, rows.Scan(pointers...)
}

// A need is a table, file or function that a lab provides once, under a name.
type need struct {
	name    string
	provide func(*lab) error
}

func (l *lab) provide(needs ...need) error {
	for _, n := range needs {
		if l.provided[n.name] {
			continue
		}
		if err := n.provide(l); err != nil {
			return fmt.Errorf("%s: %w", n.name, err)
		}
		l.provided[n.name] = true
	}
	return nil
}

// table is a table of the given columns, which are expressions of the row number i.
func table(name, columns string) need {
	return need{name, func(l *lab) error {
		return l.exec("CREATE TABLE " + name + " AS SELECT " + columns + " FROM range($rows) AS r(i)")
	}}
}

func functionsOf(name string, defs func() []ext.Def) need {
	return need{name, func(l *lab) error { return duck.Register(l.ctx, l.db, defs()...) }}
}

var (
	benchFunctions = functionsOf("the benchmark's functions", kernels.Defs)
	shipped        = functionsOf("shipped functions", functions.Defs)
)

// fileNeed is a file in the lab's folder, which the embedded lab writes for its twin too.
func fileNeed(name string, write func(l *lab, path string) error) need {
	return need{name, func(l *lab) error {
		if l.embedded != nil {
			return l.embedded.provide(fileNeed(name, write))
		}
		return write(l, l.path(name))
	}}
}

// using is the way of work that takes no preparation but its needs.
func using(needs []need, run func(*lab) (any, error)) way {
	return func(l *lab) (work, error) {
		return work{run: func() (any, error) { return run(l) }}, l.provide(needs...)
	}
}

// query is the way of a query whose one row is the answer.
func query(text string, needs ...need) way {
	return func(l *lab) (work, error) {
		text := l.expand(text)
		return work{run: func() (any, error) { return l.firstRow(text) }}, l.provide(needs...)
	}
}

// answeredBy times one way and takes the answer from another.
func answeredBy(timed, answering way) way {
	return func(l *lab) (work, error) {
		w, err := timed(l)
		if err != nil {
			return w, err
		}
		answer := deferred(func() (any, error) { return answerOf(l, answering) })
		return work{reset: w.reset, run: func() (any, error) {
			_, err := w.run()
			return answer, err
		}}, nil
	}
}
