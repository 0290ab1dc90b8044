package sqltests

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-go/pintail/internal/testfile"
)

// maxConcurrentIterations bounds the threads and connections of one concurrent loop.
const maxConcurrentIterations = 256

const (
	signedTypes   = "tinyint smallint integer bigint hugeint "
	unsignedTypes = "utinyint usmallint uinteger ubigint uhugeint "
	numericTypes  = signedTypes + unsignedTypes + "float double "
)

// itemGroups are the items of a foreach that stand for several.
var itemGroups = map[string]string{
	"<signed>":      signedTypes,
	"<unsigned>":    unsignedTypes,
	"<integral>":    signedTypes + unsignedTypes,
	"<numeric>":     numericTypes,
	"<alltypes>":    numericTypes + "bool interval varchar",
	"<compression>": "none uncompressed rle bitpacking dictionary fsst dict_fsst alp alprd",
	// Columns of DuckDB's test_all_types().
	"<all_types_columns>": `bool tinyint smallint int bigint hugeint uhugeint utinyint usmallint uint ubigint
		date time timestamp timestamp_s timestamp_ms timestamp_ns time_tz timestamp_tz float double
		dec_4_1 dec_9_4 dec_18_6 dec38_10 uuid interval varchar blob bit small_enum medium_enum large_enum
		int_array double_array date_array timestamp_array timestamptz_array varchar_array nested_int_array
		struct struct_of_arrays array_of_structs map union fixed_int_array fixed_varchar_array
		fixed_nested_int_array fixed_nested_varchar_array fixed_struct_array struct_of_fixed_array
		fixed_array_of_int_list list_of_fixed_int_array`,
}

func (r *fileRun) loop(ctx context.Context, in scope, loop *testfile.Loop) error {
	values, err := r.loopValues(ctx, loop)
	if err != nil {
		return err
	}
	if loop.Concurrent {
		return r.concurrently(ctx, in, loop, values)
	}
	for value := range values {
		if err := r.iteration(ctx, in, loop, value); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileRun) concurrently(ctx context.Context, in scope, loop *testfile.Loop, values iter.Seq[string]) error {
	// The first failure must not be the cause that stops the others, which would each add their place to it.
	group, failed := errgroup.WithContext(context.Background())
	groupCtx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(failed, stop)
	group.SetLimit(maxConcurrentIterations)
	for value := range values {
		group.Go(func() (err error) {
			own := in
			if own.conn, err = r.session.connect(groupCtx); err != nil {
				return err
			}
			defer own.conn.Close()
			return r.iteration(groupCtx, own, loop, value)
		})
		if groupCtx.Err() != nil {
			break
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (r *fileRun) iteration(ctx context.Context, in scope, loop *testfile.Loop, value string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	names, values := strings.Split(loop.Variable, ","), []string{r.variables.expand(value, in.loops)}
	if len(names) > 1 {
		if values = strings.Split(values[0], ","); len(values) != len(names) {
			return fmt.Errorf("the item %s needs one value for each of %s", value, loop.Variable)
		}
	}
	in.loops = slices.Clip(in.loops)
	for i, name := range names {
		in.loops = append(in.loops, binding{name, values[i]})
	}
	if err := r.records(ctx, in, loop.Body); !errors.Is(err, errContinue) {
		return err
	}
	return nil
}

func (r *fileRun) loopValues(ctx context.Context, loop *testfile.Loop) (iter.Seq[string], error) {
	if loop.Items == nil {
		return func(yield func(string) bool) {
			for i := loop.From; i < loop.To; i++ {
				if !yield(strconv.Itoa(i)) {
					return
				}
			}
		}, nil
	}
	var values []string
	for _, item := range loop.Items {
		listed, isReference, err := r.sqlVariable(ctx, item, "unnest(%s::VARCHAR[])")
		if err != nil {
			return nil, err
		}
		if group, ok := itemGroups[strings.ToLower(item)]; ok {
			values = append(values, strings.Fields(group)...)
		} else if isReference {
			values = append(values, listed...)
		} else if i := slices.Index(values, item[1:]); item[0] == '!' && i >= 0 {
			values = slices.Delete(values, i, i+1)
		} else {
			values = append(values, item)
		}
	}
	return slices.Values(values), nil
}

func describeLoops(loops []binding) string {
	parts := make([]string, len(loops))
	for i, variable := range loops {
		parts[i] = variable.name + "=" + variable.value
	}
	return strings.Join(parts, ", ")
}
