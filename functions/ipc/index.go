package ipc

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
)

// An index lists the messages of one file or stream. It holds no values and,
// once built, is shared by all the readers of the file.
type index struct {
	schema       *schema
	batches      []listedBatch
	dictionaries map[int64][]listedDictionary // by id, in file order
	parts        []part
	rows         int64 // or unknownRows
	stamp        stamp

	dictionaryBytes int64 // of the dictionaries in force so far
	partBytes       int64 // of the batches in the last part
}

const unknownRows = -1

type listedBatch struct {
	block
	rows int64 // or unknownRows
}

// A listedDictionary is a dictionary's first message, a replacement or a delta.
type listedDictionary struct {
	listedBatch
	firstBatch int   // the first record batch that it applies to
	base       int   // the position in its list of the message that it extends, or its own
	length     int64 // of the dictionary from base to here
	bytes      int64 // of the messages from base to here
}

// A part is a half-open range of batches that one thread reads. A file without
// batches has one empty part, so that each execution still has to open it.
type part struct{ start, end int }

const (
	minPartBytes = 2 << 20
	// A part loads the dictionaries and checks the stamp for itself. Making it
	// this many times their size keeps the total linear in the size of the file.
	partToSetupRatio = 4
	// Counting a file's rows costs a read for each batch, and only helps the planner.
	maxCountedBatches = 256
)

// readIndex lists a file or a stream. A stream must close with its end marker
// unless allowMissingEnd is set.
func readIndex(ctx context.Context, src *source, allowMissingEnd bool) (_ *index, err error) {
	defer catchDamage(&err)
	src.readAhead = readCost
	start, err := src.peek(0, min(src.size, 8))
	if err != nil {
		return nil, err
	}
	x := &index{dictionaries: map[int64][]listedDictionary{}, parts: []part{{}}}
	switch {
	case bytes.HasPrefix(start, arrowipc.Magic):
		return x, x.listFile(ctx, src)
	case bytes.HasPrefix(start, []byte("FEA1")):
		return nil, errors.New("it is a Feather version 1 file; write it again as version 2")
	case bytes.HasPrefix(start, []byte("PAR1")):
		return nil, errors.New("it is a Parquet file; use read_parquet")
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	}
	return x, x.listStream(ctx, src, allowMissingEnd)
}

func (x *index) listStream(ctx context.Context, src *source, allowMissingEnd bool) error {
	m, err := firstMessage(src)
	if err != nil {
		return fmt.Errorf("it does not start as an Arrow IPC file or stream does: %w", err)
	}
	if x.schema, err = decodeSchema(m.header); err != nil {
		return err
	}
	if x.stamp, err = newStamp(src, 0, m.headerSize); err != nil {
		return err
	}
	for m.end() < src.size {
		if err := ctx.Err(); err != nil {
			return err
		}
		if m, err = src.message(m.end()); err != nil {
			return err
		}
		src.expect(m.block)
		switch m.kind {
		case arrowipc.MessageRecordBatch:
			err = x.countBatch(m)
		case arrowipc.MessageDictionaryBatch:
			err = x.addDictionary(m)
		case arrowipc.MessageNone:
			return checkStreamEnd(src, m.end())
		default:
			err = damaged("the message at byte %d is a %s, not a batch", m.offset, m.kind)
		}
		if err != nil {
			return err
		}
	}
	if !allowMissingEnd {
		return errors.New("the stream has no end marker, so it may be truncated; pass allow_missing_end := true to read the batches that it has")
	}
	return nil
}

func firstMessage(src *source) (m message, err error) {
	defer catchDamage(&err)
	if m, err = src.message(0); err == nil && m.kind != arrowipc.MessageSchema {
		err = errors.New("its first message is not a schema")
	}
	return m, err
}

// checkStreamEnd allows only padding after the end marker. Anything else, such
// as a second stream, would be rows that are silently left out.
func checkStreamEnd(src *source, end int64) error {
	rest, err := src.peek(end, min(src.size-end, readCost))
	if err != nil {
		return err
	}
	if len(rest) == readCost || len(bytes.TrimLeft(rest, "\x00")) > 0 {
		return damaged("%d bytes follow the end of the stream; keep each stream in a file of its own", src.size-end)
	}
	return nil
}

