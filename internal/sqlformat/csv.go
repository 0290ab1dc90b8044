package sqlformat

import (
	"bytes"
	"io"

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
			rows, header = append(header, rows...), nil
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

var needsCSVQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true}

func appendCSVField(text, field []byte, null string) []byte {
	quoted := string(field) == null
	for i := 0; i < len(field) && !quoted; i++ {
		quoted = needsCSVQuotes[field[i]]
	}
	if !quoted {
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
