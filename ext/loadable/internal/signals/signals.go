// Package signals lets an extension's Go runtime share signals with the rest of its host's process.
// Importing it is enough: its C files, one for each conflict, act while the library is being loaded.
package signals

// #cgo linux LDFLAGS: -ldl
import "C"
