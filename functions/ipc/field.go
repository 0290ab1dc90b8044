package ipc

import (
	"github.com/apache/arrow-go/v18/arrow"
)

// A field says how the arrays of one column, or of a part of one, are stored.
type field struct {
	declared arrow.DataType
	storage  arrow.DataType     // declared, or its storage if it is an extension type
	buffers  []arrow.BufferSpec // those after the validity bitmap, without a view's data
	children []*field

	dictionaryID int64 // meaningful when storage is a dictionary type
	footprint    footprint
}

// A footprint counts the entries that a field and its descendants have in a
// batch's header.
type footprint struct {
	nodes, buffers int
	views          int // arrays with a varying number of data buffers
	legacyBitmaps  int // validity buffers that only metadata version 4 has
}

func (p *footprint) add(other footprint) {
	p.nodes += other.nodes
	p.buffers += other.buffers
	p.views += other.views
	p.legacyBitmaps += other.legacyBitmaps
}

// newField joins a decoded type to the dictionary ids in its encoded form, and
// records the dictionaries in s.
func (s *schema) newField(declared arrow.DataType, encoded table) (*field, error) {
	f := &field{declared: declared, storage: declared}
	if extension, ok := declared.(arrow.ExtensionType); ok {
		f.storage = extension.StorageType()
	}
	f.layOut()
	switch storage := f.storage.(type) {
	case *arrow.FixedSizeBinaryType:
		if storage.ByteWidth < 0 {
			return nil, damaged("the type %s has a negative width", storage)
		}
	case *arrow.DictionaryType:
		values, err := s.newField(storage.ValueType, encoded)
		if err != nil {
			return nil, err
		}
		encoding, _ := encoded.child(fieldEncoding)
		f.dictionaryID = encoding.GetInt64Slot(encodingID, 0)
		s.dictionaryIDs = append(s.dictionaryIDs, f.dictionaryID)
		// arrow-go has checked that fields which share an id share a type.
		s.dictionaries[f.dictionaryID] = values
	case arrow.NestedType:
		members := storage.Fields()
		for member := range encoded.tables(fieldChildren) {
			child, err := s.newField(members[len(f.children)].Type, member)
			if err != nil {
				return nil, err
			}
			f.children = append(f.children, child)
			f.footprint.add(child.footprint)
		}
	}
	return f, nil
}

// layOut sets the buffers and the footprint of the field without its children.
func (f *field) layOut() {
	f.footprint.nodes = 1
	layout := f.storage.Layout()
	switch f.storage.ID() {
	case arrow.NULL:
	case arrow.RUN_END_ENCODED:
		f.footprint.legacyBitmaps = 1
	case arrow.SPARSE_UNION, arrow.DENSE_UNION:
		f.buffers = layout.Buffers
		f.footprint.buffers = len(layout.Buffers)
		f.footprint.legacyBitmaps = 1
	default:
		f.buffers = layout.Buffers[1:]
		f.footprint.buffers = len(layout.Buffers)
	}
	if f.isView() {
		f.footprint.views = 1
	}
}

func (f *field) isView() bool {
	return f.storage.ID() == arrow.STRING_VIEW || f.storage.ID() == arrow.BINARY_VIEW
}

// hasOffsets reports whether the field's first buffer holds one offset for
// each row and one for the end.
func (f *field) hasOffsets() bool {
	switch f.storage.ID() {
	case arrow.STRING, arrow.BINARY, arrow.LARGE_STRING, arrow.LARGE_BINARY, arrow.LIST, arrow.LARGE_LIST, arrow.MAP:
		return true
	}
	return false
}

// isUnbacked reports whether an array can be any length without taking space.
func (f *field) isUnbacked() bool {
	switch storage := f.storage.(type) {
	case *arrow.NullType, *arrow.RunEndEncodedType:
		return true
	case *arrow.StructType:
		return storage.NumFields() == 0
	case *arrow.FixedSizeBinaryType:
		return storage.ByteWidth == 0
	case *arrow.FixedSizeListType:
		return storage.Len() == 0
	}
	return false
}
