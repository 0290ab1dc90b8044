// A signal handler without SA_ONSTACK overruns the small stack of the goroutine that it interrupts.
// The Go runtime adds the flag to the handlers that it finds at start-up, but Node.js installs some
// later, unasked: SIGCHLD whenever it gets a child, SIGWINCH when it first writes to a terminal.
// Its libuv installs a handler only for a signal's first watcher, so watchers that are started
// before the runtime, and never stopped, keep the flag in place. Both signals are ignored by
// default, so watching them changes nothing else.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

enum { UV_SIGNAL_HANDLE = 16 };

static void never_called(void *watcher, int number) {}

__attribute__((constructor(101))) static void watch_node_signals(void) {
	// Other JavaScript runtimes export libuv's names too, for functions that abort.
	void *node_start = dlsym(RTLD_DEFAULT, "_ZN4node5StartEiPPc");
	size_t (*loop_size)(void) = dlsym(RTLD_DEFAULT, "uv_loop_size");
	size_t (*handle_size)(int) = dlsym(RTLD_DEFAULT, "uv_handle_size");
	int (*loop_init)(void *) = dlsym(RTLD_DEFAULT, "uv_loop_init");
	int (*signal_init)(void *, void *) = dlsym(RTLD_DEFAULT, "uv_signal_init");
	int (*signal_start)(void *, void (*)(void *, int), int) = dlsym(RTLD_DEFAULT, "uv_signal_start");
	if (!node_start || !loop_size || !handle_size || !loop_init || !signal_init || !signal_start) {
		return;
	}
	// The loop never runs; libuv drops its notices once their pipe is full.
	void *loop = calloc(1, loop_size());
	if (!loop || loop_init(loop) != 0) {
		free(loop);
		return;
	}
	const int numbers[] = {SIGCHLD, SIGWINCH};
	for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
		void *watcher = calloc(1, handle_size(UV_SIGNAL_HANDLE));
		if (watcher && signal_init(loop, watcher) == 0) {
			signal_start(watcher, never_called, numbers[i]);
		}
	}
}
