package ipc

import (
	"bytes"
	"encoding/binary"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// A rawMessage is a message whose parts alias the stream, so a test can edit them.
type rawMessage struct {
	data         []byte
	root, header table
	batch        batchHeader
	body         []byte
}

func splitStream(t testing.TB, stream []byte) (messages []rawMessage) {
	t.Helper()
	src := &source{size: int64(len(stream)), window: stream}
	for offset := int64(0); offset < src.size; {
		m, err := src.message(offset)
		if err != nil {
			t.Fatal(err)
		}
		raw := rawMessage{data: stream[offset:m.end()], root: m.root, header: m.header, body: stream[offset+m.headerSize : m.end()]}
		if m.kind == arrowipc.MessageRecordBatch {
			if raw.batch, err = m.batchHeader(); err != nil {
				t.Fatal(err)
			}
		}
		messages, offset = append(messages, raw), m.end()
	}
	return messages
}

func (m rawMessage) buffer(i int) []byte {
	offset, length := m.batch.buffer(i)
	return m.body[offset:][:length]
}

func put32(data []byte, i int, v int32) { binary.LittleEndian.PutUint32(data[4*i:], uint32(v)) }
func put64(data []byte, i int, v int64) { binary.LittleEndian.PutUint64(data[8*i:], uint64(v)) }

func setVectorLength(t table, s slot, length int32) {
	put32(t.Bytes[t.Vector(flatbuffers.UOffsetT(t.Offset(s)))-4:], 0, length)
}

// wantCheapRefusal also checks that refusing took little memory.
func wantCheapRefusal(t *testing.T, data []byte, cause string) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantRefusal(t, readAll(t, data, ignoreBatch), cause)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
		t.Errorf("refusing %d bytes allocated %d", len(data), allocated)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	batch := Batch(Sequence(0, 3), Encoded(t, `[0, null, 1]`, Strings(t, `["a", "b"]`)))
	for _, format := range Formats {
		data := format.Encode(t, batch, batch)
		for size := range len(data) {
			s, _ := newScan(t, data[:size])
			wantRefusal(t, s.add(t.Context(), testPath), "")
		}
	}
}

func TestMissingEndMarkerCanBeAllowed(t *testing.T) {
	data := PlainStream.Encode(t, Batch(Sequence(0, 3)))
	data = data[:len(data)-8]
	wantRefusal(t, readAll(t, data, ignoreBatch), "allow_missing_end")

	s, disk := newScan(t, data)
	s.allowMissingEnd = true
	if err := s.add(t.Context(), testPath); err != nil || s.rows != 3 {
		t.Errorf("got %d rows and error %v", s.rows, err)
	}
	disk.files[testPath] = data[:len(data)-1]
	wantRefusal(t, s.add(t.Context(), testPath), "truncated")
}

func TestOtherFilesAreRefused(t *testing.T) {
	stream := PlainStream.Encode(t, Batch(Sequence(0, 3)))
	m := splitStream(t, stream)
	for cause, data := range map[string][]byte{
		"is empty":          nil,
		"read_parquet":      []byte("PAR1....PAR1"),
		"Feather version 1": []byte("FEA1....FEA1"),
		"does not start as": []byte("a,b\n1,2\n"),
		"not a schema":      slices.Concat(m[1].data, m[2].data),
		"follow the end":    slices.Concat(stream, stream),
		"is a Schema":       slices.Concat(m[0].data, stream),
		"limit of 67108864": {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f},
	} {
		wantCheapRefusal(t, data, cause)
	}
}

