// Package sqlsplit cuts a script in DuckDB's SQL into statements. DuckDB's C API parses a script
// but does not give a statement's text back.
package sqlsplit

import (
	"regexp"
	"strings"
)

var dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN_]*)?\$`)

// Statements returns the statements of script, without the comments and white space before each
// and without its semicolon. A quote or comment that is never closed runs to the end of the
// script, where DuckDB will report it.
func Statements(script string) []string {
	var statements []string
	start := -1
	for at := 0; at < len(script); {
		length, blank := token(script[at:])
		switch {
		case script[at] == ';':
			if start >= 0 {
				statements = append(statements, script[start:at])
			}
			start = -1
		case start < 0 && !blank:
			start = at
		}
		at += length
	}
	if start >= 0 {
		statements = append(statements, script[start:])
	}
	return statements
}

// token measures the token that text starts with. White space and whole comments are blank.
func token(text string) (length int, blank bool) {
	switch c := text[0]; {
	case c == ' ' || c >= '\t' && c <= '\r':
		return 1, true
	case strings.HasPrefix(text, "--"):
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			return end, true
		}
		return len(text), true
	case strings.HasPrefix(text, "/*"):
		return blockComment(text)
	case c == '\'' || c == '"':
		return through(text, 1, text[:1]), false
	case strings.HasPrefix(text, "e'") || strings.HasPrefix(text, "E'"):
		return escapeString(text), false
	case c == '$':
		if tag := dollarQuote.FindString(text); tag != "" {
			return through(text, len(tag), tag), false
		}
	case startsWord(c):
		return word(text), false
	}
	return 1, false
}

func through(text string, from int, closer string) int {
	if end := strings.Index(text[from:], closer); end >= 0 {
		return from + end + len(closer)
	}
	return len(text)
}

func blockComment(text string) (length int, closed bool) {
	depth := 0
	for at := 0; at+1 < len(text); at++ {
		switch text[at : at+2] {
		case "/*":
			depth++
			at++
		case "*/":
			depth--
			at++
			if depth == 0 {
				return at + 1, true
			}
		}
	}
	return len(text), false
}

func escapeString(text string) int {
	for at := 2; at < len(text); at++ {
		switch {
		case text[at] == '\\' || strings.HasPrefix(text[at:], "''"):
			at++
		case text[at] == '\'':
			return at + 1
		}
	}
	return len(text)
}

func startsWord(c byte) bool {
	return c == '_' || c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func word(text string) int {
	for at := 1; at < len(text); at++ {
		if c := text[at]; !startsWord(c) && c != '$' && (c < '0' || c > '9') {
			return at
		}
	}
	return len(text)
}
