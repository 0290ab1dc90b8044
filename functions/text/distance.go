package text

import (
	"fmt"
	"math"
	"slices"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/functions/text/internal/edit"
	"github.com/pintail-go/pintail/nulls"
)

// maxLength keeps the slowest single pair, which cannot be interrupted, to seconds.
const maxLength = 250_000

// The unexported fields of a kernel's input last from one call to the next on a
// thread, so these frames carry their own buffers.
type (
	pairs struct {
		A, B      adapt.Vec[string]
		matcher   edit.Matcher
		distances []int64
	}
	limitedPairs struct {
		A, B    adapt.Vec[string]
		Max     adapt.Vec[int64]
		matcher edit.Matcher
	}
)

func distance(metric edit.Metric) func(*pairs, *adapt.Vec[int64]) error {
	return func(in *pairs, out *adapt.Vec[int64]) error {
		in.matcher.Metric = metric
		return compare(&in.matcher, in.A.Values, in.B.Values, nil, out.Validity, out.Values)
	}
}

func distanceUpTo(metric edit.Metric) func(*limitedPairs, *adapt.Vec[int64]) error {
	return func(in *limitedPairs, out *adapt.Vec[int64]) error {
		in.matcher.Metric = metric
		return compare(&in.matcher, in.A.Values, in.B.Values, in.Max.Values, out.Validity, out.Values)
	}
}

func similarity(in *pairs, out *adapt.Vec[float64]) error {
	a, b := in.A.Values, in.B.Values
	in.matcher.Metric = edit.Levenshtein
	in.distances = slices.Grow(in.distances[:0], len(a))[:len(a)]
	if err := compare(&in.matcher, a, b, nil, out.Validity, in.distances); err != nil {
		return err
	}
	for i, distance := range in.distances {
		out.Values[i] = 1 - float64(distance)/float64(max(edit.Length(a[i]), edit.Length(b[i]), 1))
	}
	return nil
}

// compare sets out for each valid row. Nil limits mean that there are none.
func compare(matcher *edit.Matcher, a, b []string, limits []int64, valid nulls.Bitmap, out []int64) error {
	defer matcher.Flush() // also after an error, as the matcher must not keep borrowed memory
	for lo, hi := range valid.Runs() {
		for i := lo; i < hi; i++ {
			limit := math.MaxInt
			if limits != nil {
				limit = int(limits[i])
			}
			if limit < 0 {
				return fmt.Errorf("max is %d; it must be 0 or more", limit)
			}
			if len(a[i]) > maxLength || len(b[i]) > maxLength {
				if n := max(edit.Length(a[i]), edit.Length(b[i])); n > maxLength {
					return fmt.Errorf("a string has %d characters and the limit is %d; compare a part of it, such as left(s, %[2]d)", n, maxLength)
				}
			}
			matcher.Compare(a[i], b[i], limit, &out[i])
		}
	}
	return nil
}
