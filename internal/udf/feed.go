package udf

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

const (
	// A reader runs ahead until it has queued feedRows or feedBytes.
	feedRows  = 16 * 2048
	feedBytes = 4 << 20
	// feedPatience is how long the end of a query waits for a reader that ignores its context.
	feedPatience = 50 * time.Millisecond
)

// feed drives a RecordReader from a goroutine of its own, where iter.Pull is safe.
type feed struct {
	ctx               context.Context
	ready, room, done chan struct{}

	mutex  sync.Mutex
	queue  []arrow.RecordBatch
	rows   int64
	bytes  int
	end    error
	closed bool

	taken []arrow.RecordBatch // the consumer's; the first is in use
}

func startFeed(ctx context.Context, f *Function, open func() (array.RecordReader, error)) *feed {
	fd := &feed{ctx: ctx, ready: make(chan struct{}, 1), room: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(fd.done)
		end := f.catch(func() error { return fd.produce(open) })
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
func (fd *feed) produce(open func() (array.RecordReader, error)) error {
	reader, err := open()
	if err == nil && reader == nil {
		err = errNoReader
	}
	if err != nil {
		return errors.Join(err) // never io.EOF itself
	}
	// Not deferred: after a panic in Next, Arrow's readers would release their last batch twice.
	err = fd.drain(reader)
	reader.Release()
	return err
}

func (fd *feed) drain(reader array.RecordReader) error {
	for fd.ctx.Err() == nil && reader.Next() {
		for full := fd.push(reader.RecordBatch()); full; full = fd.push(nil) {
			select {
			case <-fd.room:
			case <-fd.ctx.Done():
				return fd.ctx.Err()
			}
		}
	}
	if err := errors.Join(reader.Err(), fd.ctx.Err()); err != nil {
		return err
	}
	return io.EOF
}

// push queues a batch, if it has rows, and reports whether the queue is full.
func (fd *feed) push(record arrow.RecordBatch) (full bool) {
	fd.mutex.Lock()
	defer fd.mutex.Unlock()
	if record != nil && record.NumRows() > 0 && !fd.closed {
		record.Retain()
		fd.queue, fd.rows, fd.bytes = append(fd.queue, record), fd.rows+record.NumRows(), fd.bytes+recordBytes(record)
		signal(fd.ready)
	}
	return fd.rows >= feedRows || fd.bytes >= feedBytes
}

func recordBytes(record arrow.RecordBatch) (n int) {
	for _, array := range record.Columns() {
		n += ownBytes(array.Data())
	}
	return n
}

// ownBytes leaves out what batches share: dictionaries, and the arrays that they are slices of.
func ownBytes(data arrow.ArrayData) (n int) {
	if data.Offset() > 0 {
		return 0
	}
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			n += buffer.Len()
		}
	}
	for _, child := range data.Children() {
		n += ownBytes(child)
	}
	return n
}

func (fd *feed) next(wait bool) (piece, error) {
	if len(fd.taken) > 0 {
		fd.taken[0].Release()
		fd.taken[0], fd.taken = nil, fd.taken[1:]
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
	return piece{record: fd.taken[0], hi: int(fd.taken[0].NumRows())}, nil
}

// close is called once the context has been cancelled.
func (fd *feed) close() error {
	fd.mutex.Lock()
	left := append(fd.taken, fd.queue...)
	fd.taken, fd.queue, fd.closed = nil, nil, true
	fd.mutex.Unlock()
	for _, record := range left {
		record.Release()
	}
	select {
	case <-fd.done:
	case <-time.After(feedPatience): // the goroutine releases the reader when Next returns
	}
	return nil
}
