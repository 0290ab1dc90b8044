package capi

// #include "bridge.h"
import "C"

import (
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"unsafe"

	"github.com/pintail-go/pintail/internal/udf"
)

const readFlag = 1

// file is a handle of DuckDB's file system. It has no positional read, so reads take turns.
type file struct {
	mutex  sync.Mutex
	handle C.duckdb_file_handle // nil once closed
	size   int64
}

func openFile(client C.duckdb_client_context, path string) (udf.File, error) {
	if strings.ContainsRune(path, 0) {
		return nil, fmt.Errorf("the path %q holds a NUL", path)
	}
	var text cStrings
	defer text.free()
	system, options := C.pt_client_context_get_file_system(client), C.pt_create_file_open_options()
	defer C.pt_destroy_file_system(&system)
	defer C.pt_destroy_file_open_options(&options)
	C.pt_file_open_options_set_flag(options, readFlag, true)
	var handle C.duckdb_file_handle
	if C.pt_file_system_open(system, text.add(path), options, &handle) != 0 || handle == nil {
		return nil, takeError(C.pt_file_system_error_data(system))
	}
	f := &file{handle: handle, size: int64(C.pt_file_handle_size(handle))}
	if f.size < 0 {
		defer f.Close()
		return nil, takeError(C.pt_file_handle_error_data(handle))
	}
	return f, nil
}

func (f *file) Size() int64 { return f.size }

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case f.handle == nil:
		return 0, fs.ErrClosed
	case offset < 0:
		return 0, fs.ErrInvalid
	case C.pt_file_handle_seek(f.handle, C.int64_t(offset)) != 0:
		return 0, takeError(C.pt_file_handle_error_data(f.handle))
	}
	for n < len(p) {
		got := int(C.pt_file_handle_read(f.handle, unsafe.Pointer(&p[n]), C.int64_t(len(p)-n)))
		if got < 0 {
			return n, takeError(C.pt_file_handle_error_data(f.handle))
		}
		if got == 0 {
			return n, io.EOF
		}
		n += got
	}
	return n, nil
}

func (f *file) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	handle := f.handle
	f.handle = nil
	C.pt_destroy_file_handle(&handle)
	return nil
}
