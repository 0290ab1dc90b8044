package ipc

import (
	"encoding/binary"
	"fmt"
	"iter"
	"runtime"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// A slot is a field's position in the vtable of a flatbuffer table. The values
// follow Arrow's Message.fbs, File.fbs and Schema.fbs, whose generated
// accessors arrow-go keeps internal.
type slot = flatbuffers.VOffsetT

const (
	messageVersion, messageKind, messageHeader, messageBodySize, messageMetadata slot = 4, 6, 8, 10, 12

	batchRows, batchNodes, batchBuffers, batchCompression, batchViewCounts slot = 4, 6, 8, 10, 12

	compressionCodec, compressionMethod slot = 4, 6

	dictionaryID, dictionaryBatch, dictionaryIsDelta slot = 4, 6, 8

	footerSchema, footerDictionaries, footerBatches slot = 6, 8, 10

	schemaFields, schemaMetadata slot = 6, 8

	fieldName, fieldKind, fieldType, fieldEncoding, fieldChildren, fieldMetadata slot = 4, 8, 10, 12, 14, 16

	encodingID, timestampZone, unionCodes slot = 4, 6, 6

	entryKey, entryValue slot = 4, 6
)

// A table is a flatbuffer table from a file. Its methods panic when an offset
// or a length leaves the buffer, so callers defer catchDamage.
type table struct{ flatbuffers.Table }

func rootTable(data []byte) table {
	return table{flatbuffers.Table{Bytes: slices.Clip(data), Pos: flatbuffers.GetUOffsetT(data)}}
}

// follow returns the table that the offset stored at position points to.
func (t table) follow(position flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t table) child(s slot) (table, bool) {
	offset := flatbuffers.UOffsetT(t.Offset(s))
	if offset == 0 {
		return table{}, false
	}
	return t.follow(t.Pos + offset), true
}

// vector returns the bytes of a vector whose elements are width bytes wide.
func (t table) vector(s slot, width int) []byte {
	offset := flatbuffers.UOffsetT(t.Offset(s))
	if offset == 0 {
		return nil
	}
	return t.Bytes[t.Vector(offset):][:t.VectorLen(offset)*width]
}

func (t table) text(s slot) []byte { return t.vector(s, 1) }

func (t table) count(s slot) int {
	return len(t.vector(s, flatbuffers.SizeUOffsetT)) / flatbuffers.SizeUOffsetT
}

// tables yields the elements of a vector of tables.
func (t table) tables(s slot) iter.Seq[table] {
	return func(yield func(table) bool) {
		for i := range t.count(s) {
			start := t.Vector(flatbuffers.UOffsetT(t.Offset(s)))
			if !yield(t.follow(start + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))) {
				return
			}
		}
	}
}

// int64At returns the i-th little-endian 64-bit word of data.
func int64At(data []byte, i int) int64 {
	return int64(binary.LittleEndian.Uint64(data[8*i:]))
}

// catchDamage, when deferred, turns a panic into an error. Both flatbuffers
// and arrow-go's array constructors report malformed input by panicking.
func catchDamage(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = damaged("an offset or a length in it is out of range (%v)", cause)
	default:
		*err = damaged("%v", cause)
	}
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+format, args...)
}
