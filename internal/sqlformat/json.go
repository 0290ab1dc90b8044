package sqlformat

import (
	"bytes"
	"fmt"
	"io"
	"regexp"

	"github.com/pintail-go/pintail/internal/sqltext"
)

// JSON writes an array with an object for each row, one to a line. Numbers keep all their digits;
// those that JSON lacks are the strings "nan", "inf" and "-inf".
func JSON(out io.Writer, result *sqltext.Result) error {
	const betweenRows = ",\n"
	result.NestedAsJSON = true
	keys := make([][]byte, len(result.Columns))
	for i, column := range result.Columns {
		prefix := ","
		if i == 0 {
			prefix = betweenRows + "{"
		}
		keys[i] = append(appendJSONString([]byte(prefix), []byte(column.Name)), ':')
	}
	closer := "[]\n"
	err := writeChunks(result, func(text []byte, chunk sqltext.Chunk) []byte {
		for row := range chunk.Rows {
			for i := range chunk.Vectors {
				text = append(text, keys[i]...)
				if vector := &chunk.Vectors[i]; vector.IsNull(row) {
					text = append(text, "null"...)
				} else {
					text = appendJSONValue(text, vector.Text(row), result.Columns[i].Kind)
				}
			}
			text = append(text, '}')
		}
		return text
	}, func(rows []byte) error {
		if closer == "[]\n" && len(rows) > 0 {
			rows, closer = rows[len(betweenRows)-1:], "]\n"
			rows[0] = '['
		}
		_, err := out.Write(rows)
		return err
	})
	if err == nil {
		_, err = io.WriteString(out, closer)
	}
	return err
}

func appendJSONValue(text, value []byte, kind sqltext.Kind) []byte {
	switch {
	case kind == sqltext.Nested:
		return append(text, quoteNonFinite(value)...)
	case kind == sqltext.Other, kind.IsNumber() && value[len(value)-1] > '9':
		return appendJSONString(text, value)
	case kind == sqltext.Decimal:
		// DuckDB leaves the 0 out when a type has no digit before the point.
		if digits, negative := bytes.CutPrefix(value, []byte{'-'}); digits[0] == '.' {
			if negative {
				text = append(text, '-')
			}
			return append(append(text, '0'), digits...)
		}
	}
	return append(text, value...)
}

var (
	stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)
	nonFinite         = map[string]string{"NaN": `"nan"`, "Infinity": `"inf"`, "-Infinity": `"-inf"`}
)

// quoteNonFinite mends the one way in which DuckDB's JSON is not JSON.
func quoteNonFinite(document []byte) []byte {
	if !bytes.Contains(document, []byte("NaN")) && !bytes.Contains(document, []byte("Infinity")) {
		return document
	}
	return stringOrNonFinite.ReplaceAllFunc(document, func(token []byte) []byte {
		if quoted, ok := nonFinite[string(token)]; ok {
			return []byte(quoted)
		}
		return token
	})
}

var jsonEscapes = func() (escapes [256]string) {
	for c := range ' ' {
		escapes[c] = fmt.Sprintf(`\u%04x`, c)
	}
	escapes['"'], escapes['\\'], escapes['\n'], escapes['\r'], escapes['\t'] = `\"`, `\\`, `\n`, `\r`, `\t`
	return escapes
}()

// appendJSONString quotes valid UTF-8. encoding/json would allocate for every value.
func appendJSONString(text, value []byte) []byte {
	text = append(text, '"')
	copied := 0
	for i, c := range value {
		if escape := jsonEscapes[c]; escape != "" {
			text, copied = append(append(text, value[copied:i]...), escape...), i+1
		}
	}
	return append(append(text, value[copied:]...), '"')
}
