package text

import (
	"strings"
	"unicode"

	uax29 "github.com/clipperhouse/uax29/v2/words"

	"github.com/pintail-go/pintail/adapt"
)

type texts struct{ Text adapt.Vec[string] }

// words writes every row's list into one flat column, so no row allocates.
func words(in *texts, out *adapt.List[adapt.Vec[string]]) error {
	pieces := uax29.FromString("")
	items := out.Items.Values
	for i, text := range in.Text.Values {
		first := len(items)
		for pieces.SetText(text); pieces.Next(); {
			if piece := pieces.Value(); strings.ContainsFunc(piece, isLetterOrNumber) {
				items = append(items, piece)
			}
		}
		out.Spans[i] = adapt.Span{Offset: first, Length: len(items) - first}
	}
	out.Items.Values = items
	return nil
}

func isLetterOrNumber(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) }
