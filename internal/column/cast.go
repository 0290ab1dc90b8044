package column

import (
	"fmt"
	"strings"
)

// Mode says which casts are made. In either, a value that does not fit is an error.
type Mode bool

const (
	// Exact changes only representation: units, widths of decimals, layouts.
	Exact Mode = false
	// Implicit also converts between numeric types, as SQL does for arguments.
	Implicit Mode = true
)

// Mismatch is the error for a column whose type cannot become the wanted one.
type Mismatch struct {
	Have, Want *Type
	Go         fmt.Stringer // the Go type that wanted it, if any
}

func (e *Mismatch) Error() string {
	want := e.Want.Describe()
	if e.Go != nil {
		want = fmt.Sprintf("Go's %s (%s)", e.Go, e.Want)
	}
	return fmt.Sprintf("is %s, which does not match %s; cast it to %s", e.Have.Describe(), want, e.Want)
}

// IsNumber reports whether t is an integer or a float, of which any bits are a value.
func (t *Type) IsNumber() bool { return t.isInteger() || t.Kind == Float }

func (t *Type) isInteger() bool { return t.Kind == Int || t.Kind == Uint }
func (t *Type) isExact() bool   { return t.isInteger() || t.Kind == Decimal || t.Kind == BigNum }
func (t *Type) isInstant() bool { return t.Kind == Date || t.Kind == Timestamp }
func (t *Type) isPeriod() bool  { return t.Kind == Duration || t.Kind == Interval }

type castFunc func(c *Column, to *Type, m *Memory) (Column, error)

// caster returns the conversion between two leaf types, or nil if there is none.
func caster(from, to *Type, mode Mode) castFunc {
	either := func(a, b Kind) bool { return from.Kind == a && to.Kind == b || from.Kind == b && to.Kind == a }
	switch {
	case len(from.Fields) > 0 || len(to.Fields) > 0 || from.Kind == Struct || to.Kind == Struct:
	case from.SameValues(to), either(Blob, Geometry), from.Kind == String && to.Kind == Blob:
		return relabel
	case from.isExact() && to.isExact():
		hugeOrDecimal := func(t *Type) bool { return t.Kind == Decimal || t.Size == 16 }
		if mode == Implicit || from.Kind == BigNum || to.Kind == BigNum ||
			hugeOrDecimal(from) && hugeOrDecimal(to) && (from.Kind == Decimal || to.Kind == Decimal) {
			return castExact
		}
	case to.Kind == Float && to.Size > 2:
		if from.Kind == Float && from.Size == 2 || mode == Implicit && (from.Kind == Float || from.isExact()) {
			return castToFloat
		}
	case from.isInstant() && to.isInstant(), either(Time, Time), either(Duration, Duration):
		return castTicks
	case from.isPeriod() && to.isPeriod():
		return castPeriod
	case either(UUID, UUID):
		return flipUUID
	case from.Kind == Blob && from.Length == 16 && to.Kind == UUID:
		return bytesToUUID
	case from.Kind == UUID && to.Kind == Blob && to.Length == 16:
		return uuidToBytes
	case from.Kind == Enum && (to.Kind == String || to.Kind == Enum):
		return castFromEnum
	case from.Kind == String && to.Kind == Enum:
		return castToEnum
	case either(String, Bit):
		return castBits
	}
	return nil
}

// Castable reports whether [Column.Cast] converts one leaf type to the other.
func Castable(from, to *Type, mode Mode) bool { return caster(from, to, mode) != nil }

// Cast converts a flat column to a leaf type, with no copy if the values mean the same.
func (c *Column) Cast(to *Type, mode Mode, m *Memory) (Column, error) {
	if c.Type == to {
		return *c, nil
	}
	if c.Type.Kind == Null {
		return Nulls(to, c.Len, m), nil
	}
	cast := caster(c.Type, to, mode)
	if cast == nil {
		return Column{}, &Mismatch{Have: c.Type, Want: to}
	}
	// The copy keeps c, which the indirect call would move to the heap, on the stack.
	source := Make[Column](m, 1)
	source[0] = *c
	return cast(&source[0], to, m)
}

