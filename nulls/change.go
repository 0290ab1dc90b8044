package nulls

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// AllNull returns a bitmap of n rows that are all NULL.
func AllNull(n int) Bitmap {
	return Bitmap{buffer: make([]byte, (n+7)>>3), shape: uint64(n) << lengthShift}
}

// Clone returns a copy that owns its buffer, or has none if no row is NULL.
func (b Bitmap) Clone() Bitmap {
	clone := AllValid(b.Len())
	clone.Intersect(b)
	return clone
}

// own gives b a buffer that it may write to.
func (b *Bitmap) own() {
	size := (b.Len() + 7) >> 3
	switch {
	case b.shape&borrowedBit != 0:
		owned := make([]byte, size)
		bitutil.CopyBitmap(b.buffer, b.offset(), b.Len(), owned, 0)
		b.buffer, b.shape = owned, b.shape&^(borrowedBit|offsetMask)
	case len(b.buffer) == 0:
		b.buffer = slices.Grow(b.buffer, size)[:size]
		memory.Set(b.buffer, 0xff)
	}
}

func (b *Bitmap) set(i int, valid bool) {
	if uint(i) >= uint(b.Len()) {
		panic(fmt.Sprintf("nulls: row %d is outside a bitmap of %d", i, b.Len()))
	}
	if b.IsNull(i) == valid {
		b.own()
		b.buffer[i>>3] ^= 1 << (i & 7)
	}
}

// SetNull makes row i NULL.
func (b *Bitmap) SetNull(i int) {
	if uint(i) >= uint(b.Len()) || len(b.buffer) == 0 || b.shape&borrowedBit != 0 {
		b.set(i, false)
		return
	}
	b.buffer[i>>3] &^= 1 << (i & 7)
}

// SetValid makes row i valid.
func (b *Bitmap) SetValid(i int) { b.set(i, true) }

// Resize sets the number of rows. Added rows are valid.
func (b *Bitmap) Resize(n int) {
	if len(b.buffer) != 0 {
		b.resizeBuffer(n)
	}
	b.shape = uint64(n) << lengthShift
}

func (b *Bitmap) resizeBuffer(n int) {
	b.own()
	old, size := b.Len(), (n+7)>>3
	b.buffer = slices.Grow(b.buffer, max(0, size-len(b.buffer)))[:size]
	if n == old+1 {
		b.buffer[old>>3] |= 1 << (old & 7)
	} else if n > old {
		bitutil.SetBitsTo(b.buffer, int64(old), int64(n-old), true)
	}
}

// Append adds the rows of other. No buffer is made until a NULL arrives.
func (b *Bitmap) Append(other Bitmap) {
	at := b.Len()
	b.Resize(at + other.Len())
	if other.HasNulls() {
		b.own()
		bitutil.CopyBitmap(other.buffer, other.offset(), other.Len(), b.buffer, at)
	}
}

// Intersect makes NULL each row of b that is NULL in other.
func (b *Bitmap) Intersect(other Bitmap) {
	if !other.HasNulls() {
		return
	}
	checkLengths(*b, other)
	if len(b.buffer) == 0 {
		size := (b.Len() + 7) >> 3
		b.buffer = slices.Grow(b.buffer, size)[:size]
		bitutil.CopyBitmap(other.buffer, other.offset(), b.Len(), b.buffer, 0)
		return
	}
	// Arrow's vector code falls back to bytes when it works in place, so this goes by words.
	b.own()
	rest, row := b.buffer, 0
	for ; len(rest) > 8; rest, row = rest[8:], row+64 {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)&other.Word(row))
	}
	last := other.Word(row)
	for i := range rest {
		rest[i] &= byte(last >> (8 * i))
	}
}

func checkLengths(a, b Bitmap) {
	if a.Len() != b.Len() {
		panic(fmt.Sprintf("nulls: cannot combine bitmaps of %d and %d rows", a.Len(), b.Len()))
	}
}

// combine returns op of a and b. A bitmap without a buffer fits any length.
func combine(a, b Bitmap, op func(left, right []byte, leftAt, rightAt int64, out []byte, outAt, n int64)) Bitmap {
	n := max(a.Len(), b.Len())
	for _, operand := range []*Bitmap{&a, &b} {
		if len(operand.buffer) == 0 {
			*operand = AllValid(n)
			operand.own()
		}
	}
	checkLengths(a, b)
	result := AllNull(n)
	op(a.buffer, b.buffer, int64(a.offset()), int64(b.offset()), result.buffer, 0, int64(n))
	return result
}

// And returns a new bitmap that is valid where both a and b are.
func And(a, b Bitmap) Bitmap {
	if len(a.buffer) == 0 && len(b.buffer) == 0 {
		return AllValid(max(a.Len(), b.Len()))
	}
	return combine(a, b, bitutil.BitmapAnd)
}

// Or returns a new bitmap that is valid where a or b is.
func Or(a, b Bitmap) Bitmap {
	if len(a.buffer) == 0 || len(b.buffer) == 0 {
		return AllValid(max(a.Len(), b.Len()))
	}
	return combine(a, b, bitutil.BitmapOr)
}

// AndNot returns a new bitmap that is valid where a is valid and b is NULL.
func AndNot(a, b Bitmap) Bitmap { return combine(a, b, bitutil.BitmapAndNot) }
