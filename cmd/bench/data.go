package main

import (
	"fmt"
	"strings"
)

// Every table is a function of the row number, so each run sees the same data.

// fraction is a DOUBLE in [0, 1000) that differs with the seed.
func fraction(seed int) string { return fmt.Sprintf("(hash(i, %d) %% 1000000) / 1000", seed) }

// letters is a string of from shortest to longest hexadecimal digits, 64 at most.
func letters(seed, shortest, longest int) string {
	return fmt.Sprintf("left(sha256((i * 4 + %d)::VARCHAR), %d + (hash(i, %[1]d) %% %[3]d)::INT)", seed, shortest, longest-shortest+1)
}

// nullIn makes about so many percent of an expression's values NULL.
func nullIn(percent int, expression string) string {
	return fmt.Sprintf("CASE WHEN hash(i, 99) %% 100 >= %d THEN %s END", percent, expression)
}

// listOf is a DOUBLE[] whose length is an expression.
func listOf(length string) string {
	return "list_transform(range((" + length + ")::BIGINT), lambda j: ((i + j) % 1000) / 8)"
}

// identifier makes a SQL name of a case's name.
var identifier = strings.NewReplacer("/", "_", "-", "_", "%", "").Replace

// series joins the copies of a format for 0 to n-1.
func series(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

// columnsOf is a table of DOUBLEs c0, c1 and so on.
func columnsOf(n int) source {
	return whole(table(fmt.Sprintf("columns%d", n), series(n, "((i * (%[1]d + 7)) %% 1000) / 8 AS c%[1]d", ", ")))
}

var (
	numbers      = whole(table("numbers", "i, "+fraction(1)+" AS x, "+fraction(2)+" AS y"))
	someNulls    = whole(table("some_nulls", nullIn(10, fraction(1))+" AS x, "+fraction(2)+" AS y"))
	shortStrings = whole(table("short_strings", "i, "+letters(0, 5, 31)+" AS s"))
	shortLists   = whole(table("short_lists", listOf("hash(i) % 9")+" AS l"))
	points       = whole(table("points", "{'x': "+fraction(1)+", 'y': "+fraction(2)+"} AS p"))
)
