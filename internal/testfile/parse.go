package testfile

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	byteOrderMark = "\uFEFF"
	separator     = "----"
	maxLoopDepth  = 64
)

var (
	sqliteSuite  = regexp.MustCompile(`test/sqlite/select|third_party/sqllogictest`)
	startsRecord = regexp.MustCompile(`(?i)^(statement\s+(ok|error|maybe)|query\s+[irt]+|(end)?loop|foreach|skipif|onlyif)(\s|$)`)
)

type parser struct {
	file      *File
	lines     []string
	next      int       // index of the first line not yet read
	openLoops []*Record // outermost first
	disabled  []string  // the reason of each `mode skip` in force
}

// Parse reads a whole file, so that a mistake anywhere in it is found before anything runs.
// With sqlite set, it is read as a file of SQLite's suite whatever its name. An error is a
// *SyntaxError.
func Parse(path string, source []byte, sqlite bool) (*File, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(string(source), byteOrderMark), "\r", "")
	if !strings.Contains(strings.TrimRight(text, "\n"), "\n") && bytes.ContainsRune(bytes.TrimRight(source, "\r\n"), '\r') {
		return nil, &SyntaxError{Path: path, Line: 1, Message: "the lines end in CR alone; save the file with LF or CRLF"}
	}
	p := &parser{file: &File{Path: path, Disabled: map[string]int{}}, lines: strings.Split(text, "\n")}
	p.file.SQLite = sqlite || sqliteSuite.MatchString(filepath.ToSlash(path)) ||
		strings.HasPrefix(text, "# name:") && sqliteSuite.MatchString(p.lines[0])
	// A line of spaces may be SQL or a value, but not just before a record.
	for i, line := range p.lines[:len(p.lines)-1] {
		if line != "" && strings.TrimSpace(line) == "" && startsRecord.MatchString(p.lines[i+1]) {
			p.lines[i] = ""
		}
	}
	for p.skipToRecord() {
		record := &Record{}
		if err := p.record(record); err != nil {
			return nil, &SyntaxError{Path: path, Line: record.Line, Message: err.Error()}
		}
	}
	if len(p.openLoops) > 0 {
		return nil, &SyntaxError{Path: path, Line: p.openLoops[len(p.openLoops)-1].Line, Message: "this loop has no endloop"}
	}
	return p.file, nil
}

func isComment(line string) bool   { return strings.HasPrefix(line, "#") }
func isSeparator(line string) bool { return strings.TrimRight(line, " \t") == separator }

// peek returns the next line; past the end, lines are empty.
func (p *parser) peek() string {
	if p.next < len(p.lines) {
		return p.lines[p.next]
	}
	return ""
}

func (p *parser) takeUntil(stop func(line string) bool) []string {
	from := p.next
	for p.next < len(p.lines) && !stop(p.peek()) {
		p.next++
	}
	return p.lines[from:p.next:p.next]
}

func (p *parser) skipToRecord() bool {
	p.takeUntil(func(line string) bool { return strings.TrimSpace(line) != "" && !isComment(line) })
	return p.next < len(p.lines)
}

// record reads a record's conditions and its directive.
func (p *parser) record(record *Record) error {
	runs := true
	for {
		record.Line = p.next + 1
		words := strings.Fields(p.peek())
		if len(words) == 0 {
			record.Line--
			return errors.New("skipif and onlyif go on the line just above the record that they control")
		}
		p.next++
		name := strings.ToLower(words[0])
		if name != "skipif" && name != "onlyif" {
			if !runs {
				p.discard(name)
				return nil
			}
			return p.directive(record, name, words[1:])
		}
		if len(words) == 1 {
			return fmt.Errorf("%s needs a condition, such as `%[1]s duckdb<2.0`", name)
		}
		conditions, err := parseConditions(words[1:], name == "skipif")
		if err != nil {
			return err
		}
		for _, condition := range conditions {
			if condition.Operator != "" || condition.Subject == Loaded {
				record.Conditions = append(record.Conditions, condition)
			} else if p.isThisSystem(condition.Subject) == condition.Skip {
				runs = false
			}
		}
		p.takeUntil(func(line string) bool { return !isComment(line) })
	}
}

func (p *parser) isThisSystem(name string) bool {
	return name == "duckdb" || p.file.SQLite && name == "postgresql"
}

// discard passes over the rest of a record that will not run.
func (p *parser) discard(name string) {
	if name == "statement" || name == "query" {
		p.text()
	}
}

func (p *parser) directive(record *Record, name string, args []string) (err error) {
	parse, oneLine := oneLineDirectives[name]
	switch {
	case !oneLine && !slices.Contains([]string{"statement", "query", "mode", "endloop"}, name):
		if strings.Contains(name, "\x00") {
			return errors.New("the file holds NUL bytes; save it as UTF-8")
		}
		return fmt.Errorf("unknown directive %.40q; a record starts with statement, query, loop, require or the like, "+
			"and an empty line ends it", name)
	case name != "statement" && name != "query" && strings.TrimSpace(p.peek()) != "" && !isComment(p.peek()):
		return fmt.Errorf("%s must be followed by an empty line", name)
	case (name == "mode" || name == "endloop") && len(record.Conditions) > 0:
		return fmt.Errorf("%s cannot depend on a loop variable or on the host", name)
	case name == "mode":
		return p.mode(args)
	case len(p.disabled) > 0:
		if name == "statement" || name == "query" {
			p.file.Disabled[p.disabled[len(p.disabled)-1]]++
		}
		p.discard(name)
		return nil
	case name == "endloop":
		if len(p.openLoops) == 0 {
			return errors.New("endloop without a loop")
		}
		p.openLoops = p.openLoops[:len(p.openLoops)-1]
		return nil
	case name == "statement":
		record.Directive, err = p.statement(args)
	case name == "query":
		record.Directive, err = p.query(args)
	default:
		record.Directive, err = parse.read(args)
	}
	if err != nil || record.Directive == nil {
		return err
	}
	if err := p.checkPlace(record, name); err != nil {
		return err
	}
	p.add(record)
	return nil
}

