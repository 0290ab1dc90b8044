// Package bitpack converts between []bool and bits in Arrow's order, least
// significant first, eight values at a time.
package bitpack

import (
	"encoding/binary"
	"unsafe"
)

// spread[b] holds the bits of b, one to a byte.
var spread = func() (table [256]uint64) {
	for b := range table {
		for bit := range 8 {
			table[b] |= uint64(b>>bit&1) << (8 * bit)
		}
	}
	return table
}()

func bytesOf(values []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// Pack writes values to the start of bits and zeroes the rest of the last byte.
func Pack(bits []byte, values []bool) {
	// The product gathers the low bit of each byte in the top byte.
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	src := bytesOf(values)
	whole := len(src) / 8
	for i := range bits[:whole] {
		bits[i] = byte(binary.LittleEndian.Uint64(src[8*i:8*i+8]) & lowBits * gather >> 56)
	}
	if rest := src[8*whole:]; len(rest) > 0 {
		var last [8]byte
		copy(last[:], rest)
		bits[whole] = byte(binary.LittleEndian.Uint64(last[:]) & lowBits * gather >> 56)
	}
}

// Unpack fills values from bits, starting at the given bit offset.
func Unpack(values []bool, bits []byte, offset int) {
	dst := bytesOf(values)
	for ; offset&7 != 0 && len(dst) > 0; dst, offset = dst[1:], offset+1 {
		dst[0] = bits[offset>>3] >> (offset & 7) & 1
	}
	if len(dst) == 0 {
		return
	}
	bits = bits[offset>>3:]
	for ; len(dst) >= 32 && len(bits) >= 4; dst, bits = dst[32:], bits[4:] {
		binary.LittleEndian.PutUint64(dst[0:8], spread[bits[0]])
		binary.LittleEndian.PutUint64(dst[8:16], spread[bits[1]])
		binary.LittleEndian.PutUint64(dst[16:24], spread[bits[2]])
		binary.LittleEndian.PutUint64(dst[24:32], spread[bits[3]])
	}
	for i := range dst {
		dst[i] = bits[i>>3] >> (i & 7) & 1
	}
}
