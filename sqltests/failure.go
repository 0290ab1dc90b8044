package sqltests

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-go/pintail/internal/testfile"
)

// Failure tells where and why a file failed.
type Failure struct {
	Path    string
	Line    int    // 0 if the failure belongs to no record
	Loop    string // the loop variables, such as "type=bigint, i=3"
	SQL     string // as it ran, with its variables replaced
	Message string
	Diff    string // expected rows (-) against actual rows (+)
}

func (f *Failure) Error() string {
	var text strings.Builder
	text.WriteString(f.Path)
	if f.Line > 0 {
		fmt.Fprintf(&text, ":%d", f.Line)
	}
	summary, detail, _ := strings.Cut(f.Message, "\n")
	text.WriteString(": " + summary)
	section := func(title, body string) {
		if body = strings.TrimRight(body, "\n"); body != "" {
			text.WriteString(title + "\n    " + strings.ReplaceAll(body, "\n", "\n    "))
		}
	}
	section("", detail)
	if f.Loop != "" {
		text.WriteString("\n  with " + f.Loop)
	}
	section("\n  SQL:", f.SQL)
	section("\n  diff (-expected +actual):", f.Diff)
	return text.String()
}

// asFailure places err at a line, unless it already has a place.
func asFailure(err error, path string, line int) *Failure {
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		failure = &Failure{Message: err.Error()}
	}
	if syntax, ok := errors.AsType[*testfile.SyntaxError](err); ok {
		failure = &Failure{Path: syntax.Path, Line: syntax.Line, Message: syntax.Message}
	}
	if failure.Path == "" {
		failure.Path, failure.Line = path, line
	}
	return failure
}
