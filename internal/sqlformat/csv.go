package sqlformat

import (
	"bytes"
	"io"
	"slices"

	"github.com/pintail-go/pintail/internal/sqltext"
)

// CSV writes a header and the rows. NULL is written as null, and a value with the same text is
// quoted, so the two can be told apart.
func CSV(out io.Writer, result *sqltext.Result, null string) error {
	var header []byte
	for _, column := range result.Columns {
		header = append(appendCSVField(header, []byte(column.Name), ""), ',')
	}
	header[len(header)-1] = '\n'
	// The header waits for the first rows, so that a query that fails at once prints nothing.
	write := func(rows []byte) (err error) {
		if header != nil {
			if _, err := out.Write(header); err != nil {
				return err
			}
			header = nil
		}
		_, err = out.Write(rows)
		return err
	}
	err := writeChunks(result, func(text []byte, chunk sqltext.Chunk) []byte {
		for row := range chunk.Rows {
			for i := range chunk.Vectors {
				switch vector := &chunk.Vectors[i]; {
				case vector.IsNull(row):
					text = append(text, null...)
				case result.Columns[i].Kind.IsNumber() && null == "":
					text = append(text, vector.Text(row)...)
				default:
					text = appendCSVField(text, vector.Text(row), null)
				}
				text = append(text, ',')
			}
			text[len(text)-1] = '\n'
		}
		return text
	}, write)
	if err != nil {
		return err
	}
	return write(nil)
}

const csvSpecials = ",\"\n\r"

var isCSVSpecial = func() (table [256]bool) {
	for _, c := range []byte(csvSpecials) {
		table[c] = true
	}
	return table
}()

func needsCSVQuotes(field []byte) bool {
	const worthSearching = 32 // bytes, from which a vector search for each special is quicker
	if len(field) < worthSearching {
		return slices.ContainsFunc(field, func(c byte) bool { return isCSVSpecial[c] })
	}
	return slices.ContainsFunc([]byte(csvSpecials), func(c byte) bool { return bytes.IndexByte(field, c) >= 0 })
}

func appendCSVField(text, field []byte, null string) []byte {
	if string(field) != null && !needsCSVQuotes(field) {
		return append(text, field...)
	}
	text = append(text, '"')
	for {
		before, after, found := bytes.Cut(field, []byte{'"'})
		text = append(append(text, before...), '"')
		if !found {
			return text
		}
		text, field = append(text, '"'), after
	}
}
