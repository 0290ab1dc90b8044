// Calls from Go to DuckDB.
#include <cstring>
#include <exception>

#include "table.hpp"

pintail::Table pintail::api;
using pintail::api;

template <class T> static T nothing() { return T(); }

#define API(slot, result, name, parameters, arguments) \
	result pt_##name parameters { \
		try { \
			return api.name arguments; \
		} catch (...) { \
			return nothing<result>(); \
		} \
	}
#include "api.h"
#undef API

template <class Code> static char *attempt(Code code) {
	try {
		code();
		return nullptr;
	} catch (const std::exception &error) {
		return strdup(error.what());
	} catch (...) {
		return strdup("DuckDB threw an unknown exception");
	}
}

void pt_use_linked(void *const *functions) { memcpy(&api, functions, sizeof api); }

const char *pt_host_version(void *const *table) { return reinterpret_cast<decltype(api.library_version)>(table[7])(); }

bool pt_use_host(void *const *table, bool before_1_5_2) {
	const int inserted_in_1_5_2 = 493;
	pintail::Table host;
#define API(slot, result, name, parameters, arguments) \
	host.name = reinterpret_cast<decltype(host.name)>(table[slot - (before_1_5_2 && slot > inserted_in_1_5_2)]);
#include "api.h"
#undef API
	if (!api.query) {
		api = host;
	}
	return memcmp(&api, &host, sizeof api) == 0;
}

pt_vector pt_describe(duckdb_vector vector) { return {vector, pt_vector_get_data(vector), pt_vector_get_validity(vector), 0}; }

idx_t pt_describe_chunk(duckdb_data_chunk chunk, pt_vector *vectors, idx_t count) {
	for (idx_t i = 0; i < count; i++) {
		vectors[i] = pt_describe(api.data_chunk_get_vector(chunk, i));
	}
	return pt_data_chunk_get_size(chunk);
}

void pt_free_chunk(duckdb_data_chunk chunk) { pt_destroy_data_chunk(&chunk); }

pt_vector pt_child(duckdb_vector vector, int kind, idx_t index) {
	if (kind != PT_LIST) {
		return pt_describe(kind == PT_ARRAY ? pt_array_vector_get_child(vector) : pt_struct_vector_get_child(vector, index));
	}
	pt_vector child = pt_describe(pt_list_vector_get_child(vector));
	child.size = pt_list_vector_get_size(vector);
	return child;
}

pt_outcome pt_writable_validity(duckdb_vector vector) {
	char *error = attempt([&] { api.vector_ensure_validity_writable(vector); });
	return {pt_describe(vector), error};
}

pt_outcome pt_grow_list(duckdb_vector vector, idx_t items) {
	idx_t before = pt_list_vector_get_size(vector);
	char *error = attempt([&] {
		api.list_vector_reserve(vector, before + items);
		api.list_vector_set_size(vector, before + items);
	});
	pt_vector child = pt_child(vector, PT_LIST, 0);
	child.size = before;
	return {child, error};
}

char *pt_add_text(duckdb_vector vector, idx_t row, const char *block, idx_t size) {
	return attempt([&] { api.unsafe_vector_assign_string_element_len(vector, row, block, size); });
}

pt_outcome pt_flat_copy(duckdb_vector vector, idx_t rows) {
	duckdb_logical_type type = pt_vector_get_column_type(vector);
	duckdb_vector copy = pt_create_vector(type, rows);
	duckdb_selection_vector all = pt_create_selection_vector(rows);
	char *error = !copy || !all ? strdup("cannot allocate a vector") : attempt([&] {
		sel_t *selected = api.selection_vector_get_data_ptr(all);
		for (idx_t i = 0; i < rows; i++) {
			selected[i] = sel_t(i);
		}
		api.vector_copy_sel(vector, copy, all, rows, 0, 0);
	});
	pt_destroy_selection_vector(all);
	pt_destroy_logical_type(&type);
	return {pt_describe(copy), error};
}

pt_outcome pt_value_vector(duckdb_value value) {
	duckdb_vector constant = pt_create_vector(pt_get_value_type(value), 1);
	pt_outcome outcome = {{}, attempt([&] {
		                      if (constant) {
			                      api.vector_reference_value(constant, value);
		                      }
	                      })};
	if (!outcome.error) {
		outcome = pt_flat_copy(constant, 1);
	}
	pt_destroy_vector(&constant);
	return outcome;
}

// Arrow's C data interface.
struct ArrowSchema {
	const char *format, *name, *metadata;
	int64_t flags, n_children;
	ArrowSchema **children, *dictionary;
	void (*release)(ArrowSchema *);
	void *private_data;
};

struct ArrowArray {
	int64_t length, null_count, offset, n_buffers, n_children;
	const void **buffers;
	ArrowArray **children, *dictionary;
	void (*release)(ArrowArray *);
	void *private_data;
};

static bool succeeded(duckdb_error_data error) {
	bool ok = !error;
	pt_destroy_error_data(&error);
	return ok;
}

duckdb_arrow_converted_schema pt_arrow_schema(duckdb_connection connection, const char *format) {
	auto release = [](ArrowSchema *) {};
	ArrowSchema column = {format, "c", nullptr, 2, 0, nullptr, nullptr, release, nullptr}, *columns = &column;
	ArrowSchema row = {"+s", "", nullptr, 0, 1, &columns, nullptr, release, nullptr};
	duckdb_arrow_converted_schema converted = nullptr;
	return succeeded(pt_schema_from_arrow(connection, &row, &converted)) ? converted : nullptr;
}

// Through 1.5.6 only a chunk's first column owns the array, so each column gets its own.
bool pt_share(duckdb_connection connection, duckdb_arrow_converted_schema schema, duckdb_vector vector, const char *data, const char *text, idx_t rows, pt_box *box) {
	auto release = [](ArrowArray *array) {
		array->release = nullptr;
		pt_release_box(static_cast<pt_box *>(array->private_data));
	};
	const void *buffers[] = {nullptr, data, text};
	ArrowArray column = {int64_t(rows), 0, 0, text ? 3 : 2, 0, buffers, nullptr, nullptr, [](ArrowArray *) {}, nullptr}, *columns = &column;
	ArrowArray row = {int64_t(rows), 0, 0, 1, 1, buffers, &columns, nullptr, release, box};
	box->references++;
	duckdb_data_chunk chunk = nullptr;
	bool ok = succeeded(pt_data_chunk_from_arrow(connection, &row, schema, &chunk)) && chunk;
	if (ok) {
		char *error = attempt([&] { api.vector_reference_vector(vector, api.data_chunk_get_vector(chunk, 0)); });
		ok = !error;
		free(error);
	}
	pt_destroy_data_chunk(&chunk);
	if (row.release) {
		row.release(&row);
	}
	return ok;
}
