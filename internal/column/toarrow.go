package column

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/internal/bitpack"
	"github.com/pintail-go/pintail/nulls"
)

// Exporter turns columns into Arrow arrays that share their memory where the layouts match.
type Exporter struct {
	Memory *Memory
	// Copy makes the arrays own all their memory.
	Copy bool
	// Done, if set, is called when the last buffer has been released.
	Done func()

	live atomic.Int64
}

// Live returns the number of buffers that have not been released.
func (e *Exporter) Live() int { return int(e.live.Load()) }

// tracker is the allocator that Arrow tells when it releases an exported buffer.
type tracker struct{ exporter *Exporter }

func (tracker) Allocate(n int) []byte { return memory.DefaultAllocator.Allocate(n) }

func (tracker) Reallocate(n int, b []byte) []byte { return memory.DefaultAllocator.Reallocate(n, b) }

func (t tracker) Free([]byte) {
	if t.exporter.live.Add(-1) == 0 && t.exporter.Done != nil {
		t.exporter.Done()
	}
}

// Begin keeps Done from running until end is called.
func (e *Exporter) Begin() (end func()) {
	e.live.Add(1)
	return func() { tracker{exporter: e}.Free(nil) }
}

// Array converts c to t, which is from [TypeFromArrow] or [Type.ForArrow].
func (e *Exporter) Array(c *Column, t *Type, mode Mode) (arrow.Array, error) {
	conformed, err := c.Conform(t, mode, e.Memory)
	if err != nil {
		return nil, err
	}
	data, err := e.data(&conformed, t.Arrow)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return array.MakeFromData(data), nil
}

// Record converts the children of a column of structs, in order, to the fields
// of t and of its schema.
func (e *Exporter) Record(c *Column, t *Type, schema *arrow.Schema, mode Mode) (arrow.RecordBatch, error) {
	defer e.Begin()()
	arrays := Make[arrow.Array](e.Memory, len(t.Fields))[:0]
	defer func() { releaseAll(arrays) }()
	for i, f := range t.Fields {
		a, err := e.Array(&c.Children[i], f.Type, mode)
		if err != nil {
			return nil, fmt.Errorf("column %q %w", f.Name, err)
		}
		arrays = append(arrays, a)
	}
	return array.NewRecordBatch(schema, arrays, int64(c.Len)), nil
}

// build makes Arrow data and gives up the references to children.
func (e *Exporter) build(dt arrow.DataType, validity nulls.Bitmap, children []arrow.ArrayData, contents ...[]byte) *array.Data {
	nullCount := validity.NullCount()
	buffers := make([]*memory.Buffer, 1, 1+len(contents))
	if nullCount > 0 {
		bits, offset := validity.Bytes()
		if offset != 0 {
			shifted := e.Memory.Bytes((validity.Len() + 7) / 8)
			bitutil.CopyBitmap(bits, offset, validity.Len(), shifted, 0)
			bits = shifted
		}
		buffers[0] = e.buffer(bits)
	}
	for _, content := range contents {
		buffers = append(buffers, e.buffer(content))
	}
	data := array.NewData(dt, validity.Len(), buffers, children, nullCount, 0)
	for _, b := range buffers {
		if b != nil {
			b.Release()
		}
	}
	releaseAll(children)
	return data
}

func (e *Exporter) buffer(content []byte) *memory.Buffer {
	if e.Copy {
		content = append((*Memory)(nil).Bytes(len(content))[:0], content...)
	}
	e.live.Add(1)
	return memory.NewBufferWithAllocator(content[:len(content):len(content)], tracker{e})
}

func releaseAll[T interface{ Release() }](all []T) {
	for _, data := range all {
		data.Release()
	}
}

