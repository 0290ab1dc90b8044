package main

// Inputs that nothing was tuned to. Numeric ones have the columns x and y, text ones s and list ones l.

// lineitem is TPC-H's largest table, which has about six million rows at scale 1.
var lineitem = need{"lineitem", func(l *lab) error { return l.exec("CALL dbgen(sf = $rows / 6000000)") }}

// words is small enough for a join that hands its columns on as dictionary vectors.
var words = need{"words", func(l *lab) error {
	return l.exec("CREATE TABLE words AS SELECT i AS word, " + fraction(3) + " AS y, " + letters(0, 5, 31) + " AS s FROM range(100) AS r(i)")
}}

func derived(name, selection string, atMost int, needs ...need) source {
	return source{name: name, from: "(" + selection + ")", needs: needs, size: size{atMost: atMost}}
}

func stored(name, tableName, columns string, atMost int) source {
	return source{name: name, from: tableName, needs: []need{table(tableName, columns)}, size: size{atMost: atMost}}
}

const widthRows = 2_000_000

// storedNumbers and storedTexts are plain columns, so a table function can produce the like.
var (
	storedNumbers = []source{
		derived("tpch", "SELECT l_extendedprice::DOUBLE AS x, l_discount::DOUBLE AS y FROM lineitem", widthRows, lineitem),
		stored("90%-nulls", "mostly_nulls", nullIn(90, fraction(1))+" AS x, "+fraction(2)+" AS y", widthRows),
	}
	storedTexts = []source{
		derived("tpch-text", "SELECT l_comment AS s FROM lineitem", widthRows, lineitem),
		stored("90%-null-text", "mostly_null_text", nullIn(90, letters(0, 5, 31))+" AS s", widthRows),
		stored("non-ascii", "non_ascii", "replace(replace(replace("+letters(0, 5, 31)+", 'a', 'ü'), '1', '鴨'), '2', '🦆') AS s", widthRows),
		stored("10KB-text", "long_text", "repeat("+letters(0, 64, 64)+", 160) AS s", 10_000),
	}
)

// These reach a function as constant, dictionary or nearly empty vectors. The filter keeps four rows of a batch.
var (
	shapedNumbers = []source{
		derived("constant", "SELECT x, 2.5::DOUBLE AS y FROM numbers", widthRows, numbers.needs...),
		derived("dictionary", "SELECT x, words.y FROM numbers JOIN words ON i % 100 = word", widthRows, numbers.needs[0], words),
		derived("selective", "SELECT x, y FROM numbers WHERE i & 511 = 7", 0, numbers.needs...),
	}
	shapedTexts = []source{
		derived("dictionary-text", "SELECT s FROM numbers JOIN words ON i % 100 = word", widthRows, numbers.needs[0], words),
		derived("selective-text", "SELECT s FROM short_strings WHERE i & 511 = 7", widthRows, shortStrings.needs...),
	}
)

var (
	tenfold     = source{name: "tenfold", from: numbers.from, needs: numbers.needs, size: size{times: 10}}
	longLists   = stored("long-lists", "long_lists", listOf("500 + hash(i) % 1000")+" AS l", 10_000)
	nestedLists = stored("nested-lists", "nested_lists", "list_transform(range(1 + i % 7), lambda k: "+listOf("1 + (i + k) % 7")+") AS l", 250_000)
	fifty       = source{name: "50-columns", from: columnsOf(50).from, needs: columnsOf(50).needs, size: size{atMost: 250_000}}
)
