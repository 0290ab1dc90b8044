package sqlformat

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/pintail-go/pintail/internal/sqltext"
)

// maxColumnWidth bounds the padding: a longer value is printed whole and pushes its row out.
const maxColumnWidth = 200

// cells is values ready to print, row after row.
type cells struct {
	text   []byte
	ends   []int
	widths []int // on a terminal
}

// add shows control characters as escapes, since they would break the box or drive the terminal.
func (c *cells) add(value []byte) {
	start, width := len(c.text), len(value)
	if !slices.ContainsFunc(value, func(b byte) bool { return b < ' ' || b > '~' }) {
		c.text = append(c.text, value...)
	} else {
		for _, r := range string(value) {
			if unicode.IsControl(r) {
				c.text = append(c.text, strings.Trim(strconv.QuoteRune(r), "'")...)
			} else {
				c.text = utf8.AppendRune(c.text, r)
			}
		}
		width = uniseg.StringWidth(string(c.text[start:]))
	}
	c.ends, c.widths = append(c.ends, len(c.text)), append(c.widths, width)
}

type box struct {
	columns []sqltext.Column
	widths  []int
	text    []byte
}

// Box writes every row in a frame. Columns are sized by the first batch of rows; if a later one
// needs more room, a wider frame follows.
func Box(out io.Writer, result *sqltext.Result, null string) error {
	var header cells
	for _, column := range result.Columns {
		header.add([]byte(column.Name))
	}
	b, open := &box{columns: result.Columns}, false
	flush := func() error {
		_, err := out.Write(b.text)
		b.text = b.text[:0]
		return err
	}
	widths := slices.Clone(header.widths)
	draw := func(rows *cells) error {
		for i, width := range rows.widths {
			widths[i%len(widths)] = max(widths[i%len(widths)], min(width, maxColumnWidth))
		}
		if !slices.Equal(widths, b.widths) {
			if open {
				b.rule("└", "┴", "┘")
			}
			b.widths, open = slices.Clone(widths), true
			b.rule("┌", "┬", "┐")
			b.rows(&header)
			b.rule("├", "┼", "┤")
		}
		b.rows(rows)
		return flush()
	}
	err := inOrder(result, func(chunks []sqltext.Chunk) *cells { return cellsOf(chunks, []byte(null)) }, draw)
	if err == nil {
		err = draw(&cells{}) // the header of an empty result
	}
	if err != nil {
		return err
	}
	b.rule("└", "┴", "┘")
	return flush()
}

func cellsOf(chunks []sqltext.Chunk, null []byte) *cells {
	rows := &cells{}
	for _, chunk := range chunks {
		for row := range chunk.Rows {
			for i := range chunk.Vectors {
				if vector := &chunk.Vectors[i]; vector.IsNull(row) {
					rows.add(null)
				} else {
					rows.add(vector.Text(row))
				}
			}
		}
	}
	return rows
}

func (b *box) rule(left, middle, right string) {
	for _, width := range b.widths {
		b.text = append(append(b.text, left...), strings.Repeat("─", width+2)...)
		left = middle
	}
	b.text = append(b.text, right+"\n"...)
}

func (b *box) rows(rows *cells) {
	start := 0
	for i, end := range rows.ends {
		column := i % len(b.widths)
		value, padding := rows.text[start:end], strings.Repeat(" ", max(b.widths[column]-rows.widths[i], 0))
		b.text = append(b.text, "│ "...)
		if b.columns[column].Kind.IsNumber() {
			b.text = append(append(b.text, padding...), value...)
		} else {
			b.text = append(append(b.text, value...), padding...)
		}
		b.text = append(b.text, ' ')
		if column == len(b.widths)-1 {
			b.text = append(b.text, "│\n"...)
		}
		start = end
	}
}

// IsPlan reports whether result has the columns of EXPLAIN.
func IsPlan(result *sqltext.Result) bool {
	return slices.Equal(result.Columns, []sqltext.Column{{Name: "explain_key"}, {Name: "explain_value"}})
}

// Plan writes the result of EXPLAIN, whose last column is already drawn.
func Plan(out io.Writer, result *sqltext.Result) error {
	return writeChunks(result, func(text []byte, chunk sqltext.Chunk) []byte {
		for row := range chunk.Rows {
			if plan := &chunk.Vectors[len(chunk.Vectors)-1]; !plan.IsNull(row) {
				text = append(append(text, strings.TrimRight(string(plan.Text(row)), "\n")...), '\n')
			}
		}
		return text
	}, func(text []byte) error {
		_, err := out.Write(text)
		return err
	})
}
