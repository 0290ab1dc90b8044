package testfile

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Expectation is what Rewrite puts in a statement or a query.
type Expectation struct {
	Types string // of a query
	Lines []string
}

var queryTypes = regexp.MustCompile(`(?i)^(.*?query\s+)[IRT]+`)

// Rewrite returns source, which the records were parsed from, with new expectations and every
// other byte as it was. New lines end as their record's first line does.
func Rewrite(source []byte, changes map[*Record]Expectation) []byte {
	lines := strings.SplitAfter(string(source), "\n")
	var out bytes.Buffer
	copied := 0
	for _, record := range slices.SortedFunc(maps.Keys(changes), func(a, b *Record) int { return a.Line - b.Line }) {
		change, header := changes[record], &lines[record.Line-1]
		var text Text
		switch directive := record.Directive.(type) {
		case *Statement:
			text = directive.Text
		case *Query:
			text = directive.Text
			if change.Types != directive.Types {
				*header = queryTypes.ReplaceAllString(*header, "${1}"+change.Types)
			}
		}
		newLines := change.Lines
		if !text.separated {
			newLines = append([]string{separator}, newLines...)
		}
		end := text.expectedAt + len(text.Expected)
		// The record keeps its last line ending, or its lack of one.
		kept := strings.Join(lines[copied:text.expectedAt], "")
		out.WriteString(strings.TrimSuffix(kept, lineEnding(kept)))
		for _, line := range newLines {
			out.WriteString(lineEnding(*header) + line)
		}
		out.WriteString(lineEnding(lines[end-1]))
		if !text.separated && end < len(lines) && strings.TrimRight(lines[end], "\r\n") != "" {
			out.WriteString(lineEnding(*header)) // or the comment that follows would be read as a value
		}
		copied = end
	}
	out.WriteString(strings.Join(lines[copied:], ""))
	return out.Bytes()
}

func lineEnding(text string) string {
	return text[len(strings.TrimRight(strings.TrimSuffix(text, "\n"), "\r")):]
}
