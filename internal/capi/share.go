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
var arrowFormats = func() map[*column.Type]string {
	formats := map[*column.Type]string{}
	for name, format := range map[string]string{
		"TINYINT": "c", "SMALLINT": "s", "INTEGER": "i", "BIGINT": "l",
		"UTINYINT": "C", "USMALLINT": "S", "UINTEGER": "I", "UBIGINT": "L",
		"FLOAT": "f", "DOUBLE": "g", "DATE": "tdD", "VARCHAR": "u", "BLOB": "z",
		"TIMESTAMP_S": "tss:", "TIMESTAMP_MS": "tsm:", "TIMESTAMP": "tsu:", "TIMESTAMP_NS": "tsn:", "TIMESTAMPTZ": "tsu:UTC",
	} {
		formats[column.Named(name)] = format
	}
	return formats
}()

// importer is what DuckDB's Arrow import needs. Its connection is to a private,
// empty database, since holding one of the user's would keep that from closing.
type importer struct {
	database   C.duckdb_database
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
	im = importer{database, connection, map[*column.Type]C.duckdb_arrow_converted_schema{}}
	for t, format := range arrowFormats {
		im.schemas[t] = C.pt_arrow_schema(connection, text.add(format))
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

const (
	// worthLending is the fewest bytes that are quicker lent than copied.
	worthLending = 4 << 10
	// DuckDB's import is slow for each string, so short ones are quicker copied.
	shortText = 100
)

func (s *sink) Share(c column.Column, owner udf.Retainer, checked bool) (bool, error) {
	var lists []column.Column
	t := s.t
	for t.Kind == column.List && c.Type.Kind == column.List && c.Layout == column.Offsets {
		spans, items, ok := c.ItemsInPlace(s.memory)
		if !ok {
			return false, nil
		}
		lists = append(lists, column.OfLists(t, spans, c.Validity, items, s.memory))
		c, t = items, t.Item()
	}
	isText, isFixed := c.Layout == column.Offsets && t.IsText(), c.Layout == column.Values && t.Size > 0
	if !isText && !isFixed || !c.Type.SameValues(t) || arrowFormats[t] == "" {
		return false, nil
	}
	lend := len(c.Data) >= worthLending
	if isText {
		lend = c.Width == 4 && len(c.Block()) > max(worthLending, shortText*c.Len) &&
			column.Ascend(column.As[int32](c.Data)) // DuckDB follows them unchecked
	}
	if !checked {
		if _, err := c.Conform(t, column.Exact, s.memory); err != nil {
			return false, nil // writing it says where the fault lies
		}
	}
	v := s.vector
	for i := range lists {
		var err error
		if v, err = writeLists(&v, &lists[i], 0); err != nil {
			return true, err
		}
	}
	if lend && s.lend(&v, &c, t, owner) {
		return true, writeValidity(&v, &c, 0)
	}
	return true, write(&v, &c, 0, s.memory)
}

// lend points a vector at the values of c, or reports false.
func (s *sink) lend(v *C.pt_vector, c *column.Column, t *column.Type, owner udf.Retainer) bool {
	im := sharedImporter()
	schema := im.schemas[t]
	if schema == nil {
		return false
	}
	data, text := (*C.char)(unsafe.Pointer(&c.Data[0])), (*C.char)(unsafe.Pointer(unsafe.SliceData(c.Extra)))
	if s.lease.owner != owner {
		s.lease.drop()
		owner.Retain()
		lent := &loan{owner: owner}
		lent.pinner.Pin(data) // the whole buffer, so later slices of it too
		if text != nil {
			lent.pinner.Pin(text)
		}
		s.lease = lease{owner, newBox(lent)}
	}
	if !C.pt_share(im.connection, schema, v.vector, data, text, C.idx_t(c.Len), s.lease.box) {
		return false
	}
	v.validity = nil
	return true
}
