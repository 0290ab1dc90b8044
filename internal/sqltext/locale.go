package sqltext

/*
#include <stdlib.h>

// The bindings do not wrap this function.
void *duckdb_client_context_get_config_option(void *context, const char *name, void *out_scope);
*/
import "C"

import (
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// locale is the settings that change a value's text.
type locale struct{ timeZone, calendar string }

// localeOf reads the settings without a query, which would end a result that is being streamed.
func localeOf(conn bindings.Connection) locale {
	var client bindings.ClientContext
	bindings.ConnectionGetClientContext(conn, &client)
	defer bindings.DestroyClientContext(&client)
	setting := func(name string) string {
		cName := C.CString(name)
		defer C.free(unsafe.Pointer(cName))
		value := bindings.Value{Ptr: C.duckdb_client_context_get_config_option(client.Ptr, cName, nil)}
		if value.Ptr == nil {
			return ""
		}
		defer bindings.DestroyValue(&value)
		return bindings.GetVarchar(value)
	}
	return locale{timeZone: setting("TimeZone"), calendar: setting("Calendar")}
}
