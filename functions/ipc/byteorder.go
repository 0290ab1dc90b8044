package ipc

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// swapByteOrder turns a buffer of an array of the given type, whose elements
// are width bytes wide, from the foreign byte order to the machine's.
func swapByteOrder(storage arrow.DataType, width int, data []byte) {
	switch storage.ID() {
	case arrow.FIXED_SIZE_BINARY:
	case arrow.INTERVAL_DAY_TIME:
		reverseEach(data, 4)
	case arrow.INTERVAL_MONTH_DAY_NANO:
		for interval := range slices.Chunk(data, width) {
			reverseEach(interval[:8], 4)
			reverseEach(interval[8:], 8)
		}
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		// A length, then either the bytes or a prefix, a buffer and an offset.
		for view := range slices.Chunk(data, width) {
			reverseEach(view[:4], 4)
			if !arrow.IsViewInline(int(binary.NativeEndian.Uint32(view))) {
				reverseEach(view[8:], 4)
			}
		}
	default:
		reverseEach(data, width)
	}
}

func reverseEach(data []byte, width int) {
	switch width {
	case 1:
	case 4:
		words := arrow.GetData[uint32](data)
		for i, word := range words {
			words[i] = bits.ReverseBytes32(word)
		}
	case 8:
		words := arrow.GetData[uint64](data)
		for i, word := range words {
			words[i] = bits.ReverseBytes64(word)
		}
	default:
		for element := range slices.Chunk(data, width) {
			slices.Reverse(element)
		}
	}
}
