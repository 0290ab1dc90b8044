package capi

// #include "bridge.h"
import "C"

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/udf"
)

// arrowFormats are the Arrow formats that DuckDB imports without a copy, as these very types.
var arrowFormats = map[string]string{
	"TINYINT": "c", "SMALLINT": "s", "INTEGER": "i", "BIGINT": "l",
	"UTINYINT": "C", "USMALLINT": "S", "UINTEGER": "I", "UBIGINT": "L",
	"FLOAT": "f", "DOUBLE": "g", "DATE": "tdD",
	"TIMESTAMP_S": "tss:", "TIMESTAMP_MS": "tsm:", "TIMESTAMP": "tsu:", "TIMESTAMP_NS": "tsn:", "TIMESTAMPTZ": "tsu:UTC",
}

// importer is what DuckDB's Arrow import needs. Its connection is to a private,
// empty database, since holding one of the user's would keep that from closing.
type importer struct {
	connection C.duckdb_connection
	schemas    map[*column.Type]C.duckdb_arrow_converted_schema
}

// sharedImporter has no schemas if the database cannot be opened; columns are then copied.
var sharedImporter = sync.OnceValue(func() (im importer) {
	var text cStrings
	defer text.free()
	var config C.duckdb_config
	C.pt_create_config(&config)
	defer C.pt_destroy_config(&config)
	for _, setting := range [][2]string{{"threads", "1"}, {"enable_external_access", "false"}, {"autoload_known_extensions", "false"}} {
		C.pt_set_config(config, text.add(setting[0]), text.add(setting[1]))
	}
	var database C.duckdb_database
	var connection C.duckdb_connection
	if C.pt_open_ext(nil, &database, config, nil) != 0 || C.pt_connect(database, &connection) != 0 {
		return im
	}
	im = importer{connection, map[*column.Type]C.duckdb_arrow_converted_schema{}}
	for name, format := range arrowFormats {
		im.schemas[column.Named(name)] = C.pt_arrow_schema(connection, text.add(format))
	}
	return im
})

// lease is a sink's reference to the box that keeps one column of one record batch alive.
type lease struct {
	owner udf.Retainer
	box   *C.pt_box
}

func (l *lease) drop() {
	if l.box != nil {
		C.pt_release_box(l.box)
	}
	*l = lease{}
}

// loan is memory that DuckDB points into.
type loan struct {
	owner  udf.Retainer
	pinner runtime.Pinner
}

func (l *loan) release() {
	l.pinner.Unpin()
	l.owner.Release()
}

func (s *sink) Share(c column.Column, owner udf.Retainer) bool {
	if c.Layout != column.Values || s.t.Size == 0 || !c.Type.SameValues(s.t) {
		return false
	}
	if _, err := c.Conform(s.t, column.Exact, s.memory); err != nil {
		return false
	}
	im := sharedImporter()
	schema := im.schemas[s.t]
	if schema == nil {
		return false
	}
	if s.lease.owner != owner {
		s.lease.drop()
		owner.Retain()
		lent := &loan{owner: owner}
		lent.pinner.Pin(&c.Data[0]) // the whole buffer, so later slices of it too
		s.lease = lease{owner, newBox(lent)}
	}
	if !C.pt_share(im.connection, schema, s.vector.vector, (*C.char)(unsafe.Pointer(&c.Data[0])), C.idx_t(c.Len), s.lease.box) {
		return false
	}
	s.vector.data, s.vector.validity = unsafe.Pointer(&c.Data[0]), nil
	return writeValidity(&s.vector, &c, 0) == nil
}
