package udf

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// arrowArguments lends batches to a function as record batches.
//
// Arrow lets a function retain a batch, but DuckDB's memory dies with the call.
// So the first batches are copies. Only a function that released all of those is
// lent DuckDB's memory, and if it then keeps some, the query fails.
type arrowArguments struct {
	f        *Function
	schema   *arrow.Schema
	row      *column.Type
	hasAny   bool
	released atomic.Int64
	keeps    atomic.Bool
}

// trialBatches is how many copies a function must release before it is trusted.
const trialBatches = 2

var errKept = errors.New("kept its record batch after returning, but the memory is DuckDB's; release or copy what it retains")

func isAny(t *column.Type) bool { return t.Kind == column.Any }

func (f *Function) planArrowArguments(schema *arrow.Schema) (*arrowArguments, error) {
	if schema == nil {
		return nil, errors.New("the schema is nil")
	}
	row, err := column.TypeFromSchema(schema)
	if err != nil {
		return nil, err
	}
	for i, field := range row.Fields {
		declared, err := f.takes(i)
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		if !isAny(field.Type) && field.Type.Contains(isAny) {
			return nil, fmt.Errorf("argument %d has ext.Any inside another type; make the whole argument ext.Any", i+1)
		}
		if declared == nil {
			declared = field.Type
		}
		if err := f.addParam(Param{Name: field.Name, Type: declared}); err != nil {
			return nil, err
		}
	}
	f.Special = f.SeesNulls
	return &arrowArguments{f: f, schema: schema, row: row, hasAny: row.Contains(isAny)}, f.checkCounts()
}

// resolve returns the types of a batch, each ANY replaced by what it was given.
func (a *arrowArguments) resolve(b *Batch) (*column.Type, *arrow.Schema) {
	if !a.hasAny {
		return a.row, a.schema
	}
	row, fields := slices.Clone(a.row.Fields), a.schema.Fields()
	for i := range row {
		if isAny(row[i].Type) {
			row[i].Type = b.Args[i].Type.ForArrow()
			fields[i].Type = row[i].Type.Arrow
		}
	}
	metadata := a.schema.Metadata()
	return column.StructOf(row), arrow.NewSchema(fields, &metadata)
}

func (a *arrowArguments) lend(b *Batch, use func(arrow.RecordBatch) error) error {
	exporter := &column.Exporter{Memory: b.Memory, Copy: a.keeps.Load() || a.released.Load() < trialBatches}
	b.Memory.ExpectGarbage(8*b.Len + 512*len(b.Args)) // the result, and the objects around each array
	row, schema := a.resolve(b)
	args := column.OfChildren(row, nulls.AllValid(b.Len), b.Args)
	record, err := exporter.Record(&args, row, schema, column.Implicit)
	if err != nil {
		return err
	}
	err = use(record)
	record.Release()
	if b.Inspect != nil {
		b.Inspect(exporter.Live())
	}
	switch {
	case exporter.Live() > 0 && err == nil:
		if a.keeps.Store(true); !exporter.Copy {
			return errKept
		}
	case exporter.Copy && err == nil:
		a.released.Add(1)
	}
	return err
}

// DefineArrowKernel completes f as a scalar function on Arrow values.
func DefineArrowKernel(f *Function, schema *arrow.Schema, dt arrow.DataType, kernel func(arrow.RecordBatch) (arrow.Array, error)) error {
	args, err := f.planArrowArguments(schema)
	if err != nil {
		return err
	}
	result, err := column.TypeFromArrow(dt)
	if err != nil {
		return resultError(err)
	}
	declared, err := f.returns()
	switch {
	case err != nil:
		return fmt.Errorf("the result: %w", err)
	case declared == nil:
		declared = result
	case !column.Castable(result, declared, column.Exact):
		return resultError(fmt.Errorf("is %s, which cannot be declared as %s", result.Describe(), declared))
	}
	sees := []bool{f.SeesNulls}
	call := func(b *Batch) error {
		return args.lend(b, func(record arrow.RecordBatch) error {
			array, err := kernel(record)
			if err != nil {
				return err
			}
			if array == nil || array.Data() == nil {
				return errors.New("the result is nil or has been released")
			}
			defer array.Release()
			if !arrow.TypeEqual(array.DataType(), dt) {
				return fmt.Errorf("the result is Arrow %s, but %s was declared; cast it or declare that type", array.DataType(), dt)
			}
			if array.Len() != b.Len {
				return fmt.Errorf("the result has %d rows for %d rows of input", array.Len(), b.Len)
			}
			return resultError(writeArray(array, result, wanted(b, sees), b))
		})
	}
	f.Kind, f.NewScalar = ScalarKind, func() Scalar { return inPieces(f.forgivingNulls(call), everyArgument) }
	return f.setResult(declared)
}

