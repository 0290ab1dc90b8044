#include "types.h"

#define API(slot, result, name, parameters, arguments) result duckdb_##name parameters;
#include "api.h"
#undef API

void *const *pt_linked_functions(void) {
	static void *const functions[] = {
#define API(slot, result, name, parameters, arguments) (void *)duckdb_##name,
#include "api.h"
	};
	return functions;
}
