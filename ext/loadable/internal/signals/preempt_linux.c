// A Go runtime stops a busy goroutine by sending SIGURG to its thread. Each runtime that starts
// takes that signal over and, unlike a fault, never passes it on. An earlier runtime, of another
// extension or of a host written in Go, would then wait for every loop to end by itself before each
// garbage collection.
#include <signal.h>
#include <stddef.h>

// The handlers of SIGURG before and after this library's Go runtime started.
static struct sigaction earlier, ours;

// A Go runtime ignores a SIGURG that it did not ask for.
static void call_both(int number, siginfo_t *info, void *context) {
	ours.sa_sigaction(number, info, context);
	earlier.sa_sigaction(number, info, context);
}

static int is_function(const struct sigaction *action) {
	return (action->sa_flags & SA_SIGINFO) && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

// The runtime installs its handlers from a constructor that has no priority and is linked first,
// so it runs between these two.
__attribute__((constructor(101))) static void before_runtime(void) {
	sigaction(SIGURG, NULL, &earlier);
}

__attribute__((constructor)) static void after_runtime(void) {
	sigaction(SIGURG, NULL, &ours);
	if (is_function(&earlier) && is_function(&ours) && earlier.sa_sigaction != ours.sa_sigaction) {
		struct sigaction both = ours;
		both.sa_sigaction = call_both;
		sigaction(SIGURG, &both, NULL);
	}
}
