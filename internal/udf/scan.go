package udf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/pintail-go/pintail/internal/column"
)

// Scan is one execution of a Binding. Its workers claim parts in ascending order.
type Scan struct {
	f      *Function
	source *source
	wanted []int
	next   atomic.Int64

	ctx    context.Context
	cancel context.CancelCauseFunc
	end    func()

	mutex   sync.Mutex
	workers []*Worker
}

// Start begins a scan of the wanted columns. Each scan but the first binds
// again, since what the arguments stand for may have changed.
func (b *Binding) Start(wanted []int) (_ *Scan, err error) {
	s := &Scan{f: b.f, source: b.first.Swap(nil), wanted: wanted}
	s.ctx, s.cancel, s.end = b.scope.begin()
	if s.source != nil {
		return s, nil
	}
	if err = b.f.catch(func() (err error) { s.source, err = b.again(s.ctx); return err }); err == nil {
		if now, then := column.FormatFields(s.source.columns), column.FormatFields(b.Columns); now != then {
			err = fmt.Errorf("the columns have changed from (%s) to (%s) since the statement was prepared", then, now)
		}
	}
	if err != nil {
		s.end()
		return nil, err
	}
	return s, nil
}

// Parts returns how many workers can be kept busy.
func (s *Scan) Parts() int { return s.source.parts }

// Close cancels the scan and closes every reader. No worker may be reading.
func (s *Scan) Close() {
	s.cancel(nil)
	for _, w := range s.workers {
		w.Close()
	}
	s.end()
}

// Worker reads parts of a scan, on one thread at a time.
type Worker struct {
	scan   *Scan
	mutex  sync.Mutex // between its own Close and the scan's, which come in either order
	part   part
	cancel context.CancelFunc
}

// NewWorker returns a worker that has no part yet.
func (s *Scan) NewWorker() *Worker {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w := &Worker{scan: s}
	s.workers = append(s.workers, w)
	return w
}

// Read fills out and returns the number of rows, which is 0 only at the end.
// Its error names the function. The first error cancels the other workers.
func (w *Worker) Read(out *Output) (n int, err error) {
	s := w.scan
	if err = s.f.Guard(func() (err error) { n, err = w.read(out); return err }); err == nil {
		return n, nil
	}
	if s.cancel(err); errors.Is(err, context.Canceled) {
		if cause := context.Cause(s.ctx); !errors.Is(cause, context.Canceled) {
			err = cause
		}
	}
	w.Close()
	return 0, err
}

func (w *Worker) read(out *Output) (int, error) {
	for s := w.scan; ; out.Memory.Reset() {
		if err := s.ctx.Err(); err != nil {
			return 0, err
		}
		if w.part == nil {
			claimed := int(s.next.Add(1) - 1)
			if claimed >= s.source.parts {
				return 0, nil
			}
			var ctx context.Context
			ctx, w.cancel = context.WithCancel(s.ctx)
			opened, err := s.source.open(ctx, claimed, s.wanted)
			if err != nil {
				return 0, err
			}
			w.part = opened
		}
		n, err := w.part.read(out)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure to read, not the end
			err = w.closePart()
		}
		if n > 0 || err != nil {
			return n, err
		}
	}
}

func (w *Worker) closePart() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.cancel != nil {
		w.cancel()
	}
	open := w.part
	if w.part, w.cancel = nil, nil; open == nil {
		return nil
	}
	return open.close()
}

// Close abandons the worker's part. By now the query has its outcome, so a failure to close cannot change it.
func (w *Worker) Close() { _ = w.scan.f.catch(w.closePart) }
