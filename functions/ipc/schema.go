package ipc

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/endian"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// A schema is a file's Arrow schema and how its columns lie in a batch.
type schema struct {
	arrow     *arrow.Schema
	columns   []*field
	swapBytes bool // the file's byte order is not the machine's
	// dictionaries maps a dictionary's id to the field of its values.
	dictionaries map[int64]*field
	// dictionaryIDs has the id of every encoded field, depth first.
	dictionaryIDs []int64
}

func decodeSchema(encoded table) (*schema, error) {
	var size schemaSize
	if err := size.addSchema(encoded); err != nil {
		return nil, err
	}
	reader, err := arrowipc.NewReaderFromMessageReader(schemaMessage{encoded}, arrowipc.WithEnsureNativeEndian(false))
	if err != nil {
		return nil, fmt.Errorf("its schema is damaged or has a type that is unknown here: %w", err)
	}
	defer reader.Release()

	order := reader.Schema().Endianness()
	if order != endian.LittleEndian && order != endian.BigEndian {
		return nil, damaged("its schema has the unknown byte order %d", int(order))
	}
	fields := reader.Schema().Fields()
	nameApart(fields)
	renameInside(fields)
	s := &schema{arrow: arrow.NewSchema(fields, nil), swapBytes: order != endian.NativeEndian, dictionaries: map[int64]*field{}}
	for column := range encoded.tables(schemaFields) {
		declared := fields[len(s.columns)]
		f, err := s.newField(declared.Type, column)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", declared.Name, err)
		}
		s.columns = append(s.columns, f)
	}
	return s, nil
}

// difference describes the first column that other has differently, or returns
// nil. Letter case, metadata and a column's own nullability do not count.
func (s *schema) difference(other *schema) error {
	if got, want := len(other.columns), len(s.columns); got != want {
		return fmt.Errorf("it has %d columns, not %d", got, want)
	}
	for i := range s.columns {
		got, want := other.arrow.Field(i), s.arrow.Field(i)
		if !strings.EqualFold(got.Name, want.Name) || !arrow.TypeEqual(got.Type, want.Type) {
			return fmt.Errorf("column %d is %q of type %s, not %q of type %s", i+1, got.Name, got.Type, want.Name, want.Type)
		}
	}
	return nil
}

// canRead reports whether s also describes the batches of other, from which
// it has no difference.
func (s *schema) canRead(other *schema) bool {
	return s.swapBytes == other.swapBytes && slices.Equal(s.dictionaryIDs, other.dictionaryIDs)
}

// schemaSize measures an encoded schema before arrow-go, which trusts every
// length in it, decodes it. Tables and strings count each time that they are
// referred to, so sharing them cannot blow a small schema up.
type schemaSize struct{ fields, bytes int }

// Members of the Type union in Schema.fbs that hold a vector.
const (
	typeTimestamp = 10
	typeUnion     = 14
)

func (s *schemaSize) addSchema(encoded table) error {
	for column := range encoded.tables(schemaFields) {
		if err := s.addField(column, 1); err != nil {
			return err
		}
	}
	return s.addMetadata(encoded, schemaMetadata)
}

func (s *schemaSize) addField(f table, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("its schema nests types deeper than the limit of %d levels", maxDepth)
	}
	if s.fields++; s.fields > maxFields {
		return fmt.Errorf("its schema has more than the limit of %d fields", maxFields)
	}
	name := f.text(fieldName)
	if !utf8.Valid(name) || slices.Contains(name, 0) {
		return damaged("the field name %.40q is not UTF-8 text", name)
	}
	size := len(name)
	if details, ok := f.child(fieldType); ok {
		switch f.GetByteSlot(fieldKind, 0) {
		case typeTimestamp:
			size += len(details.text(timestampZone))
		case typeUnion:
			size += len(details.vector(unionCodes, 4))
		}
	}
	if err := s.addBytes(size); err != nil {
		return err
	}
	if err := s.addMetadata(f, fieldMetadata); err != nil {
		return err
	}
	for child := range f.tables(fieldChildren) {
		if err := s.addField(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (s *schemaSize) addMetadata(owner table, metadata slot) error {
	const entryOverhead = 32 // two string headers
	for entry := range owner.tables(metadata) {
		if err := s.addBytes(entryOverhead + len(entry.text(entryKey)) + len(entry.text(entryValue))); err != nil {
			return err
		}
	}
	return nil
}

func (s *schemaSize) addBytes(n int) error {
	if s.bytes += n; s.bytes > maxMetadataBytes {
		return fmt.Errorf("its schema has more than the limit of %d bytes of names and metadata", maxMetadataBytes)
	}
	return nil
}

// schemaMessage presents an encoded schema, which may lie in a footer, as the
// first message of a stream. That is the one way to have arrow-go decode a
// schema without also loading every dictionary.
type schemaMessage struct{ encoded table }

func (m schemaMessage) Message() (*arrowipc.Message, error) {
	const messageSlots = 3
	b := flatbuffers.NewBuilder(len(m.encoded.Bytes) + 64)
	// The builder counts offsets from the end of its buffer.
	embedded := b.CreateByteVector(m.encoded.Bytes) - flatbuffers.SizeUOffsetT
	b.StartObject(messageSlots)
	b.PrependUOffsetTSlot(2, embedded-m.encoded.Pos, 0)
	b.PrependInt16Slot(0, int16(arrowipc.MetadataV5), 0)
	b.PrependByteSlot(1, byte(arrowipc.MessageSchema), 0)
	b.Finish(b.EndObject())
	return arrowipc.NewMessage(memory.NewBufferBytes(b.FinishedBytes()), memory.NewBufferBytes(nil)), nil
}

func (schemaMessage) Retain()  {}
func (schemaMessage) Release() {}
