package exttest

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// generator draws values. They are modest, since a function may take a number for a
// count or a size, and they repeat, since functions cache and group.
type generator struct{ *rand.Rand }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// value draws a value that is not NULL. If it is holey, it may have NULLs inside.
func (g *generator) value(t *column.Type, holey bool) value {
	if !isNested(t) {
		return g.leaf(t)
	}
	n := len(t.Fields)
	switch t.Kind {
	case column.Array:
		n = t.Length
	case column.List, column.Map:
		n = oneOf(g, 0, 1, 2, 3, 3, 3, 3, 4, 9)
	}
	children := make([]value, n)
	switch t.Kind {
	case column.Union:
		member := 1 + g.IntN(n-1)
		children[0], children[member] = string([]byte{byte(member - 1)}), g.value(t.Fields[member].Type, holey)
		return children
	case column.Map:
		return g.entries(t.Item(), n, holey)
	}
	for i := range children {
		children[i] = g.child(childType(t, i), holey)
	}
	return children
}

func (g *generator) child(t *column.Type, holey bool) value {
	if holey && g.oneIn(3) {
		return nil
	}
	return g.value(t, holey)
}

// entries draws up to n entries of a map, with distinct keys.
func (g *generator) entries(entry *column.Type, n int, holey bool) []value {
	entries := []value{}
	for range n {
		key := g.value(entry.Fields[0].Type, false)
		if !slices.ContainsFunc(entries, func(e value) bool { return compareValues(e.([]value)[0], key) == 0 }) {
			entries = append(entries, []value{key, g.child(entry.Fields[1].Type, holey)})
		}
	}
	return entries
}

func (g *generator) integer() int64 {
	switch g.IntN(20) {
	case 0:
		return g.Int64N(5000)
	case 1, 2, 3, 4, 5:
		return g.Int64N(201) - 100
	}
	return g.Int64N(13) - 2
}

func stored[T any](v T) string { return string(column.BytesOf([]T{v})) }

func storedInteger(t *column.Type, v int64) string {
	data := make([]byte, t.Size)
	for !column.PutBig(data, t, 0, big.NewInt(v)) {
		v = max(v, -v) / 2
	}
	return string(data)
}

func (g *generator) leaf(t *column.Type) value {
	const secondsInDay = 86400
	switch t.Kind {
	case column.Bool:
		return stored(g.oneIn(2))
	case column.Int, column.Uint:
		return storedInteger(t, g.integer())
	case column.Decimal:
		return storedInteger(t, g.integer()%[]int64{1, 10, 100, 1000, 10000}[min(t.Precision, 4)])
	case column.Enum:
		return storedInteger(&column.Type{Kind: column.Uint, Size: t.Size}, g.Int64N(int64(len(t.Members))))
	case column.Float:
		// Eighths add up exactly, in any order.
		v := float64(g.integer()) / oneOf(g, 1.0, 8)
		if t.Size == 4 {
			return stored(float32(v))
		}
		return stored(v)
	case column.Date:
		return stored(int32(g.integer() * 100))
	case column.Time:
		return stored(g.Int64N(secondsInDay) * int64(column.Second/t.Unit))
	case column.TimeTZ:
		return stored(adapt.NewTimeTZ(adapt.Time(g.Int64N(secondsInDay)*1e6), 3600*(g.IntN(25)-12)))
	case column.Timestamp:
		return stored((g.integer()*10*secondsInDay + oneOf(g, 0, g.Int64N(secondsInDay))) * int64(column.Second/t.Unit))
	case column.Interval:
		return stored(adapt.Interval{Months: oneOf[int32](g, 0, 0, 0, 1, -14), Days: int32(g.integer()), Micros: g.integer() * 1e6})
	case column.UUID:
		return stored([2]uint64{g.Uint64(), g.Uint64()})
	case column.Null:
		return nil
	}
	return g.text(t)
}

var words = []string{"a", "b", "B", "ab", "ba", "teal", "Seal", "duck", "wigeon", "naïve", "鴨", "🦆", "7", "x_1", ",", "  ", "twelve bytes", "thirteen byte"}

func (g *generator) text(t *column.Type) string {
	switch {
	case t.Alias == "JSON":
		return oneOf(g, "null", "true", "7", `"teal"`, "[]", "[1, 2.5, null]", "{}", `{"a": 1, "b": {"c": ["wigeon"]}}`)
	case t.Kind == column.BigNum:
		encoded, _ := column.EncodeBigNum(big.NewInt(g.integer()), nil) // it is small
		return encoded
	case t.Kind == column.Geometry:
		const pointInWKB = "\x01\x01\x00\x00\x00"
		return pointInWKB + stored([2]float64{float64(g.integer()), float64(g.integer())})
	case t.Kind == column.Bit:
		digits := column.OfStrings(column.Named("VARCHAR"), []string{strconv.FormatUint(g.Uint64()>>g.IntN(64), 2)}, nulls.AllValid(1))
		bits, _ := digits.Cast(t, column.Exact, nil) // they are all 0 or 1
		return bits.StringAt(0)
	case t.Kind == column.Blob && g.oneIn(2):
		data := make([]byte, oneOf(g, 1, 4, 8, 16, 20, 32, 64))
		for i := range data {
			data[i] = byte(g.Uint32())
		}
		return string(data)
	case g.oneIn(6):
		return strconv.FormatInt(g.integer(), 10)
	}
	parts := make([]string, oneOf(g, 0, 1, 1, 1, 1, 2, 2, 3, 5, 20))
	for i := range parts {
		parts[i] = oneOf(g, words...)
	}
	return strings.Join(parts, " ")
}
