package differential

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"reflect"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

type (
	choice[T any] struct {
		C    adapt.Vec[bool]
		A, B adapt.Vec[T]
	}
	lists[T any] struct{ L adapt.List[adapt.Vec[T]] }
	// Rows is the columns of a map, a table and a fetch.
	Rows[T any] struct {
		ID adapt.Vec[int64]
		A  adapt.Vec[T]
	}
)

func goFamily[T any]() Family {
	return Family{Type: TypeFor[T](), Detail: reflect.TypeFor[T]().String(), defs: func(suffix string) []ext.Def {
		return []ext.Def{
			ext.Func3("row_pick"+suffix, pick[T]),
			ext.Func3("null_pick"+suffix, pick[sql.Null[T]]).NeverFails(),
			ext.Try2("risky"+suffix, risky[T]),
			ext.Func1("row_weigh"+suffix, func(a T) int64 { return Weigh(a) }),
			ext.Variadic("row_list"+suffix, func(all ...sql.Null[T]) []sql.Null[T] { return all }),
			ext.Prepare("prepared"+suffix, func(p T) (T, error) { return p, nil }, func(p T, _ bool) T { return p }),
			ext.Kernel("kernel_pick"+suffix, pickKernel[T]).NeverFails(),
			ext.Kernel("seeing_pick"+suffix, pickKernel[T]).SeesNulls(),
			ext.Kernel("fussy_pick"+suffix, fussyKernel[T]),
			ext.Kernel("volatile_pick"+suffix, fussyKernel[T]).Volatile(),
			ext.Kernel("kernel_reverse"+suffix, reverseKernel[T]),
			ext.Aggregate2("latest"+suffix, (*latest[T]).add, (*latest[T]).merge, func(l *latest[T]) T { return l.value }),
			ext.Aggregate("collect"+suffix, (*collected[T]).add, (*collected[T]).merge, func(c *collected[T]) []sql.Null[T] { return *c }),
			ext.Map("copies"+suffix, copies[T]),
			ext.Table("unpack"+suffix, unpackArgs[T]{Batch: 2048}, unpackArgs[T].scan),
		}
	}}
}

func pick[T any](c bool, a, b T) T {
	if c {
		return a
	}
	return b
}

var errRefused = errors.New("c is false")

func risky[T any](c bool, a T) (T, error) { return a, pick(c, nil, errRefused) }

// pickKernel takes a NULL c for false.
func pickKernel[T any](in *choice[T], out *adapt.Vec[T]) error {
	for i := range out.Values {
		from := pick(!in.C.IsNull(i) && in.C.Values[i], &in.A, &in.B)
		if out.Values[i] = from.Values[i]; from.IsNull(i) {
			out.SetNull(i)
		}
	}
	return nil
}

// fussyKernel fails on a batch with NULLs, after writing results, so it is called again without them.
func fussyKernel[T any](in *choice[T], out *adapt.Vec[T]) error {
	if err := pickKernel(in, out); err != nil || !out.Validity.HasNulls() {
		return err
	}
	return errors.New("a NULL")
}

func appendRow[T any](to, from *adapt.Vec[T], i int) {
	if from.IsNull(i) {
		to.AppendNull()
	} else {
		to.Append(from.Values[i])
	}
}

func reverseKernel[T any](in *lists[T], out *adapt.List[adapt.Vec[T]]) error {
	for i := out.Len() - 1; i >= 0; i-- {
		lo, hi := in.L.Range(i)
		out.Spans[i] = adapt.Span{Offset: out.Items.Len(), Length: hi - lo}
		for k := hi - 1; k >= lo; k-- {
			appendRow(&out.Items, &in.L.Items, k)
		}
	}
	return nil
}

// latest is arg_max. It lives in DuckDB's memory if T has no pointers.
type latest[T any] struct {
	seen  bool
	id    int64
	value T
}

func (l *latest[T]) add(id int64, value T) { l.merge(&latest[T]{true, id, value}) }

func (l *latest[T]) merge(from *latest[T]) {
	if !l.seen || from.id > l.id {
		*l = *from
	}
}

// collected is list.
type collected[T any] []sql.Null[T]

func (c *collected[T]) add(value sql.Null[T])    { *c = append(*c, value) }
func (c *collected[T]) merge(from *collected[T]) { *c = append(*c, *from...) }

// copies gives each row id % 3 times.
func copies[T any](in, out *Rows[T]) error {
	for i, id := range in.ID.Values {
		for range id % 3 {
			out.ID.Append(id)
			appendRow(&out.A, &in.A, i)
		}
	}
	return nil
}

// unpackArgs is unnest with positions, in three parts.
type unpackArgs[T any] struct {
	Items []sql.Null[T]
	Batch int `pintail:"batch,named"`
}

func (a unpackArgs[T]) scan() (ext.Scan[Rows[T]], error) {
	const parts = 3
	return ext.Scan[Rows[T]]{Parts: parts, Rows: int64(len(a.Items)), Open: func(_ context.Context, part int) (ext.Reader[Rows[T]], error) {
		next, end := len(a.Items)*part*part/(parts*parts), len(a.Items)*(part+1)*(part+1)/(parts*parts)
		return ext.ReaderFunc[Rows[T]](func(out *Rows[T]) (int, error) {
			n := min(a.Batch, out.ID.Len(), end-next)
			for i, item := range a.Items[next:][:n] {
				if out.ID.Values[i], out.A.Values[i] = int64(next+i), item.V; !item.Valid {
					out.A.SetNull(i)
				}
			}
			if next += n; next == end {
				return n, io.EOF
			}
			return n, nil
		}), nil
	}}, nil
}
