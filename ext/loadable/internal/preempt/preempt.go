// Package preempt lets an extension share a process with another Go runtime: a second extension,
// or a host written in Go. Importing it is enough.
//
// A runtime stops a busy goroutine by sending SIGURG to its thread. Each runtime that starts takes
// that signal over and, unlike a fault, never passes it on. An earlier runtime would then wait for
// every loop to end by itself before each garbage collection, or for ever.
package preempt

import "C"
