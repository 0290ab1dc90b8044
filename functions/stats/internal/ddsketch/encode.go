package ddsketch

import (
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The field numbers of the messages DDSketch, IndexMapping and Store, and of
// an entry in a Store's map.
const (
	sketchMapping, sketchPositive, sketchNegative, sketchZeros = 1, 2, 3, 4
	mappingGamma, mappingOffset, mappingInterpolation          = 1, 2, 3
	storeEntry, storeRun, storeRunStart                        = 1, 2, 3
	entryIndex, entryCount                                     = 1, 2
)

// Encode returns s as a DDSketch message. Equal counts give equal bytes,
// whatever order they were added and merged in.
func (s *Sketch) Encode() []byte {
	var binBuffer [64]bin
	var buffer [512]byte
	out := appendStore(buffer[:0], sketchPositive, s.sides[positive].sorted(binBuffer[:]))
	out = appendStore(out, sketchNegative, s.sides[negative].sorted(binBuffer[:]))
	out = appendDouble(out, sketchZeros, s.zeros)
	// The mapping is required. With it last, no part of a sketch passes for a whole one.
	m := s.mapping
	if m == (mapping{}) {
		m = standard
	}
	out, start := openMessage(out, sketchMapping)
	out = appendDouble(out, mappingGamma, m.gamma)
	out = appendDouble(out, mappingOffset, m.offset)
	out = appendVarint(out, mappingInterpolation, uint64(m.interpolation))
	return slices.Clone(closeMessage(out, start))
}

// appendStore writes bins as one run of counts or as map entries, whichever is shorter.
func appendStore(out []byte, field protowire.Number, bins []bin) []byte {
	if len(bins) == 0 {
		return out
	}
	const countSize, entrySize = 8, 14
	out, start := openMessage(out, field)
	first := int(bins[0].index)
	if span := int(bins[len(bins)-1].index) - first + 1; span*countSize <= len(bins)*entrySize {
		out = protowire.AppendTag(out, storeRun, protowire.BytesType)
		out = protowire.AppendVarint(out, uint64(span*countSize))
		out = slices.Grow(out, span*countSize+64)
		next := first
		for _, b := range bins {
			for ; next < int(b.index); next++ {
				out = protowire.AppendFixed64(out, 0)
			}
			out = protowire.AppendFixed64(out, math.Float64bits(b.count))
			next++
		}
		out = appendVarint(out, storeRunStart, protowire.EncodeZigZag(int64(first)))
		return closeMessage(out, start)
	}
	for _, b := range bins {
		var entry int
		out, entry = openMessage(out, storeEntry)
		out = appendVarint(out, entryIndex, protowire.EncodeZigZag(int64(b.index)))
		out = closeMessage(appendDouble(out, entryCount, b.count), entry)
	}
	return closeMessage(out, start)
}

// openMessage starts a nested message, with one byte of room for its length.
func openMessage(out []byte, field protowire.Number) (_ []byte, start int) {
	out = append(protowire.AppendTag(out, field, protowire.BytesType), 0)
	return out, len(out)
}

func closeMessage(out []byte, start int) []byte {
	size := len(out) - start
	if size < 0x80 {
		out[start-1] = byte(size)
		return out
	}
	var length [10]byte
	return slices.Replace(out, start-1, start, protowire.AppendVarint(length[:0], uint64(size))...)
}

func appendDouble(out []byte, field protowire.Number, x float64) []byte {
	if x == 0 {
		return out
	}
	return protowire.AppendFixed64(protowire.AppendTag(out, field, protowire.Fixed64Type), math.Float64bits(x))
}

func appendVarint(out []byte, field protowire.Number, x uint64) []byte {
	if x == 0 {
		return out
	}
	return protowire.AppendVarint(protowire.AppendTag(out, field, protowire.VarintType), x)
}
