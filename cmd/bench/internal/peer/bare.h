#include <stdint.h>

typedef struct {
	uintptr_t code;
	int arguments, depth, as_list;
} bare_function;

typedef struct {
	uint64_t rows, has_nulls, validity[32];
	void *data[50], *result;
	char *scratch;
} bare_batch;

void bare_scalar(void *info, void *chunk, void *result);
int bare_register_mean(void *connection, const char *name, bare_function *f, void *parameter, void *result);
