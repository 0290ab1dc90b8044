package ddsketch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

func damaged(cause error) error {
	return fmt.Errorf("damaged sketch: %w; pass a BLOB from ddsketch, or a DDSketch protobuf message", cause)
}

// Read decodes a DDSketch message, in time and memory bounded by its size. It
// keeps no reference to it.
func (r *Reader) Read(message []byte) error {
	*r = Reader{positive: r.positive[:0], negative: r.negative[:0]}
	if err := r.read(message); err != nil {
		*r = Reader{}
		return damaged(err)
	}
	return nil
}

func (r *Reader) read(message []byte) error {
	err := eachField(message, func(f field) (err error) {
		switch f.number {
		case sketchMapping:
			err = f.nested(r.mapping.readField)
		case sketchPositive:
			r.positive, err = readStore(r.positive, f)
		case sketchNegative:
			r.negative, err = readStore(r.negative, f)
		case sketchZeros:
			r.zeros, err = f.double()
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := r.mapping.check(); err != nil {
		return err
	}
	if err := r.tally(r.zeros); err != nil {
		return err
	}
	for _, bins := range [][]bin{r.positive, r.negative} {
		for _, b := range bins {
			if err := r.tally(b.count); err != nil {
				return err
			}
		}
	}
	r.positive, r.negative = coalesce(r.positive), coalesce(r.negative)
	return nil
}

// maxCount is far above any real count, and so far below the largest float64
// that no number of merges overflows.
const maxCount = 1e100

func (r *Reader) tally(count float64) error {
	if !(count >= 0 && count <= maxCount) {
		return fmt.Errorf("a bin counts %v values", count)
	}
	r.count += count
	return nil
}

func (m *mapping) readField(f field) (err error) {
	switch f.number {
	case mappingGamma:
		m.gamma, err = f.double()
	case mappingOffset:
		m.offset, err = f.double()
	case mappingInterpolation:
		m.interpolation, err = interpolation(f.bits), f.expect(protowire.VarintType)
	}
	return err
}

func (m mapping) check() error {
	switch {
	case m == mapping{}:
		return errors.New("it has no index mapping")
	case !(m.gamma > 1 && m.gamma <= math.MaxFloat64 && math.Abs(m.offset) <= math.MaxFloat64):
		return fmt.Errorf("its index mapping is impossible (%v)", m)
	case m.interpolation != exact && m.interpolation != linear && m.interpolation != cubic:
		return fmt.Errorf("its interpolation is %d, and only NONE, LINEAR and CUBIC are known", m.interpolation)
	}
	return nil
}

// readStore appends the bins of a Store that are not empty.
func readStore(bins []bin, message field) ([]bin, error) {
	var runStart int32 // it may follow the run, so the counts wait for a second pass
	var hasRun bool
	err := message.nested(func(f field) (err error) {
		switch f.number {
		case storeEntry:
			b, ok := usualEntry(f.bytes)
			if !ok {
				err = f.nested(b.readField)
			}
			if b.count != 0 {
				bins = append(bins, b)
			}
		case storeRun:
			hasRun = true
		case storeRunStart:
			runStart, err = f.sint32()
		}
		return err
	})
	if err != nil || !hasRun {
		return bins, err
	}
	next := int64(runStart)
	err = message.nested(func(f field) error {
		if f.number != storeRun {
			return nil
		}
		if f.kind == protowire.VarintType || len(f.bytes)%8 != 0 {
			return errors.New("a run of counts is malformed")
		}
		if next+int64(len(f.bytes)/8)-1 > math.MaxInt32 {
			return errors.New("a run of counts passes the last bin")
		}
		for counts := f.bytes; len(counts) >= 8; counts = counts[8:] {
			if count := math.Float64frombits(binary.LittleEndian.Uint64(counts)); count != 0 {
				bins = append(bins, bin{int32(next), count})
			}
			next++
		}
		return nil
	})
	return bins, err
}

// usualEntry is a shortcut for a map entry with an index of one to three bytes
// and then a count.
func usualEntry(entry []byte) (bin, bool) {
	const indexTag, countTag = entryIndex<<3 | byte(protowire.VarintType), entryCount<<3 | byte(protowire.Fixed64Type)
	end := len(entry) - 9
	if end < 2 || end > 4 || entry[0] != indexTag || entry[end] != countTag {
		return bin{}, false
	}
	index, n := protowire.ConsumeVarint(entry[1:end])
	if n != end-1 {
		return bin{}, false
	}
	return bin{int32(protowire.DecodeZigZag(index)), math.Float64frombits(binary.LittleEndian.Uint64(entry[end+1:]))}, true
}

func (b *bin) readField(f field) (err error) {
	switch f.number {
	case entryIndex:
		b.index, err = f.sint32()
	case entryCount:
		b.count, err = f.double()
	}
	return err
}

// A field is one field of a protobuf message.
type field struct {
	number protowire.Number
	kind   protowire.Type
	bits   uint64 // a varint's value
	bytes  []byte // the content of any other kind
}

// eachField also visits fields that a later version of the format may add.
func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		var f field
		var n int
		if f.number, f.kind, n = protowire.ConsumeTag(message); n < 0 {
			return errors.New("a field's tag is malformed")
		}
		message = message[n:]
		switch f.kind {
		case protowire.VarintType:
			f.bits, n = protowire.ConsumeVarint(message)
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(message)
		case protowire.Fixed32Type, protowire.Fixed64Type:
			n = protowire.ConsumeFieldValue(f.number, f.kind, message)
			f.bytes = message[:max(n, 0)]
		default:
			return f.wrongKind()
		}
		if n < 0 {
			return fmt.Errorf("field %d is cut short", f.number)
		}
		message = message[n:]
		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

func (f field) wrongKind() error {
	return fmt.Errorf("field %d has the wrong wire type, %d", f.number, f.kind)
}

func (f field) expect(kind protowire.Type) error {
	if f.kind != kind {
		return f.wrongKind()
	}
	return nil
}

func (f field) nested(visit func(field) error) error {
	if err := f.expect(protowire.BytesType); err != nil {
		return err
	}
	return eachField(f.bytes, visit)
}

func (f field) double() (float64, error) {
	if err := f.expect(protowire.Fixed64Type); err != nil {
		return 0, err
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(f.bytes)), nil
}

func (f field) sint32() (int32, error) {
	if f.bits > math.MaxUint32 {
		return 0, errors.New("a bin's index has more than 32 bits")
	}
	return int32(protowire.DecodeZigZag(f.bits)), f.expect(protowire.VarintType)
}
