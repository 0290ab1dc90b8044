package udf

import (
	"fmt"
	"strings"
	"sync"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// The most compiled values that a function keeps, and the most bytes of their arguments.
const (
	maxPrepared      = 1024
	maxPreparedBytes = 16 << 20
	// uncachedBatches is how long a thread does without the cache after one batch has overrun it.
	uncachedBatches = 64
)

// preparedCache compiles each argument once for all threads. It starts afresh when it is full.
type preparedCache[P, C any] struct {
	compile func(P) (C, error)
	mutex   sync.Mutex
	entries map[string]func() (C, error)
	bytes   int
}

func (c *preparedCache[P, C]) get(key string, argument *P, misses *int) (C, error) {
	c.mutex.Lock()
	entry, ok := c.entries[key]
	if !ok {
		*misses++
		if c.bytes += len(key); c.entries == nil || len(c.entries) >= maxPrepared || c.bytes > maxPreparedBytes {
			c.entries, c.bytes = map[string]func() (C, error){}, len(key)
		}
		value := *argument
		entry = sync.OnceValues(func() (C, error) { return c.compile(value) })
		c.entries[strings.Clone(key)] = entry
	}
	c.mutex.Unlock()
	failed := true
	defer func() {
		if failed { // it may succeed later, if it reads a file, say
			c.mutex.Lock()
			defer c.mutex.Unlock()
			delete(c.entries, key)
		}
	}()
	compiled, err := entry()
	failed = err != nil
	return compiled, err
}

type preparedArgs[A, P any] struct {
	A adapt.Vec[A]
	P adapt.Vec[P]
}

// DefinePrepared completes f as a row function whose second argument is compiled before use.
func DefinePrepared[P, C, A, R any](f *Function, compile func(P) (C, error), run func(C, A) (R, error)) error {
	cache := &preparedCache[P, C]{compile: compile}
	return defineScalar(f, Rows, func() (func(*Batch) error, Kernel[preparedArgs[A, P], adapt.Vec[R]]) {
		var keys []string // of the second argument: one for each row, or one for all
		uncached := 0
		identify := func(b *Batch) error {
			arg := &b.Args[1]
			if arg.IsConstant() && b.Args[0].Validity.NullCount() < b.Len { // else it must not be decoded at all
				*arg = arg.Slice(0, 1, b.Memory)
			}
			conformed, err := arg.Conform(arg.Type, column.Exact, b.Memory)
			if err != nil {
				return f.ArgumentError(1, err)
			}
			keys = conformed.Identities(false, b.Memory)
			if f.Params[1].Loose { // the same bytes may be of another type
				prefix := arg.Type.String()
				for i, key := range keys {
					keys[i] = prefix + key
				}
			}
			return nil
		}
		return identify, func(in *preparedArgs[A, P], out *adapt.Vec[R], rows nulls.Bitmap) (err error) {
			var compiled C
			last, misses := -1, 0
			uncached = max(0, uncached-1)
			for i := range rows.ValidRows() {
				if k := min(i, len(keys)-1); last < 0 || k != last && keys[k] != keys[last] {
					if uncached > 0 && len(keys) > 1 {
						compiled, err = compile(in.P.Values[k])
					} else if compiled, err = cache.get(keys[k], &in.P.Values[k], &misses); misses > maxPrepared {
						uncached = uncachedBatches
					}
					if err != nil {
						return f.ArgumentError(1, fmt.Errorf("is not usable: %w", err))
					}
					last = k
				}
				if out.Values[i], err = run(compiled, in.A.Values[i]); err != nil {
					return err
				}
			}
			return nil
		}
	})
}
