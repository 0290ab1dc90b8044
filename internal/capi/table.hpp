// The one table through which DuckDB is called.
#pragma once
#include <atomic>

#include "bridge.h"

namespace pintail {

struct Table {
#define API(slot, result, name, parameters, arguments) result(*name) parameters;
#include "api.h"
#undef API
};

extern Table api;

} // namespace pintail

struct pt_box {
	uintptr_t handle;
	idx_t slot_size;
	std::atomic<long> references;
};
