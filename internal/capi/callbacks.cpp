// Calls from DuckDB to Go. Each gathers its vectors first, so that a batch crosses once.
#include <cstring>
#include <vector>
#ifndef _WIN32
#include <pthread.h>
#endif

#include "table.hpp"

using pintail::api;

// Exported by Go. Each returns an error message to be freed, or null.
extern "C" {
char *pintailScalar(uintptr_t function, pt_vector *args, idx_t count, idx_t rows, pt_vector *result);
char *pintailUpdate(uintptr_t function, pt_vector *args, idx_t count, idx_t rows, void *slots);
char *pintailCombine(uintptr_t function, void *from, void *into, idx_t count);
char *pintailFinalize(uintptr_t function, void *slots, idx_t count, pt_vector *result, idx_t offset);
void pintailDestroy(void *slots, idx_t count);
char *pintailBind(uintptr_t function, duckdb_bind_info info);
char *pintailStartScan(uintptr_t binding, duckdb_init_info info);
char *pintailRead(uintptr_t scan, uintptr_t *worker, pt_vector *columns, idx_t count, idx_t *rows);
void pintailRelease(uintptr_t handle);
char *pintailLoad(void *const *table, duckdb_database database);
}

namespace {

// A child of fork has none of Go's threads, so entering Go there would hang.
bool forked;
thread_local int depth;

// Runs Go code and passes its error, if any, to report.
template <class Info, class Code> void cross(Info info, void (*report)(Info, const char *), Code code) {
	if (forked) {
		return report(info, "Go functions do not survive fork(): start the process with spawn "
		                    "(in Python, multiprocessing.get_context('spawn')), or LOAD only after the fork");
	}
	depth++;
	char *error = code();
	depth--;
	if (error) {
		report(info, error);
		free(error);
	}
}

struct Vectors {
	explicit Vectors(duckdb_data_chunk chunk) : count(api.data_chunk_get_column_count(chunk)), all(few) {
		if (count > sizeof few / sizeof *few) {
			many.resize(count);
			all = many.data();
		}
		rows = pt_describe_chunk(chunk, all, count);
	}
	idx_t count, rows;
	pt_vector few[16], *all;
	std::vector<pt_vector> many;
};

pt_box *box(void *pointer) { return static_cast<pt_box *>(pointer); }

void unbox(void *pointer) { pt_release_box(box(pointer)); }

void scalar(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
	Vectors args(input);
	pt_vector result = pt_describe(output);
	uintptr_t function = box(api.scalar_function_get_extra_info(info))->handle;
	cross(info, api.scalar_function_set_error, [&] { return pintailScalar(function, args.all, args.count, args.rows, &result); });
}

pt_box *aggregate(duckdb_function_info info) { return box(api.aggregate_function_get_extra_info(info)); }

idx_t slot_size(duckdb_function_info info) { return aggregate(info)->slot_size; }

void clear_slot(duckdb_function_info info, duckdb_aggregate_state slot) { memset(slot, 0, slot_size(info)); }

void update(duckdb_function_info info, duckdb_data_chunk input, duckdb_aggregate_state *slots) {
	Vectors args(input);
	cross(info, api.aggregate_function_set_error, [&] { return pintailUpdate(aggregate(info)->handle, args.all, args.count, args.rows, slots); });
}

void combine(duckdb_function_info info, duckdb_aggregate_state *from, duckdb_aggregate_state *into, idx_t count) {
	cross(info, api.aggregate_function_set_error, [&] { return pintailCombine(aggregate(info)->handle, from, into, count); });
}

void finalize(duckdb_function_info info, duckdb_aggregate_state *slots, duckdb_vector output, idx_t count, idx_t offset) {
	pt_vector result = pt_describe(output);
	cross(info, api.aggregate_function_set_error, [&] { return pintailFinalize(aggregate(info)->handle, slots, count, &result, offset); });
}

void destroy(duckdb_aggregate_state *slots, idx_t count) {
	if (!forked) {
		pintailDestroy(slots, count);
	}
}

// Without some destructor, DuckDB streams running windows, and gets them wrong.
void destroy_nothing(duckdb_aggregate_state *, idx_t) {}

void bind(duckdb_bind_info info) {
	cross(info, api.bind_set_error, [&] { return pintailBind(box(api.bind_get_extra_info(info))->handle, info); });
}

void start_scan(duckdb_init_info info) {
	cross(info, api.init_set_error, [&] { return pintailStartScan(box(api.init_get_bind_data(info))->handle, info); });
}

// A worker's init cannot reach the scan, so its first read fills in the handle.
void start_worker(duckdb_init_info info) { api.init_set_init_data(info, pt_new_box(0), unbox); }

void read_rows(duckdb_function_info info, duckdb_data_chunk output) {
	Vectors columns(output);
	pt_box *scan = box(api.function_get_init_data(info)), *worker = box(api.function_get_local_init_data(info));
	idx_t rows = 0;
	cross(info, api.function_set_error, [&] { return pintailRead(scan->handle, &worker->handle, columns.all, columns.count, &rows); });
	api.data_chunk_set_size(output, rows);
}

} // namespace

bool pt_in_callback(void) { return depth > 0; }

pt_box *pt_new_box(uintptr_t handle) { return new pt_box{handle, 0, {1}}; }

void pt_release_box(pt_box *box) {
	if (--box->references == 0) {
		if (box->handle && !forked) {
			pintailRelease(box->handle);
		}
		delete box;
	}
}

void pt_attach_scalar(duckdb_scalar_function function, pt_box *box) {
	pt_scalar_function_set_extra_info(function, box, unbox);
	pt_scalar_function_set_function(function, scalar);
}

void pt_attach_aggregate(duckdb_aggregate_function function, pt_box *box, idx_t size, bool on_heap) {
	box->slot_size = size;
	pt_aggregate_function_set_extra_info(function, box, unbox);
	pt_aggregate_function_set_functions(function, slot_size, clear_slot, update, combine, finalize);
	pt_aggregate_function_set_destructor(function, on_heap ? destroy : destroy_nothing);
}

void pt_attach_table(duckdb_table_function function, pt_box *box) {
	pt_table_function_set_extra_info(function, box, unbox);
	pt_table_function_set_bind(function, bind);
	pt_table_function_set_init(function, start_scan);
	pt_table_function_set_local_init(function, start_worker);
	pt_table_function_set_function(function, read_rows);
	pt_table_function_supports_projection_pushdown(function, true);
}

void pt_attach_binding(duckdb_bind_info info, pt_box *box) { pt_bind_set_bind_data(info, box, unbox); }

void pt_attach_scan(duckdb_init_info info, pt_box *box) { pt_init_set_init_data(info, box, unbox); }

bool pintail_extension_init(void *info, void *access) {
#ifndef _WIN32
	[[maybe_unused]] static int watching = pthread_atfork(nullptr, nullptr, [] { forked = true; });
#endif
	auto host = static_cast<pt_access *>(access);
	// Each of these sets the error itself when it fails.
	void *const *table = host->get_api(info, "v1.2.0");
	duckdb_database *database = table ? host->get_database(info) : nullptr;
	bool loaded = false;
	if (database) {
		cross(info, host->set_error, [&] {
			char *error = pintailLoad(table, *database);
			loaded = !error;
			return error;
		});
	}
	return loaded;
}
