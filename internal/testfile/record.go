// Package testfile parses and edits sqllogictest files in DuckDB's dialect. It runs nothing.
package testfile

import (
	"fmt"
	"time"
)

// File is a parsed test file.
type File struct {
	Path    string
	Records []*Record
	// SQLite is set for the files that DuckDB took from SQLite's suite, by their path or by the
	// name in their first line.
	SQLite bool
	// Disabled counts the statements and queries under `mode skip`, by the reason given.
	Disabled map[string]int
}

// Record is a directive with the conditions that precede it.
type Record struct {
	Line       int // of the directive, from 1
	Conditions []Condition
	Directive  any // a pointer to one of the types below
}

// Statement is SQL that must succeed or fail.
type Statement struct {
	Outcome    Outcome
	Connection string
	Text
}

// Outcome is what a statement is expected to do.
type Outcome string

// The outcomes of a statement.
const (
	OK    Outcome = "ok"
	Error Outcome = "error"
	Maybe Outcome = "maybe"
)

// Query is SQL whose rows are checked.
type Query struct {
	Types      string // a letter for each column: I, R or T
	Sort       Sort
	Connection string
	Label      string
	Text
}

// Sort is the order that a result is put in before it is compared.
type Sort uint8

// The orders of a result.
const (
	NoSort Sort = iota
	RowSort
	ValueSort
)

// Text is the body of a statement or query.
type Text struct {
	SQL      string
	Expected []string // the lines after ----

	separated  bool // there is a ---- line
	expectedAt int  // index of the line where Expected starts, or where ---- would go
}

// Loop repeats its body, over From up to To or, when it has them, over Items.
type Loop struct {
	Variable   string // "a,b" takes each item apart at its commas
	From, To   int
	Items      []string
	Concurrent bool
	Body       []*Record
}

// Load switches to a database file, or to memory when Path is empty.
type Load struct {
	Path           string
	ReadOnly       bool
	StorageVersion string
}

// The directives that have a few plain arguments, or none.
type (
	// Restart closes the database and opens it again.
	Restart struct{}
	// Reconnect replaces the default connection.
	Reconnect struct{}
	// Continue ends the innermost loop's iteration.
	Continue struct{}
	// Halt ends the file.
	Halt struct{}
	// Require skips the rest of the file unless the host has a feature or an extension.
	Require struct{ Name, Argument string }
	// RequireHost skips the rest of the file unless a Condition on the host holds.
	RequireHost struct{ Condition Condition }
	// RequireEnv skips the rest of the file unless an environment variable is set, to Value if given.
	RequireEnv struct{ Name, Value string }
	// TestEnv defines a variable from the environment, with a default.
	TestEnv struct{ Name, Default string }
	// SetVariable defines a variable.
	SetVariable struct{ Name, Value string }
	// SetSeed seeds random().
	SetSeed struct{ Seed float64 }
	// SetIgnoredErrors lists parts of messages that skip the file instead of failing it.
	SetIgnoredErrors struct{ Parts []string }
	// SetFatalErrors lists parts of messages that fail even a statement that may fail.
	SetFatalErrors struct{ Parts []string }
	// HashThreshold is the number of values above which a result is written as a hash.
	HashThreshold struct{ Values int }
	// ResetLabel forgets a label's result.
	ResetLabel struct{ Label string }
	// Sleep waits.
	Sleep struct{ Duration time.Duration }
	// Unzip unpacks a gzip file; an empty To stands for the test's own folder.
	Unzip struct{ From, To string }
	// Include runs another file's records.
	Include struct{ Path string }
)

// SyntaxError is a mistake in a test file.
type SyntaxError struct {
	Path    string
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message) }
