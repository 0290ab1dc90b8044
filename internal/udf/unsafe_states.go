package udf

import (
	"reflect"
	"sync"
	"sync/atomic"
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

func scratchPointers[T any](m *column.Memory, n int) []*T { return column.Make[*T](m, n) }

// AllSame reports whether every pointer is the first, at the speed of comparing memory.
func AllSame[S any](states []*S) bool {
	const size = int(unsafe.Sizeof(uintptr(0)))
	bytes := column.BytesOf(states)
	return len(states) > 0 && string(bytes[size:]) == string(bytes[:len(bytes)-size])
}

// store finds the state of a slot. A state without pointers is the slot itself,
// followed by a byte that tells whether it is in use. Any other state lies in
// pages on the Go heap, and the slot is a heapSlot.
type store[S any] struct {
	id    uint32 // 0 if states lie in their slots
	pages atomic.Pointer[[]*[pageSize]S]

	mutex sync.Mutex
	free  []uint32
	next  uint32
}

const pageSize = 256

// heapSlot names its store, since DuckDB's destructor is told nothing else.
type heapSlot struct{ store, index uint32 }

type heapStore interface {
	destroy(slots []Slot)
	live() int
}

var (
	heapStores sync.Map
	lastStore  atomic.Uint32
)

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

func newStore[S any]() *store[S] {
	s := new(store[S])
	if t := reflect.TypeFor[S](); hasPointers(t) || t.Size() > maxInlineState {
		for taken := true; taken; {
			if s.id = lastStore.Add(1); s.id != 0 {
				_, taken = heapStores.LoadOrStore(s.id, s)
			}
		}
	}
	return s
}

func (s *store[S]) OnHeap() bool { return s.id != 0 }

func (s *store[S]) SlotSize() int {
	if s.OnHeap() {
		return int(unsafe.Sizeof(heapSlot{}))
	}
	var state *S
	return int(unsafe.Sizeof(*state)+1+7) &^ 7
}

func (s *store[S]) Close() { heapStores.Delete(s.id) }

func (s *store[S]) State(slot Slot) any { return s.peek(slot) }

func inUse[S any](slot Slot) *bool {
	state := (*S)(unsafe.Pointer(slot))
	return (*bool)(unsafe.Add(unsafe.Pointer(slot), unsafe.Sizeof(*state)))
}

func asHeapSlot(slot Slot) *heapSlot { return (*heapSlot)(unsafe.Pointer(slot)) }

// peek returns nil for a slot that has been given no row.
func (s *store[S]) peek(slot Slot) *S {
	if !s.OnHeap() {
		if *inUse[S](slot) {
			return (*S)(unsafe.Pointer(slot))
		}
	} else if h := asHeapSlot(slot); h.store != 0 {
		return &(*s.pages.Load())[h.index/pageSize][h.index%pageSize]
	}
	return nil
}

// open puts the slots of the valid rows in use and returns their states.
func (s *store[S]) open(slots []Slot, rows nulls.Bitmap, m *column.Memory) []*S {
	if s.OnHeap() {
		return s.openOnHeap(slots, rows, m)
	}
	switch {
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

func (s *store[S]) openOnHeap(slots []Slot, rows nulls.Bitmap, m *column.Memory) []*S {
	states, locked := scratchPointers[S](m, len(slots)), false
	for i := range rows.ValidRows() {
		if h := asHeapSlot(slots[i]); h.store == 0 {
			if !locked {
				locked = true
				s.mutex.Lock()
			}
			*h = heapSlot{s.id, s.allocate()}
		}
	}
	if locked {
		s.mutex.Unlock()
	}
	if pages := s.pages.Load(); pages != nil {
		for i := range rows.ValidRows() {
			index := asHeapSlot(slots[i]).index
			states[i] = &(*pages)[index/pageSize][index%pageSize]
		}
	}
	return states
}

func (s *store[S]) allocate() uint32 {
	if last := len(s.free) - 1; last >= 0 {
		index := s.free[last]
		s.free = s.free[:last]
		return index
	}
	if s.next%pageSize == 0 {
		var pages []*[pageSize]S
		if s.next > 0 {
			pages = *s.pages.Load()
		}
		pages = append(pages, new([pageSize]S))
		s.pages.Store(&pages)
	}
	s.next++
	return s.next - 1
}

func (s *store[S]) destroy(slots []Slot) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var zero S
	for _, slot := range slots {
		if h := asHeapSlot(slot); h.store == s.id {
			*s.peek(slot), s.free = zero, append(s.free, h.index)
			*h = heapSlot{}
		}
	}
	if len(s.free) == int(s.next) {
		s.pages.Store(nil)
		s.free, s.next = nil, 0
	}
}

func (s *store[S]) live() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return int(s.next) - len(s.free)
}

// Destroy frees the states of slots that all belong to one aggregator on the heap.
func Destroy(slots []Slot) {
	for i, slot := range slots {
		if s, ok := heapStores.Load(asHeapSlot(slot).store); ok {
			s.(heapStore).destroy(slots[i:])
			return
		}
	}
}

// LiveStates returns the number of states on the Go heap, for tests of leaks.
func LiveStates() (n int) {
	for _, s := range heapStores.Range {
		n += s.(heapStore).live()
	}
	return n
}
