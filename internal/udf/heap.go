package udf

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// Tracker tells when queries have ended. DuckDB skips the destructors of many states
// when a query fails or stops early, and does not say which query a state belongs
// to. But a state is dead once every query that was running when it was made has ended.
type Tracker interface {
	// Running returns the queries that are running now, in a fixed order, or none if it cannot tell.
	Running() []Query
	// SeesAll reports whether the database has no connection that Running misses. It may be slow.
	SeesAll() bool
}

// Query is one execution of a statement.
type Query interface{ Ended() bool }

const (
	pageBytes     = 32 << 10
	maxPageStates = 256
	sweepInterval = 100 * time.Millisecond
)

// address is the slot of a state on the heap; all zeros until it has one. It names
// the heap, since DuckDB's destructor is told nothing else, and the serial number
// of its page, since that destructor may come after the page's place has been reused.
type address struct{ heap, place, serial, index uint32 }

// page holds states that were made while the same queries were running.
type page[S any] struct {
	states        []S
	place, serial uint32
	makers        []Query
	used, live    int
}

// heap holds the states of one aggregate in one database.
type heap[S any] struct {
	id      uint32
	tracker Tracker
	pages   atomic.Pointer[[]atomic.Pointer[page[S]]] // read without the mutex

	mutex   sync.Mutex
	vacant  []uint32
	current *page[S]
	serial  uint32
	sweeper *time.Timer // set while a sweep is due
}

type anyHeap interface {
	destroy(slots []*address)
	live() int
}

var (
	heaps    sync.Map
	lastHeap atomic.Uint32
)

func newHeap[S any](tracker Tracker) *heap[S] {
	h := &heap[S]{tracker: tracker}
	h.pages.Store(new([]atomic.Pointer[page[S]]))
	for taken := true; taken; {
		if h.id = lastHeap.Add(1); h.id != 0 {
			_, taken = heaps.LoadOrStore(h.id, h)
		}
	}
	return h
}

func (h *heap[S]) close() {
	heaps.Delete(h.id)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, p := range h.all() {
		h.drop(p)
	}
}

// page returns nil if the slot's page has been dropped.
func (h *heap[S]) page(slot *address) *page[S] {
	if pages := *h.pages.Load(); int(slot.place) < len(pages) {
		if p := pages[slot.place].Load(); p != nil && p.serial == slot.serial {
			return p
		}
	}
	return nil
}

func (h *heap[S]) peek(slot *address) *S {
	if slot.heap == 0 {
		return nil
	}
	p := h.page(slot)
	if p == nil {
		panic("a state was freed while in use, by a query that ran through duckdb.WithNativeConnection")
	}
	return &p.states[slot.index]
}

func (h *heap[S]) open(slots []*address, rows nulls.Bitmap, m *column.Memory) []*S {
	states := column.Make[*S](m, len(slots))
	for i := range rows.ValidRows() {
		if slots[i].heap == 0 {
			h.allocate(slots, rows)
		}
		states[i] = h.peek(slots[i])
	}
	return states
}

// allocate gives a state to each valid row that has none.
func (h *heap[S]) allocate(slots []*address, rows nulls.Bitmap) {
	var makers []Query
	if h.tracker != nil {
		makers = h.tracker.Running()
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.current != nil && !slices.Equal(h.current.makers, makers) {
		h.current = nil
	}
	for i := range rows.ValidRows() {
		if slots[i].heap != 0 {
			continue
		}
		if h.current == nil || h.current.used == len(h.current.states) {
			h.current = h.addPage(makers)
		}
		p := h.current
		*slots[i] = address{h.id, p.place, p.serial, uint32(p.used)}
		p.used, p.live = p.used+1, p.live+1
	}
	if len(makers) > 0 && h.sweeper == nil {
		h.sweeper = time.AfterFunc(sweepInterval, h.sweep)
	}
}

func (h *heap[S]) addPage(makers []Query) *page[S] {
	if len(h.vacant) == 0 {
		old := *h.pages.Load()
		grown := make([]atomic.Pointer[page[S]], 2*len(old)+1)
		for place := range grown {
			if place < len(old) {
				grown[place].Store(old[place].Load())
			} else {
				h.vacant = append(h.vacant, uint32(place))
			}
		}
		h.pages.Store(&grown)
	}
	last, size := len(h.vacant)-1, int(reflect.TypeFor[S]().Size())
	h.serial++
	p := &page[S]{states: make([]S, min(maxPageStates, 1+pageBytes/size)), place: h.vacant[last], serial: h.serial, makers: makers}
	h.vacant = h.vacant[:last]
	(*h.pages.Load())[p.place].Store(p)
	return p
}

func (h *heap[S]) drop(p *page[S]) {
	if (*h.pages.Load())[p.place].CompareAndSwap(p, nil) {
		h.vacant = append(h.vacant, p.place)
	}
	if h.current == p {
		h.current = nil
	}
}

func (h *heap[S]) all() (all []*page[S]) {
	pages := *h.pages.Load()
	for place := range pages {
		if p := pages[place].Load(); p != nil {
			all = append(all, p)
		}
	}
	return all
}

// sweep drops the pages whose makers have all ended, and comes again while any page could be next.
func (h *heap[S]) sweep() {
	dead := slices.DeleteFunc(h.all(), func(p *page[S]) bool {
		return len(p.makers) == 0 || slices.ContainsFunc(p.makers, func(q Query) bool { return !q.Ended() })
	})
	wait := sweepInterval
	if len(dead) > 0 && !h.tracker.SeesAll() {
		dead, wait = nil, 10*sweepInterval
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, p := range dead {
		h.drop(p)
	}
	if slices.ContainsFunc(h.all(), func(p *page[S]) bool { return len(p.makers) > 0 }) {
		h.sweeper.Reset(wait)
	} else {
		h.sweeper = nil
	}
}

func (h *heap[S]) destroy(slots []*address) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var zero S
	for _, slot := range slots {
		if p := h.page(slot); slot.heap == h.id && p != nil {
			if p.states[slot.index], p.live = zero, p.live-1; p.live == 0 {
				h.drop(p)
			}
		}
		*slot = address{}
	}
}

func (h *heap[S]) live() (n int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, p := range h.all() {
		n += p.live
	}
	return n
}

// Destroy frees the states of slots that all belong to one aggregator on the heap.
func Destroy(slots []Slot) {
	for _, slot := range addresses(slots) {
		if slot.heap != 0 {
			if h, ok := heaps.Load(slot.heap); ok {
				h.(anyHeap).destroy(addresses(slots))
			}
			return
		}
	}
}

// LiveStates returns the number of states on the Go heap, for tests of leaks.
func LiveStates() (n int) {
	for _, h := range heaps.Range {
		n += h.(anyHeap).live()
	}
	return n
}
