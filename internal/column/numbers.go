package column

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/float16"
)

// smallAt returns a valid row of an integer or decimal column if it fits an int64.
func (c *Column) smallAt(row int) (int64, bool) {
	switch {
	case c.Type.Kind == BigNum || c.Width > 16:
		return 0, false
	case c.Width == 16:
		words := As[[2]int64](c.Data)[row]
		return words[0], words[1] == words[0]>>63 && (c.Type.Kind != Uint || words[0] >= 0)
	case c.Type.Kind == Uint:
		v := int64(unsignedAt(c.Data, c.Width, row))
		return v, v >= 0
	}
	return signedAt(c.Data, c.Width, row), true
}

// BigAt stores a valid row of an integer, decimal or BIGNUM column in v, unscaled.
func (c *Column) BigAt(v *big.Int, row int) *big.Int {
	if c.Type.Kind == BigNum {
		// Three bytes of sign and length, then the magnitude; all inverted if negative.
		stored := []byte(c.StringAt(row))
		if stored[0]&0x80 != 0 {
			return v.SetBytes(stored[3:])
		}
		return v.Neg(v.SetBytes(invert(stored[3:])))
	}
	var space [32]byte
	stored := append(space[:0], c.Data[row*c.Width:][:c.Width]...)
	slices.Reverse(stored)
	if c.Type.Kind == Uint || stored[0]&0x80 == 0 {
		return v.SetBytes(stored)
	}
	return v.Not(v.SetBytes(invert(stored)))
}

func invert(data []byte) []byte {
	for i := range data {
		data[i] = ^data[i]
	}
	return data
}

const maxBigNumBytes = 1<<23 - 1

// EncodeBigNum returns v as DuckDB stores a BIGNUM.
func EncodeBigNum(v *big.Int, m *Memory) (string, error) {
	n := max(1, (v.BitLen()+7)/8)
	if n > maxBigNumBytes {
		return "", fmt.Errorf("holds a number of %d bytes, which does not fit BIGNUM", n)
	}
	stored := m.Bytes(3 + n)
	stored[0], stored[1], stored[2] = byte(n>>16)|0x80, byte(n>>8), byte(n)
	v.FillBytes(stored[3:])
	if v.Sign() < 0 {
		invert(stored)
	}
	return StringOf(stored), nil
}

func validBigNum(s string) bool {
	if len(s) < 4 {
		return false
	}
	header := int(s[0])<<16 | int(s[1])<<8 | int(s[2])
	if s[0]&0x80 == 0 {
		header = ^header
	}
	return header&maxBigNumBytes == len(s)-3
}

// PutBig stores v as entry i of values of an integer or decimal type, if its bytes can hold it.
func PutBig(data []byte, t *Type, i int, v *big.Int) bool {
	negative, bits := v.Sign() < 0, 8*t.Size-1
	if t.Kind == Uint {
		bits++
	}
	magnitude := v
	if negative {
		magnitude = new(big.Int).Not(v)
	}
	if magnitude.BitLen() > bits || negative && t.Kind == Uint {
		return false
	}
	stored := magnitude.FillBytes(data[i*t.Size:][:t.Size])
	if negative {
		invert(stored)
	}
	slices.Reverse(stored)
	return true
}

func putSmall(data []byte, t *Type, i int, v int64) bool {
	unused := max(0, 64-8*t.Size)
	if t.Kind == Uint && (v < 0 || uint64(v)<<unused>>unused != uint64(v)) || t.Kind != Uint && v<<unused>>unused != v {
		return false
	}
	if t.Size <= 8 {
		putInteger(data, t.Size, i, v)
		return true
	}
	words := As[int64](data[i*t.Size:][:t.Size])
	for k := range words {
		words[k] = v >> 63
	}
	words[0] = v
	return true
}

const maxSmallDigits = 18

var powersOfTen = func() (powers [maxSmallDigits + 1]int64) {
	powers[0] = 1
	for i := range maxSmallDigits {
		powers[i+1] = 10 * powers[i]
	}
	return powers
}()

