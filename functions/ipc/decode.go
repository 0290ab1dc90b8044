package ipc

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A decoder turns the body of a message into validated arrays. It stands in
// for arrow-go's, which reads and decompresses every column, allocates whatever
// a file declares, and leaves some layouts in the wrong byte order.
type decoder struct {
	src          *source
	dictionaries *dictionaries
	swapBytes    bool

	// The message in hand.
	header batchHeader
	batch  int // the record batch whose dictionaries apply
	body   body
	starts []cursor // of each column, and the end
	next   cursor
}

// A cursor is a position in the three lists of a batchHeader.
type cursor struct{ node, buffer, view int }

// load reads the wanted columns of a message, which must be distinct, so that
// column can decode them. The caller must release d.body, also after an error.
func (d *decoder) load(header batchHeader, batch int, columns []*field, wanted []int, budget *budget) error {
	// Decoding may read a dictionary, which moves the source's window.
	nodes := append(d.header.nodes[:0], header.nodes...)
	viewCounts := append(d.header.viewCounts[:0], header.viewCounts...)
	d.header, d.batch = header, batch
	d.header.nodes, d.header.viewCounts = nodes, viewCounts

	if err := d.locate(columns); err != nil {
		return err
	}
	if err := d.body.reset(&d.header, budget); err != nil {
		return err
	}
	for _, i := range wanted {
		d.body.want(d.starts[i].buffer, d.starts[i+1].buffer)
	}
	return d.body.read(d.src, header.bodyOffset)
}

// locate finds where each column starts, and checks the header against the schema.
func (d *decoder) locate(columns []*field) error {
	h := &d.header
	end := cursor{len(h.nodes) / pairSize, len(h.buffers) / pairSize, len(h.viewCounts) / 8}
	var at cursor
	d.starts = append(d.starts[:0], at)
	for _, column := range columns {
		size := column.footprint
		if at.node+size.nodes > end.node || at.view+size.views > end.view {
			return damaged("a batch has fewer arrays than the schema")
		}
		if length, _ := h.node(at.node); length != h.rows {
			return damaged("a column has %d rows in a batch of %d", length, h.rows)
		}
		at.node += size.nodes
		at.buffer += size.buffers
		if h.legacy {
			at.buffer += size.legacyBitmaps
		}
		for range size.views {
			count := int64At(h.viewCounts, at.view)
			if count < 0 || count > int64(end.buffer) {
				return damaged("a view array declares %d data buffers", count)
			}
			at.buffer += int(count)
			at.view++
		}
		d.starts = append(d.starts, at)
	}
	if at.node != end.node || at.buffer != end.buffer {
		return damaged("a batch has %d arrays in %d buffers, but the schema needs %d in %d", end.node, end.buffer, at.node, at.buffer)
	}
	return nil
}

// column decodes wanted column i, whose field is f. The caller releases it.
func (d *decoder) column(i int, f *field) (_ arrow.Array, err error) {
	defer catchDamage(&err)
	d.next = d.starts[i]
	data, err := d.array(f, false)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return array.MakeFromData(data), nil
}

// A node is one array while it is put together. It owns what it holds.
type node struct {
	*field
	length, nulls int
	buffers       []*memory.Buffer // the validity bitmap, or nil, comes first
	children      []arrow.ArrayData
}

func (n *node) release() {
	memory.ReleaseBuffers(n.buffers)
	for _, child := range n.children {
		child.Release()
	}
}

// data returns the node as an array of the given type. The caller releases it.
func (n *node) data(as arrow.DataType) *array.Data {
	return array.NewData(as, n.length, n.buffers, n.children, n.nulls, 0)
}

