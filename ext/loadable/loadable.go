// Package loadable is the host side of a .duckdb_extension file. It links no
// DuckDB. `pintail build` generates the program that uses it.
package loadable

import (
	"github.com/pintail-go/pintail/ext"
	_ "github.com/pintail-go/pintail/ext/loadable/internal/signals" // acts as the library is loaded
	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/udf"
)

// Serve makes a c-shared library an extension. Call it from an init function, and
// forward the C entry point NAME_init_c_api to pintail_extension_init. defs is
// called once for each database that loads the extension.
func Serve(name string, defs func() []ext.Def) {
	capi.Extension.Name = name
	capi.Extension.Specs = func() ([]udf.Spec, error) { return udf.Specs(defs()), nil }
}
