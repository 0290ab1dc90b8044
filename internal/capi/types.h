// The types that api.h mentions. A test checks both files against duckdb.h.
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef uint64_t idx_t;
typedef uint32_t sel_t;
typedef int duckdb_state, duckdb_type, duckdb_error_type, duckdb_file_flag, duckdb_config_option_scope;

#define HANDLE(name) typedef struct pt_opaque_##name *duckdb_##name;
HANDLE(database) HANDLE(connection) HANDLE(config) HANDLE(prepared_statement) HANDLE(error_data)
HANDLE(logical_type) HANDLE(data_chunk) HANDLE(vector) HANDLE(selection_vector) HANDLE(value)
HANDLE(arrow_converted_schema) HANDLE(function_info) HANDLE(bind_info) HANDLE(init_info)
HANDLE(scalar_function) HANDLE(scalar_function_set) HANDLE(table_function)
HANDLE(aggregate_function) HANDLE(aggregate_function_set) HANDLE(aggregate_state)
HANDLE(client_context) HANDLE(file_system) HANDLE(file_open_options) HANDLE(file_handle)
#undef HANDLE

typedef struct {
	uint64_t words[6];
} duckdb_result;

struct ArrowSchema;
struct ArrowArray;

typedef void (*duckdb_delete_callback_t)(void *);
typedef void (*duckdb_scalar_function_t)(duckdb_function_info, duckdb_data_chunk, duckdb_vector);
typedef void (*duckdb_table_function_bind_t)(duckdb_bind_info);
typedef void (*duckdb_table_function_init_t)(duckdb_init_info);
typedef void (*duckdb_table_function_t)(duckdb_function_info, duckdb_data_chunk);
typedef idx_t (*duckdb_aggregate_state_size)(duckdb_function_info);
typedef void (*duckdb_aggregate_init_t)(duckdb_function_info, duckdb_aggregate_state);
typedef void (*duckdb_aggregate_destroy_t)(duckdb_aggregate_state *, idx_t);
typedef void (*duckdb_aggregate_update_t)(duckdb_function_info, duckdb_data_chunk, duckdb_aggregate_state *);
typedef void (*duckdb_aggregate_combine_t)(duckdb_function_info, duckdb_aggregate_state *, duckdb_aggregate_state *, idx_t);
typedef void (*duckdb_aggregate_finalize_t)(duckdb_function_info, duckdb_aggregate_state *, duckdb_vector, idx_t, idx_t);
