package corpus

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"testing"
	"time"
)

// A Field is a column, or a part of one, in the schema of a JSON file.
type Field struct {
	Name       string
	Type       Type
	Children   []Field
	Dictionary *struct{ ID int64 }
}

// A Type is a field's type. For a dictionary it is the type of the values.
type Type struct {
	Name      string          // such as "int", "utf8" or "fixedsizelist"
	Precision json.RawMessage // digits of a decimal, or "SINGLE" or "DOUBLE"
	Scale     int
	Unit      string
	Timezone  string
	ListSize  int
	Mode      string
	TypeIDs   []int
}

// Digits returns the precision of a decimal, and 0 for any other type.
func (t Type) Digits() int {
	digits, _ := strconv.Atoi(string(t.Precision))
	return digits
}

type document struct {
	Schema       struct{ Fields []Field }
	Batches      []batch
	Dictionaries []struct {
		ID   int64
		Data batch
	}
}

type batch struct{ Columns []vector }

type vector struct {
	Count        int
	Validity     []int
	Data         []json.RawMessage
	Offset, Size []json.RawMessage
	TypeID       []int `json:"TYPE_ID"`
	OldTypeID    []int `json:"TYPE"` // before Arrow 1.0
	Views        []view
	ViewData     []string `json:"VARIADIC_DATA_BUFFERS"`
	Children     []vector
}

type view struct {
	Size, Offset int
	Inlined      *string
	Buffer       int `json:"BUFFER_INDEX"`
}

var units = map[string]time.Duration{
	"DAY": 24 * time.Hour, "SECOND": time.Second, "MILLISECOND": time.Millisecond,
	"MICROSECOND": time.Microsecond, "NANOSECOND": time.Nanosecond,
}

type decoder struct {
	t   testing.TB
	doc *document
}

func (d decoder) values(f Field, v vector) []any {
	at := d.accessor(f, v)
	values := make([]any, v.Count)
	for i := range values {
		if len(v.Validity) == 0 || v.Validity[i] == 1 {
			values[i] = at(i)
		}
	}
	return values
}

// accessor returns a function that gives the value of a valid row.
func (d decoder) accessor(f Field, v vector) func(i int) any {
	if f.Dictionary != nil {
		dictionary := d.dictionary(f)
		return func(i int) any { return dictionary[d.integer(v.Data[i])] }
	}
	children := make([][]any, len(f.Children))
	for i, child := range f.Children {
		if f.Type.Name == "map" { // its key and value may have any names
			child.Children = slices.Clone(child.Children)
			child.Children[0].Name, child.Children[1].Name = "key", "value"
		}
		children[i] = d.values(child, v.Children[i])
	}
	return func(i int) any {
		if len(children) > 0 {
			return d.nested(f, v, children, i)
		}
		return d.flat(f.Type, v, i)
	}
}

func (d decoder) dictionary(f Field) []any {
	for _, dictionary := range d.doc.Dictionaries {
		if dictionary.ID == f.Dictionary.ID {
			f.Dictionary = nil
			return d.values(f, dictionary.Data.Columns[0])
		}
	}
	d.t.Fatalf("field %q has no dictionary", f.Name)
	return nil
}

func (d decoder) nested(f Field, v vector, children [][]any, i int) any {
	switch f.Type.Name {
	case "list", "largelist":
		return children[0][d.integer(v.Offset[i]):d.integer(v.Offset[i+1])]
	case "listview", "largelistview":
		return children[0][d.integer(v.Offset[i]):][:d.integer(v.Size[i])]
	case "fixedsizelist":
		return children[0][i*f.Type.ListSize:][:f.Type.ListSize]
	case "map":
		entries := []Entry{}
		for _, entry := range children[0][d.integer(v.Offset[i]):d.integer(v.Offset[i+1])] {
			entries = append(entries, Entry{entry.(map[string]any)["key"], entry.(map[string]any)["value"]})
		}
		return entries
	case "struct":
		members := map[string]any{}
		for j, child := range f.Children {
			members[MemberName(child.Name, j)] = children[j][i]
		}
		return members
	case "union":
		member := slices.Index(f.Type.TypeIDs, slices.Concat(v.TypeID, v.OldTypeID)[i])
		if f.Type.Mode == "DENSE" {
			i = int(d.integer(v.Offset[i]))
		}
		return Union(f.Children[member].Name, children[member][i])
	case "runendencoded":
		row := big.NewRat(int64(i), 1)
		return children[1][slices.IndexFunc(children[0], func(end any) bool { return end.(*big.Rat).Cmp(row) > 0 })]
	}
	d.t.Fatalf("unknown nested type %q", f.Type.Name)
	return nil
}

func (d decoder) flat(t Type, v vector, i int) any {
	switch t.Name {
	case "null":
		return nil
	case "bool":
		return string(v.Data[i]) == "true" || string(v.Data[i]) == "1"
	case "int", "decimal":
		return Decimal(d.bigInteger(v.Data[i]), t.Scale)
	case "floatingpoint":
		if string(t.Precision) == `"SINGLE"` {
			return float64(parse[float32](d, v.Data[i]))
		}
		return parse[float64](d, v.Data[i])
	case "utf8", "largeutf8":
		return parse[string](d, v.Data[i])
	case "binary", "largebinary", "fixedsizebinary":
		return d.unhex(parse[string](d, v.Data[i]))
	case "utf8view", "binaryview":
		return d.view(t, v, v.Views[i])
	case "date", "timestamp":
		return Instant(d.integer(v.Data[i]), units[t.Unit])
	case "time":
		return time.Duration(d.integer(v.Data[i])) * units[t.Unit]
	case "duration":
		return Interval{Seconds: Seconds(d.integer(v.Data[i]), units[t.Unit])}
	case "interval":
		if t.Unit == "YEAR_MONTH" {
			return Interval{Months: d.integer(v.Data[i]), Seconds: new(big.Rat)}
		}
		p := parse[struct{ Months, Days, Milliseconds, Nanoseconds int64 }](d, v.Data[i])
		return Interval{p.Months, p.Days, Seconds(p.Milliseconds*1e6+p.Nanoseconds, time.Nanosecond)}
	}
	d.t.Fatalf("unknown type %q", t.Name)
	return nil
}

func (d decoder) view(t Type, v vector, w view) any {
	isText := t.Name == "utf8view"
	switch {
	case w.Inlined != nil && isText:
		return *w.Inlined
	case w.Inlined != nil:
		return d.unhex(*w.Inlined)
	}
	data := d.unhex(v.ViewData[w.Buffer])[w.Offset:][:w.Size]
	if isText {
		return string(data)
	}
	return data
}

// bigInteger reads a number that may be in quotes, as the wide ones are.
func (d decoder) bigInteger(raw json.RawMessage) *big.Int {
	return parse[*big.Int](d, bytes.Trim(raw, `"`))
}

func (d decoder) integer(raw json.RawMessage) int64 { return d.bigInteger(raw).Int64() }

func (d decoder) unhex(text string) []byte {
	data, err := hex.DecodeString(text)
	if err != nil {
		d.t.Fatal(err)
	}
	return data
}

func parse[T any](d decoder, raw json.RawMessage) (value T) {
	if err := json.Unmarshal(raw, &value); err != nil {
		d.t.Fatal(err)
	}
	return value
}