func (x *index) listFile(ctx context.Context, src *source) error {
	footer, err := x.readFooter(src)
	if err != nil {
		return err
	}
	encoded, ok := footer.child(footerSchema)
	if !ok {
		return damaged("its footer has no schema")
	}
	if x.schema, err = decodeSchema(encoded); err != nil {
		return err
	}
	room := x.stamp.offset
	dictionaries, err := footerBlocks(footer, footerDictionaries, &room)
	if err != nil {
		return err
	}
	batches, err := footerBlocks(footer, footerBatches, &room)
	if err != nil {
		return err
	}
	if err := visit(ctx, src, dictionaries, arrowipc.MessageDictionaryBatch, x.addDictionary); err != nil {
		return err
	}
	for id, listed := range x.dictionaries {
		if listed[len(listed)-1].base != 0 {
			return damaged("it replaces dictionary %d, which only a stream may do", id)
		}
	}
	if len(batches) <= maxCountedBatches {
		return visit(ctx, src, batches, arrowipc.MessageRecordBatch, x.countBatch)
	}
	x.rows = unknownRows
	for _, b := range batches {
		x.addBatch(listedBatch{b, unknownRows})
	}
	return nil
}

func visit(ctx context.Context, src *source, blocks []block, kind arrowipc.MessageType, add func(message) error) error {
	for _, b := range blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		m, err := src.listedMessage(b, kind)
		if err != nil {
			return err
		}
		if err := add(m); err != nil {
			return err
		}
	}
	return nil
}

// readFooter returns the footer, which borrows the source's window, and stamps
// the index with it. A file ends with the footer, its length and the magic.
func (x *index) readFooter(src *source) (table, error) {
	magicSize := int64(len(arrowipc.Magic))
	footerEnd := src.size - magicSize - 4
	if magic, err := src.peek(src.size-magicSize, magicSize); err != nil {
		return table{}, err
	} else if footerEnd < magicSize || !bytes.Equal(magic, arrowipc.Magic) {
		return table{}, errors.New("the file is truncated or was never closed: it has no footer")
	}
	length, err := src.int32At(footerEnd)
	if err != nil {
		return table{}, err
	}
	if length <= 0 || length > footerEnd {
		return table{}, damaged("it declares a footer of %d bytes", length)
	}
	encoded, err := src.metadata(footerEnd-length, length)
	if err != nil {
		return table{}, err
	}
	x.stamp, err = newStamp(src, footerEnd-length, length)
	return rootTable(encoded), err
}

// footerBlocks decodes a list of blocks. Their sizes are taken from room, so a
// footer cannot multiply a file by listing one message many times.
func footerBlocks(footer table, list slot, room *int64) ([]block, error) {
	const blockSize = 24 // int64 offset, int32 header size and padding, int64 body size
	encoded := footer.vector(list, blockSize)
	blocks := make([]block, len(encoded)/blockSize)
	for i := range blocks {
		b := block{int64At(encoded, 3*i), int64(int32(int64At(encoded, 3*i+1))), int64At(encoded, 3*i+2)}
		if b.headerSize <= 0 || !within(b.headerSize, b.bodySize, *room) {
			return nil, damaged("its footer lists more data than the file holds")
		}
		*room -= b.size()
		blocks[i] = b
	}
	return blocks, nil
}

func (x *index) countBatch(m message) error {
	header, err := m.batchHeader()
	if err != nil {
		return err
	}
	x.rows += header.rows
	x.addBatch(listedBatch{m.block, header.rows})
	return nil
}

func (x *index) addBatch(b listedBatch) {
	if x.partBytes >= max(minPartBytes, partToSetupRatio*(x.dictionaryBytes+x.stamp.length)) {
		x.parts = append(x.parts, part{start: len(x.batches)})
		x.partBytes = 0
	}
	x.batches = append(x.batches, b)
	x.parts[len(x.parts)-1].end = len(x.batches)
	x.partBytes += b.size()
}

func (x *index) addDictionary(m message) error {
	header, err := m.batchHeader()
	if err != nil {
		return err
	}
	id := m.header.GetInt64Slot(dictionaryID, 0)
	if x.schema.dictionaries[id] == nil {
		return damaged("it has a dictionary with the id %d, which no column uses", id)
	}
	list := x.dictionaries[id]
	d := listedDictionary{listedBatch: listedBatch{m.block, header.rows}, firstBatch: len(x.batches), base: len(list), length: header.rows, bytes: m.size()}
	if len(list) > 0 {
		previous := list[len(list)-1]
		x.dictionaryBytes -= previous.bytes
		if m.header.GetBoolSlot(dictionaryIsDelta, false) {
			d.base, d.length, d.bytes = previous.base, previous.length+d.length, previous.bytes+d.bytes
		}
	}
	x.dictionaryBytes += d.bytes
	x.dictionaries[id] = append(list, d)
	return checkLength(d.length)
}
