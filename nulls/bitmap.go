// Package nulls reads and writes the validity bitmaps that Arrow and DuckDB
// share: one bit a row, least significant first, set where the row is valid.
package nulls

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/pintail-go/pintail/internal/bitpack"
)

// Bitmap tells which rows of a column are NULL. A bitmap without a buffer,
// such as the zero value, has no NULL.
//
// A bitmap either owns its buffer, which its copies then share as slices do,
// or borrows it. The first change to a borrowed bitmap copies the buffer, so
// no method ever writes to Arrow's or DuckDB's memory.
type Bitmap struct {
	buffer []byte
	// shape is length<<4 | borrowed<<3 | the bit offset into buffer[0], which is 0
	// for an owned buffer. One word keeps a Bitmap small enough for registers.
	shape uint64
}

const (
	offsetMask  = 7
	borrowedBit = 8
	lengthShift = 4
)

// AllValid returns a bitmap of n rows with no NULL and no buffer.
func AllValid(n int) Bitmap { return Bitmap{shape: uint64(n) << lengthShift} }

// AllValidIn is [AllValid] with scratch space, which the bitmap takes as its
// buffer when it first needs one.
func AllValidIn(scratch []byte, n int) Bitmap {
	return Bitmap{buffer: scratch[:0], shape: uint64(n) << lengthShift}
}

// FromBytes borrows n bits of buffer, starting at a bit offset. An empty buffer
// means that all rows are valid. It panics if the buffer is too short.
func FromBytes(buffer []byte, offset, n int) Bitmap {
	if len(buffer) == 0 || n == 0 {
		return AllValid(n)
	}
	end := (offset + n + 7) >> 3
	if offset < 0 || n < 0 || end > len(buffer) {
		panic(fmt.Sprintf("nulls: a bitmap of %d bytes has no %d bits at offset %d", len(buffer), n, offset))
	}
	return Bitmap{buffer[offset>>3 : end : end], uint64(n)<<lengthShift | borrowedBit | uint64(offset&offsetMask)}
}

// FromBools packs valid, which is true for each row that is not NULL.
func FromBools(valid []bool) Bitmap {
	b := AllValid(len(valid))
	b.buffer = make([]byte, (len(valid)+7)>>3)
	bitpack.Pack(b.buffer, valid)
	return b
}

// Len returns the number of rows.
func (b Bitmap) Len() int { return int(b.shape >> lengthShift) }

func (b Bitmap) offset() int { return int(b.shape & offsetMask) }

// Bytes returns the buffer, to be read only, and the offset of row 0 in bits,
// which is below 8. The buffer is nil if the bitmap has none.
func (b Bitmap) Bytes() (buffer []byte, offset int) {
	if len(b.buffer) == 0 {
		return nil, 0
	}
	return b.buffer, b.offset()
}

// IsNull reports whether row i is NULL.
func (b Bitmap) IsNull(i int) bool {
	bit := uint(i) + uint(b.shape&offsetMask)
	return len(b.buffer) != 0 && b.buffer[bit>>3]>>(bit&7)&1 == 0
}

// FieldIsNull reports whether a struct's field is NULL in row i: either the
// struct is, or the field itself.
func FieldIsNull(parent, field Bitmap, i int) bool { return parent.IsNull(i) || field.IsNull(i) }

// NullCount returns the number of NULL rows.
func (b Bitmap) NullCount() int {
	if len(b.buffer) == 0 {
		return 0
	}
	return b.Len() - bitutil.CountSetBits(b.buffer, b.offset(), b.Len())
}

// HasNulls reports whether any row is NULL.
func (b Bitmap) HasNulls() bool {
	return len(b.buffer) != 0 && !bitutil.BitmapAllSet(b.buffer, b.offset(), b.Len())
}

// Slice borrows rows lo up to hi, in constant time.
func (b Bitmap) Slice(lo, hi int) Bitmap {
	if lo < 0 || hi < lo || len(b.buffer) != 0 && hi > b.Len() {
		panic(fmt.Sprintf("nulls: rows %d to %d are outside a bitmap of %d", lo, hi, b.Len()))
	}
	return FromBytes(b.buffer, b.offset()+lo, hi-lo)
}

// Bools unpacks the bitmap: true for each row that is not NULL.
func (b Bitmap) Bools() []bool {
	valid := make([]bool, b.Len())
	if len(b.buffer) == 0 {
		for i := range valid {
			valid[i] = true
		}
		return valid
	}
	bitpack.Unpack(valid, b.buffer, b.offset())
	return valid
}

