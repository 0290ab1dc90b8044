package sqltext

/*
void pintailBatchBind(void *info);
void pintailBatchInit(void *info);
void pintailBatchScan(void *info, void *output);

#include <stdlib.h>
*/
import "C"

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// batchScanName names the table function whose rows are the cast columns of an offered batch.
const batchScanName = "pintail_result_batch"

type batchScan struct {
	batch *Batch
	next  int
}

var (
	offered     sync.Map // uint64 to *batchScan
	lastOfferID atomic.Uint64
)

// offerBatch lets one query scan batch, by passing id to the table function.
func offerBatch(batch *Batch) (id uint64, withdraw func()) {
	id = lastOfferID.Add(1)
	offered.Store(id, &batchScan{batch: batch})
	return id, func() { offered.Delete(id) }
}

func registerBatchScan(conn bindings.Connection) error {
	function := bindings.CreateTableFunction()
	defer bindings.DestroyTableFunction(&function)
	idType := bindings.CreateLogicalType(bindings.TypeUBigInt)
	defer bindings.DestroyLogicalType(&idType)
	bindings.TableFunctionSetName(function, batchScanName)
	bindings.TableFunctionAddParameter(function, idType)
	bindings.TableFunctionSetBind(function, C.pintailBatchBind)
	bindings.TableFunctionSetInit(function, C.pintailBatchInit)
	bindings.TableFunctionSetFunction(function, C.pintailBatchScan)
	if bindings.RegisterTableFunction(conn, function) == bindings.StateError {
		return errors.New("DuckDB refused to register " + batchScanName)
	}
	return nil
}

//export pintailBatchBind
func pintailBatchBind(raw unsafe.Pointer) {
	info := bindings.BindInfo{Ptr: raw}
	argument := bindings.BindGetParameter(info, 0)
	defer bindings.DestroyValue(&argument)
	var id uint64
	if !bindings.IsNullValue(argument) {
		id = bindings.GetUInt64(argument)
	}
	scan, ok := offered.Load(id)
	if !ok {
		bindings.BindSetError(info, batchScanName+" is internal to Pintail")
		return
	}
	result := scan.(*batchScan).batch.result
	for _, column := range result.cast {
		bindings.BindAddResultColumn(info, "c"+strconv.Itoa(column), result.types[column])
	}
	data := C.malloc(8)
	*(*uint64)(data) = id
	bindings.BindSetBindData(info, data, C.free)
}

//export pintailBatchInit
func pintailBatchInit(unsafe.Pointer) {}

//export pintailBatchScan
func pintailBatchScan(rawInfo, rawOutput unsafe.Pointer) {
	found, ok := offered.Load(*(*uint64)(bindings.FunctionGetBindData(bindings.FunctionInfo{Ptr: rawInfo})))
	if !ok {
		return
	}
	scan := found.(*batchScan)
	if scan.next == len(scan.batch.fetched) {
		return
	}
	chunk, output := scan.batch.fetched[scan.next], bindings.DataChunk{Ptr: rawOutput}
	scan.next++
	for i, column := range scan.batch.result.cast {
		bindings.VectorReferenceVector(bindings.DataChunkGetVector(output, bindings.IdxT(i)),
			bindings.DataChunkGetVector(chunk, bindings.IdxT(column)))
	}
	bindings.DataChunkSetSize(output, bindings.DataChunkGetSize(chunk))
}
