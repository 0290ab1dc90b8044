package udf

import (
	"cmp"
	"context"
	"sync"
	"time"
)

const (
	// A reader runs ahead until it has queued feedRows or feedBytes.
	feedRows  = 16 * 2048
	feedBytes = 4 << 20
	// feedPatience is how long the end of a query waits for a reader that ignores its context.
	feedPatience = 50 * time.Millisecond
)

// feed reads ahead in a RecordReader on a goroutine of its own, where iter.Pull is safe.
type feed struct {
	ctx               context.Context
	ready, room, done chan struct{}

	mutex  sync.Mutex
	queue  []piece
	rows   int
	bytes  int
	end    error
	closed bool

	taken []piece // the consumer's; the first is in use
}

func startFeed(ctx context.Context, f *Function, reader pieces) *feed {
	fd := &feed{ctx: ctx, ready: make(chan struct{}, 1), room: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(fd.done)
		end := f.catch(func() error { return fd.produce(reader) })
		end = cmp.Or(f.catch(reader.close), end)
		fd.mutex.Lock()
		defer fd.mutex.Unlock()
		fd.end = end
		signal(fd.ready)
	}()
	return fd
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// produce returns io.EOF only at the true end.
func (fd *feed) produce(reader pieces) error {
	for fd.ctx.Err() == nil {
		next, err := reader.next(true)
		if err != nil {
			return err
		}
		for full := fd.push(next); full && fd.ctx.Err() == nil; full = fd.push(piece{}) {
			select {
			case <-fd.room:
			case <-fd.ctx.Done():
			}
		}
	}
	return fd.ctx.Err()
}

// push queues a batch, if it has rows, and reports whether the queue is full.
func (fd *feed) push(p piece) (full bool) {
	fd.mutex.Lock()
	defer fd.mutex.Unlock()
	if p.hi > 0 && !fd.closed {
		p.record.Retain()
		fd.queue, fd.rows, fd.bytes = append(fd.queue, p), fd.rows+p.hi, fd.bytes+p.hi*p.rowBytes
		signal(fd.ready)
	}
	return fd.rows >= feedRows || fd.bytes >= feedBytes
}

func (fd *feed) next(wait bool) (piece, error) {
	if len(fd.taken) > 0 {
		fd.taken[0].record.Release()
		fd.taken[0], fd.taken = piece{}, fd.taken[1:]
	}
	for len(fd.taken) == 0 {
		fd.mutex.Lock()
		fd.taken, fd.queue, fd.rows, fd.bytes = fd.queue, nil, 0, 0
		end := fd.end
		fd.mutex.Unlock()
		if signal(fd.room); len(fd.taken) > 0 {
			break
		}
		if end != nil || !wait {
			return piece{}, end
		}
		select {
		case <-fd.ready:
		case <-fd.ctx.Done():
			return piece{}, fd.ctx.Err()
		}
	}
	return fd.taken[0], nil
}

// close is called once the context has been cancelled.
func (fd *feed) close() error {
	fd.mutex.Lock()
	left := append(fd.taken, fd.queue...)
	fd.taken, fd.queue, fd.closed = nil, nil, true
	fd.mutex.Unlock()
	for _, p := range left {
		p.record.Release()
	}
	select {
	case <-fd.done:
	case <-time.After(feedPatience): // the goroutine releases the reader when Next returns
	}
	return nil
}
