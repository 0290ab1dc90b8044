// Package asmgen holds the programs that write the shipped functions' assembly.
// It is a module of its own so that Pintail's users do not depend on avo.
package asmgen
