package ipc

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-go/pintail/internal/column"
)

// validate checks what a node's buffers say about its children and its data.
// The children are already valid and the buffers are large enough.
//
// array.ValidateFull would check a dictionary again for each batch, and text
// for UTF-8, which package ext does as it copies. So each node gets only the
// check of its own level.
func (n *node) validate(budget *budget) error {
	switch n.storage.ID() {
	case arrow.LIST, arrow.LARGE_LIST, arrow.MAP:
		end, err := n.checkOffsets()
		if err != nil {
			return err
		}
		if err := n.checkChildren(end); err != nil || n.storage.ID() != arrow.MAP {
			return err
		}
		if entries := n.children[0]; entries.NullN() > 0 || entries.Children()[0].NullN() > 0 {
			return damaged("a map has a NULL key")
		}
	case arrow.STRUCT:
		return n.checkChildren(int64(n.length))
	case arrow.FIXED_SIZE_LIST:
		return n.checkChildren(int64(n.length) * int64(n.storage.(*arrow.FixedSizeListType).Len()))
	case arrow.SPARSE_UNION:
		if err := n.checkChildren(int64(n.length)); err != nil {
			return err
		}
		return n.validateAs(n.storage)
	case arrow.DENSE_UNION:
		return n.validateAs(n.storage)
	case arrow.RUN_END_ENCODED:
		if n.children[0].NullN() > 0 {
			return damaged("a run end is NULL")
		}
		return n.validateAs(n.storage)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return n.validateAs(arrow.BinaryTypes.BinaryView)
	case arrow.LIST_VIEW:
		return validateListView[int32](n, budget)
	case arrow.LARGE_LIST_VIEW:
		return validateListView[int64](n, budget)
	}
	return nil
}

// validateAs runs arrow-go's check for one level of an array of the given type.
func (n *node) validateAs(as arrow.DataType) error {
	data := n.data(as)
	defer data.Release()
	built := array.MakeFromData(data)
	defer built.Release()
	if err := built.(array.Validator).ValidateFull(); err != nil {
		return damaged("%w", err)
	}
	return nil
}

// validateListView also charges for the elements that overlapping lists repeat.
func validateListView[T int32 | int64](n *node, budget *budget) error {
	if err := n.validateAs(n.storage); err != nil {
		return err
	}
	repeated := -int64(n.children[0].Len())
	for _, size := range arrow.GetData[T](n.buffers[2].Bytes()) {
		repeated += int64(size)
	}
	return budget.unbacked.spend(max(repeated, 0))
}

func (n *node) checkChildren(needed int64) error {
	for _, child := range n.children {
		if int64(child.Len()) < needed {
			return damaged("a nested array has %d values, but the rows or offsets above it reach %d", child.Len(), needed)
		}
	}
	return nil
}

// checkOffsets checks that the node's offsets never fall, and returns the last.
func (n *node) checkOffsets() (int64, error) {
	if n.field.buffers[0].ByteWidth == arrow.Int32SizeBytes {
		return checkOffsets(arrow.GetData[int32](n.buffers[1].Bytes()))
	}
	return checkOffsets(arrow.GetData[int64](n.buffers[1].Bytes()))
}

func checkOffsets[T int32 | int64](offsets []T) (int64, error) {
	if !column.Ascend(offsets) {
		return 0, damaged("its offsets are negative or out of order")
	}
	return int64(offsets[len(offsets)-1]), nil
}

// checkIndices checks that a dictionary of the given length has every index.
func (n *node) checkIndices(length int) error {
	// NULLs stand in for the dictionary, as they cost nothing to validate.
	standIn := array.NewNull(length)
	defer standIn.Release()
	data := n.data(&arrow.DictionaryType{IndexType: n.storage.(*arrow.DictionaryType).IndexType, ValueType: arrow.Null})
	defer data.Release()
	data.SetDictionary(standIn.Data())
	indices := array.MakeFromData(data)
	defer indices.Release()
	if err := array.ValidateFull(indices); err != nil {
		return damaged("an index lies outside its dictionary of %d values (%w)", length, err)
	}
	return nil
}
