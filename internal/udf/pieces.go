package udf

import "github.com/pintail-go/pintail/internal/column"

// pieceBytes is about how much of its arguments a piece of a batch holds. Copies of
// that stay in cache, and a large constant is not copied 2,048 times at once.
const pieceBytes = 1 << 20

// offsetSink moves results further down.
type offsetSink struct {
	Sink
	offset int
}

func (*offsetSink) Storage(int) []byte { return nil }

func (s *offsetSink) Write(c column.Column, at int) error { return s.Sink.Write(c, s.offset+at) }

// cutter lends parts of a batch, each valid until the next.
type cutter struct {
	memory column.Memory
	part   Batch
	sink   offsetSink
}

func (c *cutter) cut(b *Batch, lo, hi int) *Batch {
	c.memory.Reset()
	c.sink = offsetSink{b.Out, lo}
	c.part = Batch{Args: column.Make[column.Column](&c.memory, len(b.Args)), Len: hi - lo, Out: &c.sink, Memory: &c.memory, Inspect: b.Inspect}
	for i := range b.Args {
		c.part.Args[i] = b.Args[i].Slice(lo, hi, &c.memory)
	}
	return &c.part
}

// each visits b in parts of the given number of rows. lo is where a part begins.
func (c *cutter) each(b *Batch, rows int, visit func(part *Batch, lo int) error) error {
	for lo := 0; lo < b.Len; lo += rows {
		if err := visit(c.cut(b, lo, min(b.Len, lo+rows)), lo); err != nil {
			return err
		}
	}
	return nil
}

// pieceRows returns how many rows hold about pieceBytes of the arguments that count.
func pieceRows(b *Batch, counts func(*Batch, int) bool) int {
	bytes := 0.0
	for i := range b.Args {
		if b.Args[i].Type.Size == 0 && counts(b, i) {
			bytes += b.Args[i].Weight()
		}
	}
	return max(1, int(float64(b.Len)*pieceBytes/max(bytes, pieceBytes)))
}

func everyArgument(*Batch, int) bool { return true }

// varying is for kernels, which copy no argument: their results are taken to grow with those that are not constant.
func varying(b *Batch, i int) bool { return !b.Args[i].IsConstant() }

// inPieces makes several calls for a batch whose arguments are large.
func inPieces(call Scalar, counts func(b *Batch, arg int) bool) Scalar {
	var pieces cutter
	return func(b *Batch) error {
		rows := pieceRows(b, counts)
		if rows >= b.Len {
			return call(b)
		}
		return pieces.each(b, rows, func(part *Batch, _ int) error { return call(part) })
	}
}

// TryTwin returns try_NAME for a scalar: the same function, but NULL where it would fail.
func TryTwin(f *Function) *Function {
	twin := &Function{Options: f.Options, Kind: f.Kind, Params: f.Params, Variadic: f.Variadic, Result: f.Result, Special: f.Special, Derived: true}
	twin.Name, twin.NeverFails = "try_"+f.Name, true
	twin.NewScalar = func() Scalar {
		call, halves := f.NewScalar(), new(cutter)
		var try func(b *Batch, lo, hi int) error
		try = func(b *Batch, lo, hi int) error {
			switch part, mid := halves.cut(b, lo, hi), (lo+hi)/2; {
			case f.catch(func() error { return call(part) }) == nil:
				return nil
			case mid == lo:
				return part.Out.Write(column.Nulls(b.Out.Type(), 1, part.Memory), 0)
			default:
				if err := try(b, lo, mid); err != nil {
					return err
				}
				return try(b, mid, hi)
			}
		}
		return func(b *Batch) error { return try(b, 0, b.Len) }
	}
	return twin
}
