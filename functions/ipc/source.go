package ipc

import (
	"errors"
	"fmt"
	"io"

	"github.com/pintail-go/pintail/internal/column"
)

// recycler holds the buffers of finished batches for all scans. A caller must fill all that it asks for.
var recycler = &column.Recycler{Dirty: true}

const (
	// A read costs about as much as copying this many bytes, so a smaller gap
	// is read through.
	readCost = 4 << 10
	// Messages up to smallMessage are fetched bulkRead bytes at a time.
	smallMessage = 8 << 10
	bulkRead     = 128 << 10
)

// A source reads one file through a window, which saves a call for each small
// header and buffer. It serves one goroutine.
type source struct {
	file io.ReaderAt
	size int64

	window       []byte // from the recycler
	windowStart  int64
	readAhead    int64
	lastWasSmall bool
}

// expect tunes the window for messages like b. One small message, such as a dictionary, may lie between large ones.
func (s *source) expect(b block) {
	small := b.size() <= smallMessage
	if s.readAhead = b.headerSize; small && s.lastWasSmall {
		s.readAhead = bulkRead
	}
	s.lastWasSmall = small
}

// peek returns n bytes at offset. They are valid until the next peek.
func (s *source) peek(offset, n int64) ([]byte, error) {
	if err := s.checkRange(offset, n); err != nil {
		return nil, err
	}
	if !s.holds(offset, n) {
		s.release()
		window := recycler.Allocate(int(min(max(n, s.readAhead), s.size-offset)))
		if err := s.read(window, offset); err != nil {
			return nil, err
		}
		s.window, s.windowStart = window, offset
	}
	return s.window[offset-s.windowStart:][:n], nil
}

// read fills dst with the bytes at offset.
func (s *source) read(dst []byte, offset int64) error {
	if s.holds(offset, int64(len(dst))) {
		copy(dst, s.window[offset-s.windowStart:])
		return nil
	}
	n, err := s.file.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return truncated(offset + int64(n))
	}
	return err
}

func (s *source) holds(offset, n int64) bool {
	return s.window != nil && within(offset-s.windowStart, n, int64(len(s.window)))
}

func (s *source) checkRange(offset, n int64) error {
	if !within(offset, n, s.size) {
		return truncated(s.size)
	}
	return nil
}

func (s *source) release() {
	recycler.Free(s.window)
	s.window = nil
}

// within reports whether n bytes at offset lie inside size bytes.
func within(offset, n, size int64) bool {
	return offset >= 0 && n >= 0 && offset <= size && n <= size-offset
}

func truncated(size int64) error {
	return fmt.Errorf("the file is truncated or damaged: it ends after %d bytes, in the middle of a message", size)
}
