//go:build duckdb_arrow

package peer

/*
#include <stdint.h>
#include <stdlib.h>
void benchConvertingCall(void *info, void *input, void *output);
*/
import "C"

import (
	"database/sql"
	"fmt"
	"runtime/cgo"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/duckdb/duckdb-go/v2/arrowmapping"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

type converting struct {
	options arrowmapping.ArrowOptions
	schema  *arrow.Schema
	kernel  func(arrow.RecordBatch) (arrow.Array, error)
}

// RegisterConverting registers an Arrow kernel from DOUBLEs to a DOUBLE that gets each batch from
// duckdb_data_chunk_to_arrow. Its result takes the quickest way back, a plain copy.
func RegisterConverting(conn *sql.Conn, name string, schema *arrow.Schema, kernel func(arrow.RecordBatch) (arrow.Array, error)) (release func(), err error) {
	c := &converting{schema: schema, kernel: kernel}
	handle := (*cgo.Handle)(C.malloc(C.sizeof_uintptr_t))
	*handle = cgo.NewHandle(c)
	release = func() {
		arrowmapping.DestroyArrowOptions(&c.options)
		handle.Delete()
		C.free(unsafe.Pointer(handle))
	}

	double := mapping.CreateLogicalType(mapping.TypeDouble)
	defer mapping.DestroyLogicalType(&double)
	err = withNative(conn, func(native mapping.Connection) error {
		arrowmapping.ConnectionGetArrowOptions(native, &c.options)
		return registerScalar(native, name, schema.NumFields(), double, double, unsafe.Pointer(handle), C.benchConvertingCall)
	})
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

//export benchConvertingCall
func benchConvertingCall(infoPointer, input, output unsafe.Pointer) {
	info := mapping.FunctionInfo{Ptr: infoPointer}
	c := (*cgo.Handle)(mapping.ScalarFunctionGetExtraInfo(info)).Value().(*converting)
	if err := c.call(mapping.DataChunk{Ptr: input}, mapping.Vector{Ptr: output}); err != nil {
		mapping.ScalarFunctionSetError(info, err.Error())
	}
}

func (c *converting) call(input mapping.DataChunk, output mapping.Vector) error {
	batch, failure := arrowmapping.DataChunkToArrowArray(c.options, c.schema, input)
	if failure.Ptr != nil {
		defer mapping.DestroyErrorData(&failure)
		if mapping.ErrorDataHasError(failure) {
			return fmt.Errorf("converting a batch: %s", mapping.ErrorDataMessage(failure))
		}
	}
	defer batch.Release()
	result, err := c.kernel(batch)
	if err != nil {
		return err
	}
	defer result.Release()
	n := result.Len()
	copy(unsafe.Slice((*float64)(mapping.VectorGetData(output)), n), result.(*array.Float64).Float64Values())
	if result.NullN() > 0 {
		mapping.VectorEnsureValidityWritable(output)
		validity := unsafe.Slice((*byte)(mapping.VectorGetValidity(output)), bitutil.BytesForBits(int64(n)))
		bitutil.CopyBitmap(result.NullBitmapBytes(), result.Data().Offset(), n, validity, 0)
	}
	return nil
}
