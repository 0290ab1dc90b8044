package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
)

// A block is the place of one message: a length prefix and a header, then a body.
type block struct {
	offset, headerSize, bodySize int64
}

func (b block) size() int64 { return b.headerSize + b.bodySize }
func (b block) end() int64  { return b.offset + b.size() }

// A message is a header that has been read. It borrows the source's window.
// The end-of-stream marker has the kind MessageNone.
type message struct {
	block
	kind    arrowipc.MessageType
	version arrowipc.MetadataVersion
	root    table
	header  table
}

// continuation precedes a header's length from Arrow 0.15 on.
const continuation = -1

// message reads the header at offset and checks that the file holds its body.
func (s *source) message(offset int64) (message, error) {
	m := message{block: block{offset: offset}}
	length, err := s.int32At(offset)
	m.headerSize = 4
	if length == continuation {
		length, err = s.int32At(offset + 4)
		m.headerSize = 8
	}
	if err != nil || length == 0 {
		return m, err
	}
	encoded, err := s.metadata(offset+m.headerSize, length)
	if err != nil {
		return m, err
	}
	m.root = rootTable(encoded)
	m.headerSize += length
	m.bodySize = m.root.GetInt64Slot(messageBodySize, 0)
	m.kind = arrowipc.MessageType(m.root.GetByteSlot(messageKind, 0))
	m.version = arrowipc.MetadataVersion(m.root.GetInt16Slot(messageVersion, 0))
	var ok bool
	if m.header, ok = m.root.child(messageHeader); !ok || m.kind == arrowipc.MessageNone {
		return m, damaged("the message at byte %d has no header", offset)
	}
	if m.version != arrowipc.MetadataV4 && m.version != arrowipc.MetadataV5 {
		return m, fmt.Errorf("it has metadata version %s, but only V4 and V5 (Arrow 0.8 and later) can be read", m.version)
	}
	return m, s.checkRange(offset+m.headerSize, m.bodySize)
}

// listedMessage reads a message that a footer or an index lists.
func (s *source) listedMessage(b block, kind arrowipc.MessageType) (message, error) {
	s.expect(b)
	m, err := s.message(b.offset)
	if err == nil && (m.kind != kind || m.block != b) {
		err = damaged("the message at byte %d is not the %s that is listed there", b.offset, kind)
	}
	return m, err
}

// listedHeader reads the header of a batch that an index lists.
func (s *source) listedHeader(b listedBatch, kind arrowipc.MessageType) (batchHeader, error) {
	m, err := s.listedMessage(b.block, kind)
	if err != nil {
		return batchHeader{}, err
	}
	header, err := m.batchHeader()
	if err == nil && b.rows != unknownRows && b.rows != header.rows {
		err = errChanged
	}
	return header, err
}

func (s *source) int32At(offset int64) (int64, error) {
	data, err := s.peek(offset, 4)
	if err != nil {
		return 0, err
	}
	return int64(int32(binary.LittleEndian.Uint32(data))), nil
}

func (s *source) metadata(offset, length int64) ([]byte, error) {
	if length > maxMetadataBytes {
		return nil, fmt.Errorf("it declares %d bytes of metadata, more than the limit of %d; it may be damaged", length, maxMetadataBytes)
	}
	return s.peek(offset, length)
}

// A batchHeader describes the arrays in the body of a record batch or a
// dictionary batch. It borrows the source's window.
type batchHeader struct {
	rows       int64
	nodes      []byte // pairs of int64: length, null count
	buffers    []byte // pairs of int64: offset in the body, length
	viewCounts []byte // an int64 for each view array: its data buffers
	codec      *codec // nil if the body is not compressed
	legacy     bool   // metadata version 4

	bodyOffset, bodySize int64
}

const pairSize = 16

func (m message) batchHeader() (batchHeader, error) {
	batch := m.header
	if m.kind == arrowipc.MessageDictionaryBatch {
		var ok bool
		if batch, ok = m.header.child(dictionaryBatch); !ok {
			return batchHeader{}, damaged("the dictionary at byte %d has no values", m.offset)
		}
	}
	h := batchHeader{
		rows:       batch.GetInt64Slot(batchRows, 0),
		nodes:      batch.vector(batchNodes, pairSize),
		buffers:    batch.vector(batchBuffers, pairSize),
		viewCounts: batch.vector(batchViewCounts, 8),
		legacy:     m.version == arrowipc.MetadataV4,
		bodyOffset: m.offset + m.headerSize,
		bodySize:   m.bodySize,
	}
	var err error
	h.codec, err = m.codec(batch)
	return h, errors.Join(err, checkLength(h.rows))
}

// emptyBatchHeader describes an array of f that has no rows.
func emptyBatchHeader(f *field) batchHeader {
	return batchHeader{
		nodes:      make([]byte, f.footprint.nodes*pairSize),
		buffers:    make([]byte, f.footprint.buffers*pairSize),
		viewCounts: make([]byte, f.footprint.views*8),
	}
}

func (h *batchHeader) node(i int) (length, nulls int64) {
	return int64At(h.nodes, 2*i), int64At(h.nodes, 2*i+1)
}

func (h *batchHeader) buffer(i int) (offset, length int64) {
	return int64At(h.buffers, 2*i), int64At(h.buffers, 2*i+1)
}

func checkLength(length int64) error {
	if length < 0 {
		return damaged("an array has the length %d", length)
	}
	if length > maxArrayLength {
		return fmt.Errorf("it declares an array of %d values, more than the limit of %d; write the file in smaller batches", length, maxArrayLength)
	}
	return nil
}