func TestDamagedBatchIsRefused(t *testing.T) {
	int32s := arrow.PrimitiveTypes.Int32
	members := []arrow.Field{{Name: "n", Type: int32s, Nullable: true}}
	var (
		numbers  = FromJSON(t, int32s, `[1, null, 3]`)
		text     = Strings(t, `["a", "bc", "def"]`)
		views    = FromJSON(t, arrow.BinaryTypes.StringView, `["more than twelve bytes"]`)
		lists    = FromJSON(t, arrow.ListOf(int32s), `[[1], [2, 3]]`)
		spans    = FromJSON(t, arrow.ListViewOf(int32s), `[[1], [2, 3]]`)
		pairs    = FromJSON(t, arrow.FixedSizeListOf(2, int32s), `[[1, 2]]`)
		structs  = FromJSON(t, arrow.StructOf(members...), `[{"n": 1}, {"n": 2}]`)
		maps     = FromJSON(t, arrow.MapOf(int32s, int32s), `[[{"key": 1, "value": 2}]]`)
		runs     = array.NewRunEndEncodedArray(FromJSON(t, int32s, `[2, 3, 5]`), numbers, 5, 0)
		sparse   = FromJSON(t, arrow.SparseUnionOf(members, []int8{5}), `[[5, 1], [5, 2]]`)
		dense    = FromJSON(t, arrow.DenseUnionOf(members, []int8{5}), `[[5, 1], [5, 2]]`)
		encoded  = Encoded(t, `[0, 2]`, text)
		nullList = FromJSON(t, arrow.ListOf(arrow.Null), `[[null]]`)
	)
	inBuffer := func(buffer, i int, v int32) func(rawMessage) {
		return func(m rawMessage) { put32(m.buffer(buffer), i, v) }
	}
	inNodes := func(i int, v int64) func(rawMessage) { return func(m rawMessage) { put64(m.batch.nodes, i, v) } }
	inBuffers := func(i int, v int64) func(rawMessage) { return func(m rawMessage) { put64(m.batch.buffers, i, v) } }
	for _, c := range []struct {
		name   string
		column arrow.Array
		damage func(rawMessage)
		cause  string
	}{
		{"huge body", numbers, func(m rawMessage) { m.root.MutateInt64Slot(messageBodySize, 1<<50) }, "truncated"},
		{"negative body", numbers, func(m rawMessage) { m.root.MutateInt64Slot(messageBodySize, -8) }, "damaged"},
		{"old version", numbers, func(m rawMessage) { m.root.MutateInt16Slot(messageVersion, 2) }, "version V3"},
		{"huge batch", numbers, func(m rawMessage) { m.header.MutateInt64Slot(batchRows, 1<<40) }, "limit of 2147483647"},
		{"huge node vector", numbers, func(m rawMessage) { setVectorLength(m.header, batchNodes, math.MaxInt32) }, "damaged"},
		{"huge buffer vector", numbers, func(m rawMessage) { setVectorLength(m.header, batchBuffers, -1) }, "damaged"},
		{"missing buffer", numbers, func(m rawMessage) { setVectorLength(m.header, batchBuffers, 1) }, "the schema needs"},
		{"short column", numbers, inNodes(0, 2), "2 rows in a batch of 3"},
		{"wrong null count", numbers, inNodes(1, 2), "1 NULLs but declares 2"},
		{"negative null count", numbers, inNodes(1, -1), "declares -1 NULLs"},
		{"buffer past the body", numbers, inBuffers(2, math.MaxInt64), "outside its body"},
		{"overlapping buffers", numbers, inBuffers(2, 0), "overlap"},
		{"short buffer", numbers, inBuffers(3, 8), "rows need 12"},
		{"missing bitmap", numbers, inBuffers(1, 0), "rows need 1"},
		{"offset past the text", text, inBuffer(1, 3, 1000), "rows need 1000"},
		{"falling offsets", text, inBuffer(1, 1, 1000), "out of order"},
		{"negative offset", text, inBuffer(1, 0, -1), "negative"},
		{"view of a missing buffer", views, inBuffer(1, 2, 1), "view at slot 0"},
		{"view past its buffer", views, inBuffer(1, 3, 1<<30), "view at slot 0"},
		{"view with a wrong prefix", views, inBuffer(1, 1, 0), "view at slot 0"},
		{"huge view count", views, func(m rawMessage) { put64(m.batch.viewCounts, 0, 1<<40) }, "data buffers"},
		{"offset past the list", lists, inBuffer(1, 2, 4), "reach 4"},
		{"list view past its items", spans, inBuffer(2, 1, 3), "damaged"},
		{"short fixed-size list", pairs, inNodes(2, 1), "reach 2"},
		{"short struct member", structs, inNodes(2, 1), "reach 2"},
		{"offset past the map", maps, inBuffer(1, 1, 2), "reach 2"},
		{"falling run ends", runs, inBuffer(1, 1, 1), "damaged"},
		{"runs end early", runs, inBuffer(1, 2, 4), "damaged"},
		{"runs without values", runs, inNodes(4, 2), "damaged"},
		{"unknown union code", sparse, func(m rawMessage) { m.buffer(0)[1] = 6 }, "invalid type id"},
		{"short union member", sparse, inNodes(2, 1), "reach 2"},
		{"offset past the union member", dense, inBuffer(1, 1, 2), "offset larger"},
		{"index past the dictionary", encoded, inBuffer(1, 1, 3), "outside its dictionary"},
		{"negative index", encoded, inBuffer(1, 0, -1), "outside its dictionary"},
		{"a billion NULLs in one list", nullList, inNodes(2, 1<<30), "take no space"},
	} {
		t.Run(c.name, func(t *testing.T) {
			data := PlainStream.Encode(t, Batch(c.column))
			if err := readAll(t, data, ignoreBatch); err != nil {
				t.Fatalf("before the damage: %v", err)
			}
			messages := splitStream(t, data)
			c.damage(messages[len(messages)-2])
			wantCheapRefusal(t, data, c.cause)
		})
	}
}

