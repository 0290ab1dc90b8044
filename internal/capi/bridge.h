// What Go calls. A C++ exception must not unwind through Go, so each function
// here catches them: pt_NAME is duckdb_NAME and then returns zero; the others
// return the message, for Go to free.
#pragma once
#include <stdlib.h>

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define API(slot, result, name, parameters, arguments) result pt_##name parameters;
#include "api.h"
#undef API

// A vector, with what would otherwise take Go a call each to learn.
typedef struct {
	duckdb_vector vector;
	void *data;
	uint64_t *validity;
	idx_t size; // of a list's child
} pt_vector;

typedef struct {
	pt_vector vector;
	char *error;
} pt_outcome;

enum { PT_LIST, PT_ARRAY, PT_STRUCT };

// Filling the table of functions: from an array in the order of api.h, or from a host's.
void pt_use_linked(void *const *functions);
bool pt_use_host(void *const *table, bool before_1_5_2);
const char *pt_host_version(void *const *table);

pt_vector pt_describe(duckdb_vector vector);
idx_t pt_describe_chunk(duckdb_data_chunk chunk, pt_vector *vectors, idx_t count);
void pt_free_chunk(duckdb_data_chunk chunk);
pt_vector pt_child(duckdb_vector vector, int kind, idx_t index);
pt_outcome pt_writable_validity(duckdb_vector vector);
// Adds items to a list's child, whose size in the outcome is the one before.
pt_outcome pt_grow_list(duckdb_vector vector, idx_t items);
// Copies a block to the vector's heap and points a row at it.
char *pt_add_text(duckdb_vector vector, idx_t row, const char *block, idx_t size);
// These two return a new flat vector.
pt_outcome pt_flat_copy(duckdb_vector vector, idx_t rows);
pt_outcome pt_value_vector(duckdb_value value);

// A box carries a Go handle through DuckDB, and is freed with the last reference.
typedef struct pt_box pt_box;
pt_box *pt_new_box(uintptr_t handle);
void pt_release_box(pt_box *box);
// These take over the box.
void pt_attach_scalar(duckdb_scalar_function function, pt_box *box);
void pt_attach_aggregate(duckdb_aggregate_function function, pt_box *box, idx_t slot_size, bool on_heap);
void pt_attach_table(duckdb_table_function function, pt_box *box);
void pt_attach_binding(duckdb_bind_info info, pt_box *box);
void pt_attach_scan(duckdb_init_info info, pt_box *box);

// Pointing a vector at foreign memory, which a box keeps alive. With text, data holds its offsets.
duckdb_arrow_converted_schema pt_arrow_schema(duckdb_connection connection, const char *format);
bool pt_share(duckdb_connection connection, duckdb_arrow_converted_schema schema, duckdb_vector vector, const char *data, const char *text, idx_t rows, pt_box *box);

// Whether this thread is running a callback.
bool pt_in_callback(void);

// What a host hands to an extension's entry point.
typedef struct {
	void (*set_error)(void *info, const char *error);
	duckdb_database *(*get_database)(void *info);
	void *const *(*get_api)(void *info, const char *version);
} pt_access;
bool pintail_extension_init(void *info, void *access);

#ifdef __cplusplus
}
#endif