// data exports a conformed column.
func (e *Exporter) data(c *Column, dt arrow.DataType) (arrow.ArrayData, error) {
	switch storage := storageOf(dt).(type) {
	case *arrow.NullType:
		return array.NewData(dt, c.Len, []*memory.Buffer{nil}, nil, c.Len, 0), nil
	case *arrow.DictionaryType:
		return e.dictionary(c, dt, storage)
	case *arrow.RunEndEncodedType:
		return e.runs(c, dt, storage)
	case *arrow.BooleanType:
		bits := e.Memory.Bytes((c.Len + 7) / 8)
		bitpack.Pack(bits, As[bool](c.Data))
		return e.build(dt, c.Validity, nil, bits), nil
	case arrow.FixedWidthDataType:
		values := c.Data
		if width := storage.Bytes(); c.Layout != Values {
			values = e.Memory.Zeroed(width * c.Len)
			for i := range c.Validity.ValidRows() {
				copy(values[i*width:][:width], c.StringAt(i))
			}
		}
		return e.build(dt, c.Validity, nil, values), nil
	case arrow.BinaryDataType:
		return e.text(c, dt)
	case arrow.UnionType:
		return e.union(c, dt, storage)
	}
	children, err := e.children(c.Children, storageOf(dt).(arrow.NestedType))
	if err != nil {
		return nil, err
	}
	if c.Layout != Spans {
		return e.build(dt, c.Validity, children), nil
	}
	width, total := offsetWidth(storageOf(dt)), c.Children[0].Len
	if width == 4 && total > math.MaxInt32 {
		releaseAll(children)
		return nil, fmt.Errorf("holds %d items, too many for Arrow %s; use its large form", total, dt)
	}
	spans, offsetsOf := As[Span](c.Data), offsetsOfSpans[int32]
	if width == 8 {
		offsetsOf = offsetsOfSpans[int64]
	}
	offsets := offsetsOf(spans, e.Memory)
	if id := storageOf(dt).ID(); id != arrow.LIST_VIEW && id != arrow.LARGE_LIST_VIEW {
		return e.build(dt, c.Validity, children, offsets), nil
	}
	sizes := e.Memory.Bytes(width * c.Len)
	for i, span := range spans {
		putInteger(sizes, width, i, int64(span.Length))
	}
	return e.build(dt, c.Validity, children, offsets[:len(sizes)], sizes), nil
}