// Word returns the validity of the 64 rows from row i on, row i in the lowest
// bit. Bits past the last row are zero.
func (b Bitmap) Word(i int) uint64 {
	word := ^uint64(0)
	if len(b.buffer) != 0 {
		bit := i + b.offset()
		src := b.buffer[bit>>3:]
		if len(src) < 9 {
			var padded [9]byte
			copy(padded[:], src)
			src = padded[:]
		}
		word = binary.LittleEndian.Uint64(src)>>(bit&7) | uint64(src[8])<<(64-bit&7)
	}
	if rest := b.Len() - i; rest < 64 {
		word &= 1<<rest - 1
	}
	return word
}

// ValidRows yields the index of each valid row, in order.
func (b Bitmap) ValidRows() iter.Seq[int] { return b.rows(0) }

// NullRows yields the index of each NULL row, in order.
func (b Bitmap) NullRows() iter.Seq[int] {
	if len(b.buffer) == 0 {
		b.shape = 0
	}
	return b.rows(^uint64(0))
}

// rows lists a stretch of rows at a time, so that no branch depends on a single bit.
func (b Bitmap) rows(flip uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		var space [stretch + 8]uint8
		for base := 0; base < b.Len(); base += stretch {
			for _, offset := range b.list(&space, base, flip) {
				if !yield(base + int(offset)) {
					return
				}
			}
		}
	}
}

const stretch = 256

// setBits[b] holds the positions of the set bits of b, one to a byte. everyRow counts up.
var setBits, everyRow = func() (positions [256]uint64, all [stretch]uint8) {
	for b := range positions {
		all[b] = uint8(b)
		for bit := 7; bit >= 0; bit-- {
			if b>>bit&1 != 0 {
				positions[b] = positions[b]<<8 | uint64(bit)
			}
		}
	}
	return positions, all
}()

// list returns the offsets from base of the rows in a stretch whose bit, after flip, is set.
func (b Bitmap) list(space *[stretch + 8]uint8, base int, flip uint64) []uint8 {
	rows, n := min(stretch, b.Len()-base), 0
	if len(b.buffer) == 0 {
		return everyRow[:rows]
	}
	const eachByte = 0x0101010101010101
	put := func(octet uint8, offsets uint64) {
		binary.LittleEndian.PutUint64(space[uint8(n):], setBits[octet]+offsets)
		n += bits.OnesCount8(octet)
	}
	for at := 0; at < rows; at += 64 {
		var word uint64
		if b.offset() == 0 && rows-at >= 64 {
			word = binary.LittleEndian.Uint64(b.buffer[(base+at)>>3:]) ^ flip
		} else {
			word = b.flippedWord(base+at, flip)
		}
		if offsets := uint64(at) * eachByte; word != 0 {
			put(uint8(word), offsets)
			put(uint8(word>>8), offsets+8*eachByte)
			put(uint8(word>>16), offsets+16*eachByte)
			put(uint8(word>>24), offsets+24*eachByte)
			put(uint8(word>>32), offsets+32*eachByte)
			put(uint8(word>>40), offsets+40*eachByte)
			put(uint8(word>>48), offsets+48*eachByte)
			put(uint8(word>>56), offsets+56*eachByte)
		}
	}
	return space[:n]
}

func (b Bitmap) flippedWord(i int, flip uint64) uint64 {
	return b.Word(i) ^ flip>>max(0, 64-(b.Len()-i))
}

// Runs yields each stretch of valid rows as a half-open range, in order.
// A bitmap without a buffer yields one range that covers every row.
func (b Bitmap) Runs() iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		for lo := b.next(0, 0); lo < b.Len(); {
			hi := b.next(lo, ^uint64(0))
			if !yield(lo, hi) {
				return
			}
			lo = b.next(hi, 0)
		}
	}
}

// next returns the first row from i on whose bit, after flip, is set, or Len.
func (b Bitmap) next(i int, flip uint64) int {
	if len(b.buffer) == 0 && flip != 0 {
		return b.Len()
	}
	for ; i < b.Len(); i += 64 {
		if word := b.flippedWord(i, flip); word != 0 {
			return i + bits.TrailingZeros64(word)
		}
	}
	return b.Len()
}
