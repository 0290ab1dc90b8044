package udf

import (
	"reflect"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// Slot is the address of the bytes that a host keeps for one group.
type Slot = *byte

// NewSlots returns n empty slots in m.
func NewSlots(a Aggregator, n int, m *column.Memory) []Slot {
	block, slots := m.Zeroed(n*a.SlotSize()), column.Make[Slot](m, n)
	for i := range slots {
		slots[i] = &block[i*a.SlotSize()]
	}
	return slots
}

// AllSame reports whether every pointer is the first, at the speed of comparing memory.
func AllSame[S any](states []*S) bool {
	const size = int(unsafe.Sizeof(uintptr(0)))
	bytes := column.BytesOf(states)
	return len(states) > 0 && string(bytes[size:]) == string(bytes[:len(bytes)-size])
}

// store finds the state of a slot. A state without pointers is the slot itself,
// followed by a byte that tells whether it is in use. Any other state lies in a
// heap, and the slot is its address there.
type store[S any] struct{ heap *heap[S] }

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if hasPointers(f.Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}

// maxInlineState keeps a group's row well within one of DuckDB's blocks.
const maxInlineState = 16 << 10

func newStore[S any](tracker Tracker) store[S] {
	if t := reflect.TypeFor[S](); hasPointers(t) || t.Size() > maxInlineState {
		return store[S]{newHeap[S](tracker)}
	}
	return store[S]{}
}

func (s store[S]) OnHeap() bool { return s.heap != nil }

func (s store[S]) SlotSize() int {
	if s.OnHeap() {
		return int(unsafe.Sizeof(address{}))
	}
	var state *S
	return int(unsafe.Sizeof(*state)+1+7) &^ 7
}

func (s store[S]) Close() {
	if s.OnHeap() {
		s.heap.close()
	}
}

func (s store[S]) State(slot Slot) any { return s.peek(slot) }

func inUse[S any](slot Slot) *bool {
	state := (*S)(unsafe.Pointer(slot))
	return (*bool)(unsafe.Add(unsafe.Pointer(slot), unsafe.Sizeof(*state)))
}

func addresses(slots []Slot) []*address {
	return unsafe.Slice((**address)(unsafe.Pointer(unsafe.SliceData(slots))), len(slots))
}

// peek returns nil for a slot that has been given no row.
func (s store[S]) peek(slot Slot) *S {
	switch {
	case s.OnHeap():
		return s.heap.peek((*address)(unsafe.Pointer(slot)))
	case *inUse[S](slot):
		return (*S)(unsafe.Pointer(slot))
	}
	return nil
}

// open puts the slots of the valid rows in use and returns their states.
func (s store[S]) open(slots []Slot, rows nulls.Bitmap, m *column.Memory) []*S {
	switch {
	case s.OnHeap():
		return s.heap.open(addresses(slots), rows, m)
	case rows.HasNulls():
		for i := range rows.ValidRows() {
			*inUse[S](slots[i]) = true
		}
	case AllSame(slots):
		*inUse[S](slots[0]) = true
	default:
		for _, slot := range slots {
			*inUse[S](slot) = true
		}
	}
	return unsafe.Slice((**S)(unsafe.Pointer(unsafe.SliceData(slots))), len(slots))
}
