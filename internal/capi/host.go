// Package capi is the only package that talks to DuckDB's C API. It calls it
// through one table of function pointers, filled from the linked library or from
// the host that loaded the extension, so both run the same callbacks.
package capi

/*
#cgo CXXFLAGS: -std=c++17
#include "bridge.h"
*/
import "C"

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime/cgo"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
)

// host is everything that differs between versions of DuckDB. It is set once, with the table.
var host struct {
	version   string
	batchRows int
	// constantListItems: the child of a constant list may not have been flattened.
	constantListItems bool
	// runsExcludedRows: a function that is not volatile is run on a column's whole dictionary.
	runsExcludedRows bool
	// corruptsAggregates: windows and ORDER BY pass too few states.
	corruptsAggregates bool
	// cardinalityInverted: "not exact" is what makes a row count binding.
	cardinalityInverted bool
	// lacksEmptyStructs: a struct needs a field.
	lacksEmptyStructs bool
	// lastTypeID is the highest type that the C API can make.
	lastTypeID int
}

var hostMutex sync.Mutex

// version is major*10000 + minor*100 + patch.
type version int

func parseVersion(text string) (version, error) {
	var major, minor, patch int
	if _, err := fmt.Sscanf(text, "v%d.%d.%d", &major, &minor, &patch); err != nil || major*100+minor < 105 {
		return 0, fmt.Errorf("needs DuckDB 1.5.0 or later, but this is %s", text)
	}
	return version(major*10000 + minor*100 + patch), nil
}

func setHost(text string, v version) {
	if host.version != "" {
		return
	}
	host.version, host.batchRows = text, int(C.pt_vector_size())
	host.constantListItems, host.runsExcludedRows, host.corruptsAggregates = v < 20000, v < 20000, v < 20000
	host.cardinalityInverted, host.lacksEmptyStructs = v < 10506, v < 20000
	switch {
	case v < 10502:
		host.lastTypeID = 39
	case v < 20000:
		host.lastTypeID = 40
	default:
		host.lastTypeID = 42
	}
}

// UseLinked fills the table from an array of the functions of api.h, in order.
func UseLinked(functions unsafe.Pointer) {
	C.pt_use_linked((*unsafe.Pointer)(functions))
	text := C.GoString(C.pt_library_version())
	v, err := parseVersion(text)
	if err != nil {
		panic("pintail " + err.Error())
	}
	setHost(text, v)
}

func useHost(table *unsafe.Pointer) error {
	hostMutex.Lock()
	defer hostMutex.Unlock()
	text := C.GoString(C.pt_host_version(table))
	v, err := parseVersion(text)
	if err != nil {
		return err
	}
	if !C.pt_use_host(table, v < 10502) {
		return fmt.Errorf("already serves another copy of DuckDB (%s) in this process; load a copy of the file into this one", host.version)
	}
	setHost(text, v)
	return nil
}

// storable returns t with the types that this host lacks replaced by the nearest it has.
func storable(t *column.Type) *column.Type {
	return t.Replace(func(t *column.Type) *column.Type {
		if leaf, _ := t.Leaf(); leaf.ID <= host.lastTypeID {
			return t
		}
		if t.Kind == column.Geometry {
			return column.Named("BLOB")
		}
		return column.Named("TIMESTAMPTZ")
	})
}

// InCallback reports whether the caller was called by DuckDB.
func InCallback() bool { return bool(C.pt_in_callback()) }

// releaser is a Go value that DuckDB holds and destroys.
type releaser interface{ release() }

var liveHandles atomic.Int64

// LiveHandles returns the number of Go values that DuckDB holds, for tests of leaks.
func LiveHandles() int { return int(liveHandles.Load()) }

func newHandle(value releaser) C.uintptr_t {
	liveHandles.Add(1)
	return C.uintptr_t(cgo.NewHandle(value))
}

func newBox(value releaser) *C.pt_box { return C.pt_new_box(newHandle(value)) }

//export pintailRelease
func pintailRelease(handle C.uintptr_t) {
	value := cgo.Handle(handle).Value().(releaser)
	cgo.Handle(handle).Delete()
	defer liveHandles.Add(-1)
	defer func() { _ = recover() }() // a destructor has nobody to tell
	value.release()
}

// toC returns a message for C to free, or nil. DuckDB would cut it at a NUL and choke on invalid UTF-8.
func toC(err error) *C.char {
	if err == nil {
		return nil
	}
	return C.CString(strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", `\0`), "\uFFFD"))
}

// thrown takes over the message of a C++ exception, which DuckDB writes as JSON.
func thrown(message *C.char) error {
	if message == nil {
		return nil
	}
	defer C.free(unsafe.Pointer(message))
	var exception struct {
		Type    string `json:"exception_type"`
		Message string `json:"exception_message"`
	}
	text := C.GoString(message)
	if json.Unmarshal([]byte(text), &exception) == nil {
		text = exception.Type + " Error: " + exception.Message
	}
	return errors.New("could not be stored: " + text)
}

// cStrings makes C strings that are freed together.
type cStrings []*C.char

func (s *cStrings) add(text string) *C.char {
	*s = append(*s, C.CString(text))
	return (*s)[len(*s)-1]
}

func (s *cStrings) free() {
	for _, text := range *s {
		C.free(unsafe.Pointer(text))
	}
}

// takeString converts and frees a string that DuckDB allocated.
func takeString(text *C.char) string {
	defer C.pt_free(unsafe.Pointer(text))
	return C.GoString(text)
}

func takeError(data C.duckdb_error_data) error {
	defer C.pt_destroy_error_data(&data)
	return errors.New(C.GoString(C.pt_error_data_message(data)))
}