func relabel(c *Column, to *Type, _ *Memory) (Column, error) {
	same := *c
	same.Type = to
	return same, nil
}

func misfit(value any, to *Type) error {
	return fmt.Errorf("holds %v, which does not fit %s", value, to.Describe())
}

// flipUUID converts between DuckDB's sortable integer and the 16 bytes of the text form.
func flipUUID(c *Column, to *Type, m *Memory) (Column, error) {
	flipped := Numbers[[16]byte](m, c.Len)
	top := 0
	if to.Engine {
		top = 15
	}
	for i, id := range As[[16]byte](c.Data) {
		for k, b := range id {
			flipped[i][15-k] = b
		}
		flipped[i][top] ^= 0x80
	}
	return Of(to, BytesOf(flipped), c.Validity), nil
}

// PlainUUID is a UUID as 16 bytes in the order of its text.
var PlainUUID = &Type{Kind: UUID, Size: 16}

func bytesToUUID(c *Column, to *Type, m *Memory) (Column, error) {
	data := m.Bytes(16 * c.Len)
	for i := range c.Validity.ValidRows() {
		copy(data[16*i:], c.StringAt(i))
	}
	ids := Of(PlainUUID, data, c.Validity)
	return ids.Cast(to, Exact, m)
}

func uuidToBytes(c *Column, to *Type, m *Memory) (Column, error) {
	ids, err := c.Cast(PlainUUID, Exact, m)
	ids.Type = to
	return ids, err
}

func castFromEnum(c *Column, to *Type, m *Memory) (Column, error) {
	values := Make[string](m, c.Len)
	for i := range c.Validity.ValidRows() {
		code := unsignedAt(c.Data, c.Width, i)
		if code >= uint64(len(c.Type.Members)) {
			return Column{}, misfit(code, c.Type)
		}
		values[i] = c.Type.Members[code]
	}
	text := OfStrings(Named("VARCHAR"), values, c.Validity)
	return text.Cast(to, Exact, m)
}

func castToEnum(c *Column, to *Type, m *Memory) (Column, error) {
	data := m.Zeroed(to.Size * c.Len)
	for i := range c.Validity.ValidRows() {
		code, ok := to.codes()[c.StringAt(i)]
		if !ok {
			return Column{}, fmt.Errorf("holds %.60q, which is not a member of %.200s", c.StringAt(i), to)
		}
		putInteger(data, to.Size, i, code)
	}
	return Of(to, data, c.Validity), nil
}

// castBits converts between text of 0s and 1s and DuckDB's BIT: a byte that
// counts padding bits, then that many ones, then the bits.
func castBits(c *Column, to *Type, m *Memory) (Column, error) {
	values := Make[string](m, c.Len)
	for i := range c.Validity.ValidRows() {
		s := c.StringAt(i)
		var out []byte
		if to.Kind == String {
			if !validBits(s) {
				return Column{}, misfit(fmt.Sprintf("%.20q", s), c.Type)
			}
			out = m.Bytes(8*(len(s)-1) - int(s[0]))
			for k := range out {
				bit := k + int(s[0])
				out[k] = '0' + s[1+bit/8]>>(7-bit%8)&1
			}
		} else {
			if s == "" || strings.Trim(s, "01") != "" {
				return Column{}, misfit(fmt.Sprintf("%.20q", s), to)
			}
			padding := -len(s) & 7
			out = m.Zeroed(1 + (len(s)+7)/8)
			out[0], out[1] = byte(padding), ^byte(0xff>>padding)
			for k := range len(s) {
				out[1+(k+padding)/8] |= s[k] & 1 << (7 - (k+padding)%8)
			}
		}
		values[i] = StringOf(out)
	}
	return OfStrings(to, values, c.Validity), nil
}

func validBits(s string) bool { return len(s) >= 2 && s[0] < 8 && s[1]|0xff>>s[0] == 0xff }
