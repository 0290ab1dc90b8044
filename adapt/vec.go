// Package adapt gives typed Go views of columns, the same for a DuckDB batch and
// for an Arrow array. A [Vec] is a slice beside a validity bitmap. A struct of
// Vecs is a frame: a kernel's input, a table function's output or a query's result.
//
// A field's SQL name is its Go name in snake case, or the name in its tag:
//
//	Price adapt.Vec[adapt.Decimal] `pintail:"unit_price,type=DECIMAL(18,2)"`
//
// Columns and struct fields bind by name, ignoring case. The option type= gives
// the SQL type of the innermost values; so does a method SQLType() string on a Go
// type. docs/types.md lists every type and says which are copied.
package adapt

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/nulls"
)

// Vec is a column of T. Under a NULL, a string, slice or map is empty and a
// number is unspecified. A view's Values are read-only.
type Vec[T any] struct {
	Values   []T
	Validity nulls.Bitmap
	state    plan.State
}

// Len returns the number of rows.
func (v Vec[T]) Len() int { return len(v.Values) }

// IsNull reports whether row i is NULL.
func (v Vec[T]) IsNull(i int) bool { return v.Validity.IsNull(i) }

// SetNull makes row i NULL.
func (v *Vec[T]) SetNull(i int) { setNull(&v.Validity, len(v.Values), i) }

func setNull(validity *nulls.Bitmap, n, i int) {
	if validity.Len() < n {
		validity.Resize(n)
	}
	validity.SetNull(i)
}

// Append adds a valid row.
func (v *Vec[T]) Append(value T) {
	v.Values = append(v.Values, value)
	v.Validity.Resize(len(v.Values))
}

// AppendNull adds a NULL row.
func (v *Vec[T]) AppendNull() {
	var zero T
	v.Append(zero)
	v.Validity.SetNull(len(v.Values) - 1)
}

// Wanted reports whether the query reads this column of a table function.
// A reader may leave an unwanted column as it is.
func (v Vec[T]) Wanted() bool { return !v.state.Unwanted }

// DataType returns the Arrow type of the column that v was read from, which gives
// the unit, zone or scale of values such as arrow.Timestamp. It is nil for any other Vec.
func (v Vec[T]) DataType() arrow.DataType {
	if v.state.Origin == nil {
		return nil
	}
	return v.state.Origin.ForArrow().Arrow
}

// Release ends a view's hold on its array, after which the view must not be
// used. It is needed only for arrays that the Go collector does not manage.
func (v Vec[T]) Release() { release(&v.state) }

// MakeBytes sets row i to n bytes and returns them for the caller to fill before
// the next call. They come from a block that v reuses, so there is no allocation
// for each row, and a result made only so reaches DuckDB in one copy.
func MakeBytes[T ~string | ~[]byte](v *Vec[T], i, n int) []byte {
	block := v.state.Text
	at := len(block)
	if n > cap(block)-at {
		// Earlier rows keep the old block.
		block, at = make([]byte, 0, 2*cap(block)+n), 0
		v.state.Text = block
	}
	v.state.Text = v.state.Text[:at+n]
	row := block[at : at+n : at+n]
	column.SetText(&v.Values[i], row)
	return row
}

// SetBytes sets row i to a copy of buffer, which the caller may then reuse. See [MakeBytes].
func SetBytes[T ~string | ~[]byte](v *Vec[T], i int, buffer []byte) {
	copy(MakeBytes(v, i, len(buffer)), buffer)
}
