package text

import (
	"slices"
	"strings"
	"testing"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/functions/text/internal/edit"
	"github.com/pintail-go/pintail/nulls"
)

func column[T any](values ...T) adapt.Vec[T] {
	return adapt.Vec[T]{Values: values, Validity: nulls.AllValid(len(values))}
}

func TestLengthLimitCountsCharacters(t *testing.T) {
	longest := strings.Repeat("é", maxLength)
	out := column[int64](0)
	kernel := distance(edit.Damerau)
	if err := kernel(&pairs{A: column(longest), B: column("éa")}, &out); err != nil || out.Values[0] != maxLength-1 {
		t.Errorf("at the limit: got %d, %v", out.Values[0], err)
	}
	if err := kernel(&pairs{A: column("a"), B: column(longest + "a")}, &out); err == nil || !strings.Contains(err.Error(), "250001 characters") {
		t.Errorf("past the limit: got %v", err)
	}
}

func TestNothingUnderANullIsAnError(t *testing.T) {
	in := limitedPairs{A: column(strings.Repeat("a", maxLength+1), "a", "ab"), B: column("", "b", "ba"), Max: column[int64](1, -1, 5)}
	out := adapt.Vec[int64]{Values: make([]int64, 3), Validity: nulls.FromBools([]bool{false, false, true})}
	if err := distanceUpTo(edit.Damerau)(&in, &out); err != nil || out.Values[2] != 1 {
		t.Errorf("got %d, %v; want 1", out.Values[2], err)
	}
}

// A result that waited for the next batch would be written to memory that DuckDB has reused.
func TestAnErrorLeavesNoPairWaiting(t *testing.T) {
	out := []int64{-1, -1}
	err := compare(new(edit.Matcher), []string{"ab", "a"}, []string{"ac", "b"}, []int64{9, -1}, nulls.AllValid(2), out)
	if err == nil || out[0] != 1 {
		t.Errorf("got %v, %v; want the first distance and an error", out, err)
	}
}

func TestWords(t *testing.T) {
	cases := []struct {
		text  string
		words []string
	}{
		{"", nil},
		{" ... 🦆\r\n", nil},
		{"Ducks can't fly 3,000.5 km, can they?", []string{"Ducks", "can't", "fly", "3,000.5", "km", "can", "they"}},
		{"snake_case well-known e\u0301te\u0301", []string{"snake_case", "well", "known", "e\u0301te\u0301"}},
		{"утка 鴨肉 カモ", []string{"утка", "鴨", "肉", "カモ"}},
	}
	var in texts
	for _, c := range cases {
		in.Text.Append(c.text)
	}
	out := adapt.List[adapt.Vec[string]]{Spans: make([]adapt.Span, len(cases))}
	if err := words(&in, &out); err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		if lo, hi := out.Range(i); !slices.Equal(out.Items.Values[lo:hi], c.words) {
			t.Errorf("words(%q) = %q, want %q", c.text, out.Items.Values[lo:hi], c.words)
		}
	}
}
