// Package hosttest tests built extensions in real DuckDB clients. It holds only tests.
package hosttest