// array decodes the array at the cursor, and its descendants.
func (d *decoder) array(f *field, inList bool) (*array.Data, error) {
	length, nulls := d.header.node(d.next.node)
	d.next.node++
	if err := checkLength(length); err != nil {
		return nil, err
	}
	if nulls < 0 || nulls > length {
		return nil, damaged("an array of %d values declares %d NULLs", length, nulls)
	}
	if inList && f.isUnbacked() {
		if err := d.body.budget.unbacked.spend(length); err != nil {
			return nil, err
		}
	}
	n := node{field: f, length: int(length), nulls: int(nulls), buffers: make([]*memory.Buffer, 1, 1+len(f.buffers))}
	defer n.release()
	if err := d.takeValidity(&n); err != nil {
		return nil, err
	}
	if err := d.takeBuffers(&n); err != nil {
		return nil, err
	}
	_, isList := f.storage.(arrow.ListLikeType)
	for _, member := range f.children {
		child, err := d.array(member, inList || isList)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	if f.storage.ID() == arrow.DICTIONARY {
		return d.withDictionary(&n)
	}
	if err := n.validate(d.body.budget); err != nil {
		return nil, err
	}
	return n.data(f.declared), nil
}

func (d *decoder) takeValidity(n *node) (err error) {
	switch n.storage.ID() {
	case arrow.NULL:
		n.nulls = n.length
		return nil
	case arrow.SPARSE_UNION, arrow.DENSE_UNION, arrow.RUN_END_ENCODED:
		if d.header.legacy {
			if n.nulls > 0 {
				return fmt.Errorf("its %s has a validity bitmap, which Arrow 1.0 took out of the format", n.storage)
			}
			d.next.buffer++
		}
		n.nulls = 0
		return nil
	}
	if n.nulls == 0 {
		d.next.buffer++
		return nil
	}
	if n.buffers[0], err = d.take(bitutil.BytesForBits(int64(n.length))); err != nil {
		return err
	}
	if nulls := n.length - bitutil.CountSetBits(n.buffers[0].Bytes(), 0, n.length); nulls != n.nulls {
		return damaged("an array has %d NULLs but declares %d", nulls, n.nulls)
	}
	return nil
}

// noOffsets stands in for the offsets of an empty array, which a file may omit.
var noOffsets = memory.NewBufferBytes(arrow.GetBytes([]int64{0}))

// takeBuffers takes the buffers after the bitmap, each cut to what its rows need.
func (d *decoder) takeBuffers(n *node) error {
	for i, spec := range n.field.buffers {
		size := int64(n.length) * int64(spec.ByteWidth)
		switch {
		case spec.Kind == arrow.KindBitmap:
			size = bitutil.BytesForBits(int64(n.length))
		case spec.Kind == arrow.KindVarWidth:
			var err error
			if size, err = n.checkOffsets(); err != nil {
				return err
			}
		case i == 0 && n.hasOffsets() && n.length == 0:
			d.next.buffer++
			n.buffers = append(n.buffers, noOffsets)
			continue
		case i == 0 && n.hasOffsets():
			size += int64(spec.ByteWidth)
		}
		buffer, err := d.take(size)
		if err != nil {
			return err
		}
		n.buffers = append(n.buffers, buffer)
		if d.swapBytes && spec.Kind == arrow.KindFixedWidth {
			swapByteOrder(n.storage, spec.ByteWidth, buffer.Bytes())
		}
	}
	if n.isView() {
		return d.takeViewData(n)
	}
	return nil
}

func (d *decoder) takeViewData(n *node) error {
	count := int(int64At(d.header.viewCounts, d.next.view))
	d.next.view++
	n.buffers = slices.Grow(n.buffers, count)
	for range count {
		buffer, err := d.take(anySize)
		if err != nil {
			return err
		}
		n.buffers = append(n.buffers, buffer)
	}
	return nil
}

func (d *decoder) take(size int64) (*memory.Buffer, error) {
	d.next.buffer++
	return d.body.take(d.next.buffer-1, size)
}

func (d *decoder) withDictionary(n *node) (*array.Data, error) {
	values, length, err := d.dictionaries.get(n.dictionaryID, d.batch)
	if err != nil {
		return nil, err
	}
	if err := n.checkIndices(length); err != nil {
		return nil, err
	}
	data := n.data(n.declared)
	data.SetDictionary(values.Data())
	return data, nil
}
