package sqltext

import (
	"math"
	"strconv"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// Vector reads one column of a chunk as text, straight from DuckDB's memory.
type Vector struct {
	id       bindings.Type
	firstRow int
	data     unsafe.Pointer
	validity unsafe.Pointer // nil when no row is NULL
	scratch  [24]byte
}

// readsDirectly reports whether a type has a text that is simple enough to need no cast.
func readsDirectly(id bindings.Type) bool {
	switch id {
	case bindings.TypeVarchar, bindings.TypeBoolean, bindings.TypeDouble,
		bindings.TypeTinyInt, bindings.TypeSmallInt, bindings.TypeInteger, bindings.TypeBigInt,
		bindings.TypeUTinyInt, bindings.TypeUSmallInt, bindings.TypeUInteger, bindings.TypeUBigInt:
		return true
	}
	return false
}

func viewVector(chunk bindings.DataChunk, column int, id bindings.Type, firstRow int) Vector {
	vector := bindings.DataChunkGetVector(chunk, bindings.IdxT(column))
	return Vector{id: id, firstRow: firstRow, data: bindings.VectorGetData(vector), validity: bindings.VectorGetValidity(vector)}
}

// IsNull reports whether the row is NULL.
func (v *Vector) IsNull(row int) bool {
	row += v.firstRow
	return v.validity != nil && at[uint64](v.validity, row>>6)>>(row&63)&1 == 0
}

// Text returns the text of a row that is not NULL. It is read-only and valid until the next call.
func (v *Vector) Text(row int) []byte {
	row += v.firstRow
	var signed int64
	switch v.id {
	case bindings.TypeVarchar:
		return stringAt(v.data, row)
	case bindings.TypeBoolean:
		return strconv.AppendBool(v.scratch[:0], at[uint8](v.data, row) != 0)
	case bindings.TypeDouble:
		return appendDouble(v.scratch[:0], at[float64](v.data, row))
	case bindings.TypeUBigInt:
		return strconv.AppendUint(v.scratch[:0], at[uint64](v.data, row), 10)
	case bindings.TypeBigInt:
		signed = at[int64](v.data, row)
	case bindings.TypeInteger:
		signed = int64(at[int32](v.data, row))
	case bindings.TypeSmallInt:
		signed = int64(at[int16](v.data, row))
	case bindings.TypeTinyInt:
		signed = int64(at[int8](v.data, row))
	case bindings.TypeUInteger:
		signed = int64(at[uint32](v.data, row))
	case bindings.TypeUSmallInt:
		signed = int64(at[uint16](v.data, row))
	case bindings.TypeUTinyInt:
		signed = int64(at[uint8](v.data, row))
	}
	return strconv.AppendInt(v.scratch[:0], signed, 10)
}

// appendDouble writes x as DuckDB casts it: in the fewest digits, with an exponent if it is very small or large.
func appendDouble(text []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case size >= 1e-4 && size < 1e16 || size == 0:
		if text = strconv.AppendFloat(text, x, 'f', -1, 64); x == math.Trunc(x) {
			text = append(text, ".0"...)
		}
		return text
	case size <= math.MaxFloat64:
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	case math.Signbit(x):
		text = append(text, '-')
	}
	if math.IsNaN(x) {
		return append(text, "nan"...)
	}
	return append(text, "inf"...)
}

// weigh returns about how many short values' worth of text a column of a chunk holds.
func weigh(chunk bindings.DataChunk, column int, id bindings.Type) int {
	const shortValue = 16 // bytes
	rows := rowsIn(chunk)
	switch id {
	case bindings.TypeList, bindings.TypeMap:
		return rows + int(bindings.ListVectorGetSize(bindings.DataChunkGetVector(chunk, bindings.IdxT(column))))
	case bindings.TypeVarchar, bindings.TypeBlob:
		v := viewVector(chunk, column, id, 0)
		return max(rows, v.stringBytes(rows)/shortValue)
	}
	return rows
}

func (v *Vector) stringBytes(rows int) (total int) {
	for row := range rows {
		if !v.IsNull(row) {
			total += int(at[[4]uint32](v.data, v.firstRow+row)[0])
		}
	}
	return total
}

func at[T any](data unsafe.Pointer, i int) T {
	return *(*T)(unsafe.Add(data, uintptr(i)*unsafe.Sizeof(*new(T))))
}

// stringAt reads DuckDB's 16-byte string: a length, then either up to 12 bytes, or 4 bytes and a
// pointer to all of them.
func stringAt(data unsafe.Pointer, row int) []byte {
	slot := unsafe.Add(data, row*16)
	length := *(*uint32)(slot)
	if length <= 12 {
		return unsafe.Slice((*byte)(unsafe.Add(slot, 4)), length)
	}
	return unsafe.Slice(*(**byte)(unsafe.Add(slot, 8)), length)
}
