// Package sqlformat streams a result as CSV, as JSON or in a box.
package sqlformat

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/pintail-go/pintail/internal/sqltext"
)

// inOrder passes each batch of result through prepare, several at once, and hands what that
// returns to emit in the order of the rows. It holds only a few batches at a time.
func inOrder[T any](result *sqltext.Result, prepare func([]sqltext.Chunk) T, emit func(T) error) error {
	type prepared struct {
		value T
		err   error
	}
	queue := make(chan chan prepared, runtime.GOMAXPROCS(0))
	failed := make(chan struct{})
	var emitErr error
	var emitter sync.WaitGroup
	emitter.Go(func() {
		for next := range queue {
			batch := <-next // also after a failure: no batch may outlive the result
			if emitErr != nil {
				continue
			}
			if emitErr = batch.err; emitErr == nil {
				emitErr = emit(batch.value)
			}
			if emitErr != nil {
				close(failed)
			}
		}
	})
	var fetchErr error
	for !isClosed(failed) {
		var batch *sqltext.Batch
		if batch, fetchErr = result.Next(); fetchErr != nil {
			break
		}
		next := make(chan prepared, 1)
		queue <- next
		go func() {
			var done prepared
			var chunks []sqltext.Chunk
			if chunks, done.err = batch.Render(); done.err == nil {
				done.value = prepare(chunks)
			}
			batch.Close()
			next <- done
		}()
	}
	close(queue)
	emitter.Wait()
	if emitErr != nil || errors.Is(fetchErr, io.EOF) {
		return emitErr
	}
	return fetchErr
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// writeChunks gives write the text that appendChunk makes of result's chunks, batch by batch.
func writeChunks(result *sqltext.Result, appendChunk func([]byte, sqltext.Chunk) []byte, write func([]byte) error) error {
	return inOrder(result, func(chunks []sqltext.Chunk) *[]byte {
		buffer := buffers.Get().(*[]byte)
		*buffer = (*buffer)[:0]
		for _, chunk := range chunks {
			*buffer = slices.Grow(*buffer, chunk.RoughSize())
			*buffer = appendChunk(*buffer, chunk)
		}
		return buffer
	}, func(buffer *[]byte) error {
		defer buffers.Put(buffer)
		return write(*buffer)
	})
}
