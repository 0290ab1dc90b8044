// The C side of a bare function. It gathers the pointers, so that a batch crosses to Go once.
#include <stdlib.h>
#include <string.h>

#include "bare.h"

typedef uint64_t idx_t;
void *duckdb_data_chunk_get_vector(void *, idx_t), *duckdb_vector_get_data(void *), *duckdb_list_vector_get_child(void *);
void *duckdb_struct_vector_get_child(void *, idx_t), *duckdb_scalar_function_get_extra_info(void *);
void *duckdb_aggregate_function_get_extra_info(void *), *duckdb_create_aggregate_function(void);
uint64_t *duckdb_vector_get_validity(void *);
idx_t duckdb_data_chunk_get_size(void *);
void duckdb_vector_ensure_validity_writable(void *), duckdb_destroy_aggregate_function(void **);
void duckdb_aggregate_function_set_name(void *, const char *), duckdb_aggregate_function_add_parameter(void *, void *);
void duckdb_aggregate_function_set_return_type(void *, void *), duckdb_aggregate_function_set_extra_info(void *, void *, void *);
void duckdb_aggregate_function_set_functions(void *, void *, void *, void *, void *, void *);
int duckdb_list_vector_reserve(void *, idx_t), duckdb_list_vector_set_size(void *, idx_t), duckdb_register_aggregate_function(void *, void *);

void benchBareCall(uintptr_t code, bare_batch *batch);

// scratch holds a batch of the longest strings. It is never freed, and only its used pages are touched.
static __thread char *scratch;

static void gather(bare_function *f, void *chunk, bare_batch *b) {
	b->scratch = scratch ? scratch : (scratch = malloc(32 << 20));
	b->rows = duckdb_data_chunk_get_size(chunk);
	b->has_nulls = 0;
	for (int i = 0, k = 0; i < f->arguments; i++) {
		void *vector = duckdb_data_chunk_get_vector(chunk, i);
		uint64_t *validity = duckdb_vector_get_validity(vector);
		for (idx_t word = 0; validity && word * 64 < b->rows; word++) {
			b->validity[word] = b->has_nulls ? b->validity[word] & validity[word] : validity[word];
		}
		b->has_nulls |= !!validity;
		b->data[k++] = duckdb_vector_get_data(vector);
		for (int depth = 0; depth < f->depth; depth++) {
			vector = duckdb_list_vector_get_child(vector);
			b->data[k++] = duckdb_vector_get_data(vector);
		}
	}
}

void bare_scalar(void *info, void *chunk, void *result) {
	bare_function *f = duckdb_scalar_function_get_extra_info(info);
	bare_batch b;
	gather(f, chunk, &b);
	if (f->as_list) {
		uint64_t *spans = memset(duckdb_vector_get_data(result), 0, 16 * b.rows);
		spans[1] = b.rows;
		duckdb_list_vector_reserve(result, b.rows);
		duckdb_list_vector_set_size(result, b.rows);
		result = duckdb_struct_vector_get_child(duckdb_list_vector_get_child(result), 0);
	}
	if (b.has_nulls) {
		duckdb_vector_ensure_validity_writable(result);
		memcpy(duckdb_vector_get_validity(result), b.validity, (b.rows + 63) / 64 * 8);
	}
	b.result = duckdb_vector_get_data(result);
	benchBareCall(f->code, &b);
}

typedef struct {
	double sum;
	int64_t count;
} mean;

static idx_t size(void *info) { return sizeof(mean); }

static void start(void *info, mean *state) { *state = (mean){0, 0}; }

static void update(void *info, void *chunk, mean **states) {
	bare_function *f = duckdb_aggregate_function_get_extra_info(info);
	bare_batch b;
	gather(f, chunk, &b);
	b.result = states[0];
	benchBareCall(f->code, &b);
}

static void combine(void *info, mean **from, mean **into, idx_t count) {
	into[0]->sum += from[0]->sum;
	into[0]->count += from[0]->count;
}

static void finish(void *info, mean **states, void *result, idx_t count, idx_t offset) {
	((double *)duckdb_vector_get_data(result))[offset] = states[0]->sum / states[0]->count;
}

int bare_register_mean(void *connection, const char *name, bare_function *f, void *parameter, void *result) {
	void *made = duckdb_create_aggregate_function();
	duckdb_aggregate_function_set_name(made, name);
	for (int i = 0; i < f->arguments; i++) {
		duckdb_aggregate_function_add_parameter(made, parameter);
	}
	duckdb_aggregate_function_set_return_type(made, result);
	duckdb_aggregate_function_set_extra_info(made, f, NULL);
	duckdb_aggregate_function_set_functions(made, size, start, update, combine, finish);
	int failed = duckdb_register_aggregate_function(connection, made);
	duckdb_destroy_aggregate_function(&made);
	return failed;
}
