package nulls

import (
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
func (b *Bitmap) SetNull(i int) { b.set(i, false) }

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
	if other.HasNulls() {
		b.combine(other, bitutil.BitmapAnd)
	}
}

// combine applies op in place. other has a buffer.
func (b *Bitmap) combine(other Bitmap, op func(left, right []byte, leftAt, rightAt int64, out []byte, outAt, n int64)) {
	if b.Len() != other.Len() {
		panic(fmt.Sprintf("nulls: cannot combine bitmaps of %d and %d rows", b.Len(), other.Len()))
	}
	b.own()
	op(b.buffer, other.buffer, 0, int64(other.offset()), b.buffer, 0, int64(b.Len()))
}

// operand returns a copy of a to combine with b. Without a buffer, a fits any length.
func operand(a, b Bitmap) Bitmap {
	if len(a.buffer) == 0 {
		return AllValid(max(a.Len(), b.Len()))
	}
	return a.Clone()
}

// And returns a new bitmap that is valid where both a and b are.
func And(a, b Bitmap) Bitmap {
	result := operand(a, b)
	result.Intersect(b)
	return result
}

// Or returns a new bitmap that is valid where a or b is.
func Or(a, b Bitmap) Bitmap {
	if len(a.buffer) == 0 || len(b.buffer) == 0 {
		return AllValid(max(a.Len(), b.Len()))
	}
	result := operand(a, b)
	result.combine(b, bitutil.BitmapOr)
	return result
}

// AndNot returns a new bitmap that is valid where a is valid and b is NULL.
func AndNot(a, b Bitmap) Bitmap {
	if len(b.buffer) == 0 {
		return AllNull(max(a.Len(), b.Len()))
	}
	result := operand(a, b)
	result.combine(b, bitutil.BitmapAndNot)
	return result
}
