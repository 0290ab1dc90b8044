// Package text compares and splits strings.
//
//	edit_distance(a, b [, max]) -> BIGINT
//	damerau_distance(a, b [, max]) -> BIGINT
//	edit_similarity(a, b) -> DOUBLE
//	words(text) -> VARCHAR[]
//
// A character is a Unicode code point; nothing is normalised or folded. A
// distance takes memory linear in its strings and time up to the product of
// their lengths, so strings of more than 250,000 characters are refused.
package text

import (
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/functions/text/internal/edit"
)

// Defs returns the definitions of the text functions.
func Defs() []ext.Def {
	return []ext.Def{
		ext.Kernel("edit_distance", distance(edit.Levenshtein)).Doc(
			"Levenshtein distance: the fewest insertions, deletions and substitutions of characters that turn a into b.",
			"SELECT edit_distance('Müller', 'Mueller')"),
		ext.Kernel("edit_distance", distanceUpTo(edit.Levenshtein)).Doc(
			"Levenshtein distance if it is at most max, and otherwise max + 1. A small max saves most of the work.",
			"SELECT edit_distance('pintail', 'mallard', 2)"),
		ext.Kernel("damerau_distance", distance(edit.Damerau)).Doc(
			"Unrestricted Damerau-Levenshtein distance: as edit_distance, but swapping two neighbours is one edit.",
			"SELECT damerau_distance('pintail', 'pnitail')"),
		ext.Kernel("damerau_distance", distanceUpTo(edit.Damerau)).Doc(
			"Damerau-Levenshtein distance if it is at most max, and otherwise max + 1.",
			"SELECT damerau_distance('pintail', 'mallard', 2)"),
		ext.Kernel("edit_similarity", similarity).Doc(
			"1 minus edit_distance divided by the longer string's length: 1 for equal strings, down to 0.",
			"SELECT edit_similarity('teal', 'seal')"),
		ext.Kernel("words", words).NeverFails().Doc(
			"Splits text at Unicode word boundaries (UAX #29) and keeps the pieces that hold a letter or a number.",
			"SELECT words('A well-fed duck: 1.2 kg, naïvely.')"),
	}
}