func writeArray(array arrow.Array, t *column.Type, rows nulls.Bitmap, b *Batch) (err error) {
	defer column.RecoverMalformed(&err)
	c := column.FromArrow(array.Data(), t, b.Memory)
	return b.Out.Write(c.Masked(rows, b.Memory), 0)
}

// DefineArrowMap is DefineMap on record batches.
func DefineArrowMap(f *Function, in, out *arrow.Schema, transform func(arrow.RecordBatch) (arrow.RecordBatch, error)) error {
	f.SeesNulls, f.Volatile = true, true
	args, err := f.planArrowArguments(in)
	if err != nil {
		return err
	}
	result, err := newArrowRows(out)
	if err != nil {
		return fmt.Errorf("the result: %w", err)
	}
	call := func(b *Batch) error {
		return args.lend(b, func(record arrow.RecordBatch) error {
			mapped, err := transform(record)
			switch {
			case err != nil:
				return err
			case mapped == nil:
				return emitMapped(column.Nulls(result.stored, 0, b.Memory), b)
			}
			defer mapped.Release()
			rows, err := result.describe(mapped, result.all, b.Memory)
			if err != nil {
				return fmt.Errorf("the result: %w", err)
			}
			return emitMapped(rows, b)
		})
	}
	f.Kind, f.Result, f.NewScalar = MapKind, column.ListOf(result.stored), func() Scalar { return inPieces(call, everyArgument) }
	return nil
}

// arrowRows is the schema of record batches that go to DuckDB.
type arrowRows struct {
	schema      *arrow.Schema
	row, stored *column.Type
	all         []int
}

func newArrowRows(schema *arrow.Schema) (*arrowRows, error) {
	if schema == nil || schema.NumFields() == 0 {
		return nil, errors.New("the schema has no columns")
	}
	row, err := column.TypeFromSchema(schema)
	if err != nil {
		return nil, err
	}
	if err := column.CheckNames(row.Fields); err != nil {
		return nil, fmt.Errorf("the schema %w", err)
	}
	stored := slices.Clone(row.Fields)
	for i, f := range stored {
		if stored[i].Type, err = f.Type.SQL(); err == nil && f.Type.Contains(isAny) {
			err = errors.New("is ANY, which only an argument can be")
		}
		if f.Name != "" && !column.UsableName(f.Name) { // DuckDB makes up a name for an empty one
			err = errors.New("has a name that holds a NUL or is not UTF-8")
		}
		if err != nil {
			return nil, fmt.Errorf("column %q %w", f.Name, err)
		}
	}
	return &arrowRows{schema, row, column.StructOf(stored), column.Sequence(0, len(stored), nil)}, nil
}

// describe returns the given columns of a record batch, found by name, as a column of structs.
func (r *arrowRows) describe(record arrow.RecordBatch, columns []int, m *column.Memory) (_ column.Column, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a record batch is malformed: %v", cause)
		}
	}()
	n := int(record.NumRows())
	children := column.Make[column.Column](m, len(columns))
	for k, i := range columns {
		field, source := r.row.Fields[i], i
		if int(record.NumCols()) != len(r.row.Fields) {
			source = k
		}
		if source >= int(record.NumCols()) || record.ColumnName(source) != field.Name {
			if source, err = column.NamesOf(record).Find(field.Name); err != nil {
				return column.Column{}, fmt.Errorf("a record batch %w", err)
			}
		}
		array := record.Column(source)
		if dt := array.DataType(); dt != field.Type.Arrow && !arrow.TypeEqual(dt, field.Type.Arrow) {
			return column.Column{}, fmt.Errorf("column %q is Arrow %s in a record batch, but %s in the schema", field.Name, dt, field.Type.Arrow)
		}
		whole := column.FromArrow(array.Data(), field.Type, m)
		_ = column.Sized(whole.Len)[:n]
		children[k] = whole.Slice(0, n, m)
	}
	return column.OfChildren(r.row, nulls.AllValid(n), children), nil
}
