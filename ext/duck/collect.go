package duck

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

const (
	// workPerCopier is how much copying makes another goroutine worth starting.
	workPerCopier = 200 * time.Microsecond
	// maxCopiers is about as many as it takes to fill the memory bus.
	maxCopiers = 8
	// maxSoughtChunks bounds the cost of asking for chunks by number, which is quadratic.
	maxSoughtChunks = 1 << 14
)

// collector copies a result into Go columns. Goroutines fetch chunks and fill in their rows side
// by side. A chunk's place is known only once all before it have been fetched, and until
// then it is set aside, so that no goroutine waits for another.
type collector struct {
	result  *capi.Result
	targets []target
	chunks  int
	failed  atomic.Bool

	mutex         sync.Mutex
	begun, placed int
	early         map[int]*parcel
	unfilled      []*parcel
}

// parcel is a chunk, and the rows that are still to be filled from it.
type parcel struct {
	capi.Chunk
	claims []claim
}

var parcels = sync.Pool{New: func() any { return new(parcel) }}

func recycle(p *parcel) {
	p.Close()
	clear(p.claims)
	p.claims, p.Memory().Arena = p.claims[:0], nil
	parcels.Put(p)
}

type claim struct {
	*target
	at int
}

// decoder returns one that copies a column of p into an arena.
func (p *parcel) decoder(arena *column.Arena) *plan.Decoder {
	p.Memory().Arena = arena
	return &plan.Decoder{Memory: p.Memory(), Copy: true}
}

func collect(ctx context.Context, result *capi.Result, targets []target) error {
	// No rows still check the types.
	decoder, empty := plan.Decoder{Copy: true}, column.Nulls(result.Row, 0, nil)
	if err := decode(targets, &empty, decoder.Append); err != nil {
		return err
	}
	c := &collector{result: result, targets: targets, chunks: result.Chunks(), early: map[int]*parcel{}}
	defer c.close()
	c.reserve()
	start := time.Now()
	if more, err := c.copyChunk(); !more || err != nil {
		return err
	}
	worthStarting := int(time.Since(start) * time.Duration(c.chunks-1) / workPerCopier)
	n := min(worthStarting, c.chunks-1, runtime.GOMAXPROCS(0), maxCopiers)
	var helpers errgroup.Group
	for range n - 1 {
		helpers.Go(func() error { return c.copyChunks(ctx) })
	}
	return cmp.Or(c.copyChunks(ctx), helpers.Wait())
}

func (c *collector) close() {
	for _, p := range c.early {
		recycle(p)
	}
	for _, p := range c.unfilled {
		recycle(p)
	}
}

func (c *collector) copyChunks(ctx context.Context) error {
	for ctx.Err() == nil && !c.failed.Load() {
		if more, err := c.copyChunk(); !more || err != nil {
			c.failed.CompareAndSwap(false, err != nil)
			return err
		}
	}
	return ctx.Err()
}

func (c *collector) copyChunk() (more bool, err error) {
	p, err := c.next()
	if p == nil || err != nil {
		return false, err
	}
	defer recycle(p)
	for _, claimed := range p.claims {
		if err := p.decoder(claimed.arena).Fill(claimed.ref, claimed.at, &p.Rows.Children[claimed.source]); err != nil {
			return false, claimed.blame(&p.Rows, err)
		}
	}
	return true, nil
}

// next returns a parcel to fill, or nil if others will fill the rest.
func (c *collector) next() (*parcel, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for len(c.unfilled) == 0 && c.begun < c.chunks {
		if err := c.fetch(); err != nil {
			return nil, err
		}
		for p := c.early[c.placed]; p != nil; p = c.early[c.placed] {
			if err := c.place(p); err != nil {
				return nil, err
			}
		}
	}
	if len(c.unfilled) == 0 {
		return nil, nil
	}
	p := c.unfilled[0]
	c.unfilled = slices.Delete(c.unfilled, 0, 1)
	return p, nil
}

// fetch sets the next chunk aside. It lets go of the mutex meanwhile, if it can.
func (c *collector) fetch() (err error) {
	p, i := parcels.Get().(*parcel), c.begun
	if c.begun++; c.chunks > maxSoughtChunks {
		_, err = c.result.Next(&p.Chunk)
	} else {
		c.mutex.Unlock()
		err = c.result.At(i, &p.Chunk)
		c.mutex.Lock()
	}
	if err != nil {
		recycle(p)
		return err
	}
	c.early[i] = p
	return nil
}

// place claims the rows of the next chunk in order. Columns that cannot be claimed are copied at once.
func (c *collector) place(p *parcel) error {
	delete(c.early, c.placed)
	for i := range c.targets {
		t := &c.targets[i]
		rows := &p.Rows.Children[t.source]
		if at, ok := t.ref.Claim(rows); ok {
			p.claims = append(p.claims, claim{t, at})
		} else if err := p.decoder(t.arena).Append(t.ref, rows); err != nil {
			defer recycle(p)
			return t.blame(&p.Rows, err)
		}
	}
	c.placed, c.unfilled = c.placed+1, append(c.unfilled, p)
	return nil
}