func bigPowerOfTen(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// maxShift is the most digits that a decimal of 256 bits can move by.
const maxShift = 160

// PutDecimal stores a valid row of an integer or decimal column, taken to have
// the given scale, as entry i of values of another such type.
func (c *Column) PutDecimal(row, scale int, data []byte, to *Type, i int) error {
	shift := to.Scale - scale
	if v, ok := c.smallAt(row); ok && shift >= 0 && shift <= maxSmallDigits {
		if scaled := v * powersOfTen[shift]; (shift == 0 || scaled/powersOfTen[shift] == v) && putSmall(data, to, i, scaled) {
			return nil
		}
	}
	v, rest := c.BigAt(new(big.Int), row), new(big.Int)
	switch {
	case shift > maxShift || shift < -maxShift:
		return fmt.Errorf("holds a decimal of scale %d, which does not fit %s", scale, to.Describe())
	case shift >= 0:
		v.Mul(v, bigPowerOfTen(shift))
	default:
		v.QuoRem(v, bigPowerOfTen(-shift), rest)
	}
	if rest.Sign() != 0 || !PutBig(data, to, i, v) {
		return misfit(FormatDecimal(c.BigAt(v, row), scale), to)
	}
	return nil
}

// FormatDecimal writes unscaled / 10^scale in full.
func FormatDecimal(unscaled *big.Int, scale int) string {
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	switch {
	case scale > maxShift || scale < 0:
		digits += "e" + strconv.Itoa(-scale)
	case scale > 0:
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

func castExact(c *Column, to *Type, m *Memory) (Column, error) {
	if c.Type.Kind == BigNum {
		if err := c.check(m); err != nil {
			return Column{}, err
		}
	}
	if to.Kind == BigNum {
		return castToBigNum(c, to, m)
	}
	data := m.Zeroed(to.Size * c.Len)
	for i := range c.Validity.ValidRows() {
		if err := c.PutDecimal(i, c.Type.Scale, data, to, i); err != nil {
			return Column{}, err
		}
	}
	cast := Of(to, data, c.Validity)
	if to.Kind == Decimal && (c.Type.Precision != to.Precision || c.Type.Scale != to.Scale) {
		return cast, cast.checkPrecision()
	}
	return cast, nil
}

func castToBigNum(c *Column, to *Type, m *Memory) (Column, error) {
	if c.Type.Scale != 0 {
		return Column{}, &Mismatch{Have: c.Type, Want: to}
	}
	values := Make[string](m, c.Len)
	var v big.Int
	for i := range c.Validity.ValidRows() {
		values[i], _ = EncodeBigNum(c.BigAt(&v, i), m) // 256 bits always fit
	}
	return OfStrings(to, values, c.Validity), nil
}

func (c *Column) checkPrecision() error {
	digits := c.Type.Precision
	var v big.Int
	var limit *big.Int
	for i := range c.Validity.ValidRows() {
		var fits bool
		if small, ok := c.smallAt(i); ok {
			fits = digits > maxSmallDigits || small < powersOfTen[digits] && small > -powersOfTen[digits]
		} else if c.Width == 16 && digits <= maxDecimalDigits {
			n := As[decimal128.Num](c.Data)[i]
			fits = n.FitsInPrecision(int32(digits)) && n.Abs().Sign() >= 0
		} else {
			if limit == nil {
				limit = bigPowerOfTen(min(digits, maxShift))
			}
			fits = c.BigAt(&v, i).CmpAbs(limit) < 0
		}
		if !fits {
			return misfit(FormatDecimal(c.BigAt(&v, i), c.Type.Scale), c.Type)
		}
	}
	return nil
}

// floatAt returns a valid row of any numeric column, rounded to the nearest float64.
func (c *Column) floatAt(row int) float64 {
	switch {
	case c.Type.Kind == Float && c.Width == 2:
		return halfToFloat(As[float16.Num](c.Data)[row])
	case c.Type.Kind == Float && c.Width == 4:
		return float64(As[float32](c.Data)[row])
	case c.Type.Kind == Float:
		return As[float64](c.Data)[row]
	}
	scale := c.Type.Scale
	if v, ok := c.smallAt(row); ok && (scale == 0 || scale > 0 && scale <= maxSmallDigits && v < 1<<53 && v > -1<<53) {
		return float64(v) / float64(powersOfTen[scale])
	}
	v, _ := strconv.ParseFloat(FormatDecimal(c.BigAt(new(big.Int), row), scale), 64)
	return v
}

// halfToFloat is exact for subnormals too.
func halfToFloat(h float16.Num) float64 {
	if bits := h.Uint16(); bits&0x7c00 == 0 {
		return math.Copysign(float64(bits&0x3ff)/(1<<24), float64(int16(bits)))
	}
	return float64(h.Float32())
}

func castToFloat(c *Column, to *Type, m *Memory) (Column, error) {
	data := m.Zeroed(to.Size * c.Len)
	singles, doubles := As[float32](data), As[float64](data)
	for i := range c.Validity.ValidRows() {
		v := c.floatAt(i)
		if to.Size == 8 {
			doubles[i] = v
			continue
		}
		if singles[i] = float32(v); c.Type.Kind == Float && float64(singles[i]) != v && !math.IsNaN(v) {
			return Column{}, misfit(v, to)
		}
	}
	return Of(to, data, c.Validity), nil
}
