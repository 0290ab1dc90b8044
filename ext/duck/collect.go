package duck

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

const (
	// rowsPerCopier is how many rows make another goroutine worth starting.
	rowsPerCopier = 16 * 2048
	// maxCopiers is about as many as DuckDB, which hands out one chunk at a time, keeps busy.
	maxCopiers = 4
)

// collector copies a result into Go columns. Goroutines take turns to fetch a
// chunk and claim its rows, and then copy them side by side.
type collector struct {
	result  *capi.Result
	targets []target
	turn    sync.Mutex
}

func collect(ctx context.Context, result *capi.Result, targets []target) error {
	// No rows still check the types.
	decoder, empty := plan.Decoder{Copy: true}, column.Nulls(result.Row, 0, nil)
	if err := decode(targets, &empty, decoder.Append); err != nil {
		return err
	}
	rows := result.Rows()
	for _, t := range targets {
		t.ref.Reserve(rows)
	}
	c := &collector{result: result, targets: targets}
	if rows < 2*rowsPerCopier {
		return c.copyChunks(ctx)
	}
	copiers, ctx := errgroup.WithContext(ctx)
	for range min(rows/rowsPerCopier, runtime.GOMAXPROCS(0), maxCopiers) {
		copiers.Go(func() error { return c.copyChunks(ctx) })
	}
	return copiers.Wait()
}

// claim is rows of a Vec that are still to be filled.
type claim struct {
	target
	at int
}

func (c *collector) copyChunks(ctx context.Context) error {
	var chunk capi.Chunk
	defer chunk.Close()
	decoder := plan.Decoder{Memory: chunk.Memory(), Copy: true}
	var claims []claim
	for ctx.Err() == nil {
		chunk.Close()
		more, err := c.next(&chunk, &decoder, &claims)
		if !more || err != nil {
			return err
		}
		for _, claimed := range claims {
			if err := decoder.Fill(claimed.ref, claimed.at, &chunk.Rows.Children[claimed.source]); err != nil {
				return claimed.blame(&chunk.Rows, err)
			}
		}
	}
	return ctx.Err()
}

// next fetches a chunk and claims its rows. Columns that cannot be claimed are copied at once.
func (c *collector) next(chunk *capi.Chunk, decoder *plan.Decoder, claims *[]claim) (more bool, err error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if more, err = c.result.Next(chunk); !more {
		return false, err
	}
	*claims = (*claims)[:0]
	for _, t := range c.targets {
		rows := &chunk.Rows.Children[t.source]
		if at, ok := t.ref.Claim(rows); ok {
			*claims = append(*claims, claim{t, at})
		} else if err := decoder.Append(t.ref, rows); err != nil {
			return false, t.blame(&chunk.Rows, err)
		}
	}
	return true, nil
}
