package duck

import (
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

// target is a Go column and the result's column that fills it.
type target struct {
	ref    plan.Ref
	source int
	arena  *column.Arena // for what the values point to, if they are copies
}

func (t target) blame(rows *column.Column, err error) error {
	return fmt.Errorf("duck: column %q %w", rows.Type.Fields[t.source].Name, err)
}

// bindFrame pairs the columns of *frame with those of a result, by name.
func bindFrame(frame any, result *capi.Result) ([]target, error) {
	p, err := plan.FrameOf(reflect.TypeOf(frame).Elem())
	if err != nil {
		return nil, fmt.Errorf("duck: the frame %w", err)
	}
	if len(p.Members) == 0 {
		return nil, fmt.Errorf("duck: the frame %s has no exported columns", p.Go)
	}
	targets := make([]target, len(p.Members))
	for i, member := range p.Members {
		source, err := result.Row.Find(member.Name)
		if err != nil {
			return nil, fmt.Errorf("duck: the result %w", err)
		}
		if err := result.Unsupported[source]; err != nil {
			return nil, fmt.Errorf("duck: %w", err)
		}
		targets[i] = target{ref: p.At(frame).Member(i), source: source}
	}
	return targets, nil
}

// decode applies step to each target and its column of rows.
func decode(targets []target, rows *column.Column, step func(plan.Ref, *column.Column) error) error {
	for _, t := range targets {
		if err := step(t.ref, &rows.Children[t.source]); err != nil {
			return t.blame(rows, err)
		}
	}
	return nil
}

// Fetch runs a query and returns its result as contiguous columns that the caller
// owns. F is a struct of columns, such as adapt.Vec, which bind to the result's by
// name; the result may have others. A column with no NULL has no bitmap, and a NULL
// row holds the zero value.
func Fetch[F any](ctx context.Context, q Querier, query string, args ...any) (F, error) {
	var frame, none F
	err := withResult(ctx, q, query, args, false, func(result *capi.Result) error {
		targets, err := bindFrame(&frame, result)
		if err != nil {
			return err
		}
		return collect(ctx, result, targets)
	})
	if err != nil {
		return none, err
	}
	return frame, nil
}

// FetchColumns is [Fetch] without a struct. Each value is an adapt.Vec whose type
// follows from the column's SQL type alone: adapt.Vec[int64] for a BIGINT,
// adapt.Vec[[]any] for a list. docs/types.md lists them.
func FetchColumns(ctx context.Context, q Querier, query string, args ...any) (map[string]any, error) {
	columns := map[string]any{}
	err := withResult(ctx, q, query, args, false, func(result *capi.Result) error {
		var targets []target
		for i, field := range result.Row.Fields {
			p, err := plan.Natural(field.Type)
			if err == nil {
				err = result.Unsupported[i]
			}
			if err != nil {
				return fmt.Errorf("duck: %w", err)
			}
			columns[field.Name] = reflect.New(p.Go).Interface()
			targets = append(targets, target{ref: p.At(columns[field.Name]), source: i})
		}
		return collect(ctx, result, targets)
	})
	if err != nil {
		return nil, err
	}
	for name, pointer := range columns {
		columns[name] = reflect.ValueOf(pointer).Elem().Interface()
	}
	return columns, nil
}

// Batches is [Fetch] as a stream, in constant memory. Each frame is a read-only view
// of DuckDB's memory, its strings too, and is valid until the loop goes on or ends.
// An error is the last thing yielded. The connection is busy throughout the loop, and
// its streaming_buffer_size, unless the user has set it, is left at a size that stays in cache.
func Batches[F any](ctx context.Context, q Querier, query string, args ...any) iter.Seq2[*F, error] {
	return func(yield func(*F, error) bool) {
		frame, stopped := new(F), false
		err := withResult(ctx, q, query, args, true, func(result *capi.Result) error {
			defer func() { *frame = *new(F) }()
			targets, err := bindFrame(frame, result)
			if err != nil {
				return err
			}
			decoder, empty := plan.Decoder{}, column.Nulls(result.Row, 0, nil)
			if err := decode(targets, &empty, decoder.View); err != nil {
				return err
			}
			return eachChunk(ctx, result, func(chunk *capi.Chunk) (bool, error) {
				decoder.Memory = chunk.Memory()
				if err := decode(targets, &chunk.Rows, decoder.View); err != nil {
					return false, err
				}
				stopped = !yield(frame, nil)
				return !stopped, nil
			})
		})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}