func (p *parser) add(record *Record) {
	body := &p.file.Records
	if len(p.openLoops) > 0 {
		body = &p.openLoops[len(p.openLoops)-1].Directive.(*Loop).Body
	}
	*body = append(*body, record)
	switch record.Directive.(type) {
	case *Loop:
		p.openLoops = append(p.openLoops, record)
	case *Halt:
		if len(record.Conditions) == 0 && len(p.openLoops) == 0 {
			p.next = len(p.lines)
		}
	}
}

// checkPlace refuses a record that makes no sense inside, or outside, the open loops.
func (p *parser) checkPlace(record *Record, name string) error {
	anyLoop := func(test func(*Loop) bool) bool {
		return slices.ContainsFunc(p.openLoops, func(r *Record) bool { return test(r.Directive.(*Loop)) })
	}
	for _, condition := range record.Conditions {
		defines := func(loop *Loop) bool {
			return slices.Contains(strings.Split(strings.ToLower(loop.Variable), ","), condition.Subject)
		}
		if condition.Subject != Version && condition.Operator != "" && !anyLoop(defines) {
			return fmt.Errorf("the condition tests %s, which is not the variable of a loop around it", condition.Subject)
		}
	}
	needsOwnThread := false
	switch directive := record.Directive.(type) {
	case *Continue:
		if len(p.openLoops) == 0 {
			return errors.New("continue outside a loop")
		}
	case *Loop:
		if len(p.openLoops) == maxLoopDepth {
			return fmt.Errorf("loops are nested more than %d deep", maxLoopDepth)
		}
		needsOwnThread = directive.Concurrent
	case *Statement:
		needsOwnThread, name = directive.Connection != "", "a named connection"
	case *Query:
		needsOwnThread, name = directive.Connection != "", "a named connection"
	case *Load, *Restart, *Reconnect, *Include:
		needsOwnThread = true
	}
	if needsOwnThread && anyLoop(func(loop *Loop) bool { return loop.Concurrent }) {
		return fmt.Errorf("%s cannot be used inside a concurrent loop", name)
	}
	return nil
}

func (p *parser) mode(args []string) error {
	if len(args) == 0 {
		return errors.New("mode needs skip or unskip")
	}
	switch strings.ToLower(args[0]) {
	case "skip":
		p.disabled = append(p.disabled, strings.Join(append([]string{"mode skip"}, args[1:]...), " "))
	case "unskip":
		p.disabled = p.disabled[:max(len(p.disabled)-1, 0)]
	case "output_result", "output_hash", "no_output", "debug":
		// These only make DuckDB's own runner print more.
	default:
		return fmt.Errorf("unknown mode %q; use skip or unskip", args[0])
	}
	return nil
}

// text reads SQL and what is expected of it. A comment ends the SQL, but among the expected lines
// # is an ordinary character.
func (p *parser) text() Text {
	sql := p.takeUntil(func(line string) bool { return line == "" || isComment(line) || isSeparator(line) })
	text := Text{SQL: strings.Join(sql, "\n"), expectedAt: p.next}
	p.takeUntil(func(line string) bool { return !isComment(line) })
	if isSeparator(p.peek()) {
		p.next++
		text.separated, text.expectedAt = true, p.next
		text.Expected = p.takeUntil(func(line string) bool { return line == "" })
	}
	return text
}

func (p *parser) statement(args []string) (*Statement, error) {
	statement := &Statement{Outcome: Outcome(strings.ToLower(argument(args, 0))), Connection: argument(args, 1), Text: p.text()}
	switch statement.Outcome {
	case OK:
		if statement.separated {
			return nil, errors.New("statement ok takes no ---- part; use query to check rows, or statement error")
		}
	case Error, Maybe:
	case "debug":
		statement.Outcome = Maybe
	default:
		return nil, errors.New("statement must be followed by ok, error or maybe")
	}
	if strings.TrimSpace(statement.SQL) == "" {
		return nil, errors.New("the statement has no SQL")
	}
	return statement, nil
}

var sortNames = map[string]Sort{
	"": NoSort, "nosort": NoSort, "none": NoSort, "rowsort": RowSort, "sort": RowSort, "valuesort": ValueSort,
}

func (p *parser) query(args []string) (*Query, error) {
	query := &Query{Types: strings.ToUpper(argument(args, 0)), Label: argument(args, 2), Text: p.text()}
	if query.Types == "" || strings.Trim(query.Types, "IRT") != "" {
		return nil, errors.New("query must be followed by one letter, I, R or T, for each column")
	}
	var isSort bool
	if query.Sort, isSort = sortNames[strings.ToLower(argument(args, 1))]; !isSort {
		query.Connection = args[1]
	}
	if strings.TrimSpace(query.SQL) == "" {
		return nil, errors.New("the query has no SQL")
	}
	return query, nil
}

func argument(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