func (e *Exporter) children(columns []Column, dt arrow.NestedType) ([]arrow.ArrayData, error) {
	var children []arrow.ArrayData
	for i, f := range dt.Fields() {
		child, err := e.data(&columns[i], f.Type)
		if err != nil {
			releaseAll(children)
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}

func (e *Exporter) text(c *Column, dt arrow.DataType) (arrow.ArrayData, error) {
	if offsetWidth(storageOf(dt)) == 8 {
		block, offsets := joined[int64](c, e.Memory)
		return e.build(dt, c.Validity, nil, BytesOf(offsets), block), nil
	}
	block, offsets := joined[int32](c, e.Memory)
	if len(block) > math.MaxInt32 {
		return nil, fmt.Errorf("holds %d bytes, too many for Arrow %s; use its large form", len(block), dt)
	}
	if _, ok := storageOf(dt).(arrow.BinaryViewDataType); ok {
		views, at := e.Memory.Zeroed(16*c.Len), int32(0)
		for i, end := range offsets[1:] {
			view := views[16*i:][:16]
			binary.LittleEndian.PutUint32(view, uint32(end-at))
			if copy(view[4:], block[at:end]); end-at > InlineLimit {
				binary.LittleEndian.PutUint64(view[8:], uint64(at)<<32)
			}
			at = end
		}
		return e.build(dt, c.Validity, nil, views, block), nil
	}
	return e.build(dt, c.Validity, nil, BytesOf(offsets), block), nil
}

// offsetsOfSpans returns Arrow's offsets for spans that follow each other from 0.
func offsetsOfSpans[T int32 | int64](spans []Span, m *Memory) []byte {
	offsets := Numbers[T](m, len(spans)+1)
	offsets[0] = 0
	for i, span := range spans {
		offsets[i+1] = T(span.Offset + span.Length)
	}
	return BytesOf(offsets)
}

// union gives a NULL row the first member, which is NULL there like all others.
func (e *Exporter) union(c *Column, dt arrow.DataType, union arrow.UnionType) (arrow.ArrayData, error) {
	children, err := e.children(c.Children[1:], union)
	if err != nil {
		return nil, err
	}
	codes, offsets := e.Memory.Bytes(c.Len), Numbers[int32](e.Memory, c.Len)
	for i, tag := range c.Children[0].Data {
		if c.Validity.IsNull(i) {
			tag = 0
		}
		codes[i], offsets[i] = byte(union.TypeCodes()[tag]), int32(i)
	}
	if union.Mode() == arrow.DenseMode {
		return e.build(dt, nulls.AllValid(c.Len), children, codes, BytesOf(offsets)), nil
	}
	return e.build(dt, nulls.AllValid(c.Len), children, codes), nil
}

// distinct exports the given rows of a conformed column.
func (e *Exporter) distinct(c *Column, rows []int, dt arrow.DataType) (arrow.ArrayData, error) {
	taken := c.Take(rows, e.Memory)
	values, err := taken.Conform(c.Type, Exact, e.Memory)
	if err != nil {
		return nil, err
	}
	return e.data(&values, dt)
}

func (e *Exporter) dictionary(c *Column, dt arrow.DataType, dictionary *arrow.DictionaryType) (arrow.ArrayData, error) {
	indices, source, rows := c.Data, c, []int(nil)
	if c.Type.Kind == Enum {
		members := OfStrings(Named("VARCHAR"), c.Type.Members, nulls.AllValid(len(c.Type.Members)))
		source, rows = &members, Sequence(0, members.Len, e.Memory)
		if c.Validity.HasNulls() { // a garbage code would be out of range
			indices = c.Take(Sequence(0, c.Len, e.Memory), e.Memory).Data
		}
	} else {
		index, _ := TypeFromArrow(dictionary.IndexType)
		indices = e.Memory.Zeroed(index.Size * c.Len)
		identities, seen := c.Identities(false, e.Memory), map[string]int{}
		for i := range c.Validity.ValidRows() {
			code, ok := seen[identities[i]]
			if !ok {
				code, seen[identities[i]], rows = len(rows), len(rows), append(rows, i)
			}
			if !putSmall(indices, index, i, int64(code)) {
				return nil, fmt.Errorf("holds more distinct values than Arrow %s can index", dt)
			}
		}
	}
	values, err := e.distinct(source, rows, dictionary.ValueType)
	if err != nil {
		return nil, err
	}
	defer values.Release()
	data := e.build(dt, c.Validity, nil, indices)
	data.SetDictionary(values)
	return data, nil
}

func (e *Exporter) runs(c *Column, dt arrow.DataType, runs *arrow.RunEndEncodedType) (arrow.ArrayData, error) {
	end, _ := TypeFromArrow(runs.RunEnds())
	if int64(c.Len) > end.Largest() {
		return nil, fmt.Errorf("holds more rows than Arrow %s can count", dt)
	}
	identities, ends := c.Identities(false, e.Memory), e.Memory.Bytes(end.Size*c.Len)
	var rows []int
	for i, identity := range identities {
		if i == 0 || identity != identities[i-1] {
			rows = append(rows, i)
		}
		putInteger(ends, end.Size, len(rows)-1, int64(i+1))
	}
	values, err := e.distinct(c, rows, runs.Encoded())
	if err != nil {
		return nil, err
	}
	children := []arrow.ArrayData{e.build(runs.RunEnds(), nulls.AllValid(len(rows)), nil, ends[:end.Size*len(rows)]), values}
	return e.build(dt, nulls.AllValid(c.Len), children), nil
}