func TestWrongDecompressedSizeIsRefused(t *testing.T) {
	const rows = 1000
	for _, format := range []Format{LZ4Stream, ZSTDStream} {
		for size, cause := range map[int64]string{
			1 << 40: "cannot hold", -2: "cannot hold", 8*rows + 8: "not valid", 8*rows - 8: "rows need",
		} {
			data := format.Encode(t, Batch(Sequence(0, rows), Sequence(0, rows)))
			put64(splitStream(t, data)[1].buffer(1), 0, size)
			wantCheapRefusal(t, data, cause)
			if _, err := readColumn(t, data, 1); err != nil {
				t.Errorf("the other column: %v", err)
			}
		}
	}
}

func TestDecompressionBombIsRefused(t *testing.T) {
	// Each buffer is large enough to hold what it will declare.
	column := Sequence(0, 100_000)
	bomb := func(size int64) []byte {
		data := ZSTDStream.Encode(t, Batch(column, column, column, column, column))
		for i := range 5 {
			put64(splitStream(t, data)[1].buffer(2*i+1), 0, size)
		}
		return data
	}
	wantCheapRefusal(t, bomb(1<<30), "limit of 4294967296 decompressed bytes")
	wantCheapRefusal(t, bomb(100<<20), "that no row uses")
}

func TestDamagedFooterIsRefused(t *testing.T) {
	for cause, damage := range map[string]func(data []byte, footer table){
		"declares a footer": func(data []byte, _ table) { put32(data[len(data)-10:], 0, math.MaxInt32) },
		"out of range":      func(_ []byte, footer table) { setVectorLength(footer, footerBatches, math.MaxInt32) },
		"more data than":    func(_ []byte, footer table) { put64(footer.vector(footerBatches, 24), 2, 1<<40) },
		"truncated":         func(_ []byte, footer table) { put64(footer.vector(footerBatches, 24), 0, 1<<40) },
		"listed there":      func(_ []byte, footer table) { put64(footer.vector(footerBatches, 24), 0, 8) },
	} {
		data := PlainFile.Encode(t, Batch(Sequence(0, 3)))
		end := len(data) - 10
		damage(data, rootTable(data[end-int(binary.LittleEndian.Uint32(data[end:])):end]))
		wantCheapRefusal(t, data, cause)
	}
}

// sharedSchema encodes a schema of nested structs in which each level lists
// the same child width times, so it is small however many fields it describes.
func sharedSchema(depth, width int, name []byte) []byte {
	const typeStruct = 13
	b := flatbuffers.NewBuilder(0)
	nameOffset := b.CreateByteString(name)
	b.StartObject(0)
	details := b.EndObject()
	children := b.CreateVectorOfTables(nil)
	for range depth {
		b.StartObject(6)
		b.PrependUOffsetTSlot(0, nameOffset, 0)
		b.PrependByteSlot(2, typeStruct, 0)
		b.PrependUOffsetTSlot(3, details, 0)
		b.PrependUOffsetTSlot(5, children, 0)
		children = b.CreateVectorOfTables(slices.Repeat([]flatbuffers.UOffsetT{b.EndObject()}, width))
	}
	b.StartObject(2)
	b.PrependUOffsetTSlot(1, children, 0)
	schema := b.EndObject()
	b.StartObject(3)
	b.PrependInt16Slot(0, int16(arrowipc.MetadataV5), 0)
	b.PrependByteSlot(1, byte(arrowipc.MessageSchema), 0)
	b.PrependUOffsetTSlot(2, schema, 0)
	b.Finish(b.EndObject())
	header := b.FinishedBytes()
	return slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(header))), header, make([]byte, 4))
}

func TestSchemaLimits(t *testing.T) {
	if err := readAll(t, sharedSchema(maxDepth, 1, []byte("s")), ignoreBatch); err != nil {
		t.Errorf("at the limit of depth: %v", err)
	}
	wantCheapRefusal(t, sharedSchema(maxDepth+1, 1, []byte("s")), "limit of 64 levels")
	wantCheapRefusal(t, sharedSchema(60, 10, []byte("s")), "limit of 250000 fields")
	wantCheapRefusal(t, sharedSchema(1, 1000, bytes.Repeat([]byte("s"), 1<<17)), "names and metadata")
	wantCheapRefusal(t, sharedSchema(2, 1, []byte("\xff")), "not UTF-8")
	wantCheapRefusal(t, sharedSchema(1, 1, []byte("a\x00b")), "not UTF-8")

	data := sharedSchema(1, 1, []byte("s"))
	setVectorLength(splitStream(t, data)[0].header, schemaFields, math.MaxInt32)
	wantCheapRefusal(t, data, "damaged")
}
