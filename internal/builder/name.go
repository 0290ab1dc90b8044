package builder

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// validName keeps a name usable as a file name, a C identifier and a bare word in LOAD.
var validName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]{0,63}$`)

// reservedNames are DuckDB's own extensions and their aliases. LOAD does nothing, and says
// nothing, when an extension of the same name is already loaded.
var reservedNames = strings.Fields(`
	autocomplete avro aws azure core_functions delta ducklake encodings excel fts http httpfs https
	iceberg icu inet jemalloc json lance md motherduck mysql mysql_scanner odbc odbc_scanner parquet
	postgres postgres_scanner quack s3 shell spatial sqlite sqlite3 sqlite_scanner tpcds tpch
	uc_catalog ui unity_catalog vortex vss`)

// CheckName reports why name cannot be an extension's name. Letter case does not count.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot name an extension; give --name a letter followed by at most 63 "+
			"letters, digits and underscores", name)
	}
	if slices.Contains(reservedNames, strings.ToLower(name)) {
		return fmt.Errorf("%q is the name of one of DuckDB's own extensions; choose another with --name", name)
	}
	return nil
}
