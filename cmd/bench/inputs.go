package main

// Inputs that nothing was tuned to. Numeric ones have the columns x and y, text ones s and list ones l.

var (
	// generated is TPC-H's largest table, which has about six million rows at scale 1.
	generated = whole(need{"lineitem", func(l *lab) error { return l.exec("CALL dbgen(sf = $rows / 6000000)") }})
	// lineitem is the same in a stock client too, which lacks dbgen.
	lineitem = need{"lineitem anywhere", func(l *lab) error {
		if l.embedded == nil {
			return l.provide(generated.needs...)
		}
		if err := l.provide(generated.parquet("*")); err != nil {
			return err
		}
		return l.exec("CREATE TABLE lineitem AS FROM '$dir/lineitem.parquet'")
	}}
)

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

// An input is a source, and the work that suits its columns.
type input struct {
	source
	workload
	// batchRows is the size of its batches when they come from Go.
	batchRows int
	// repeats marks one whose batches from Go are Arrow dictionaries.
	repeats bool
}

func widthInputs() []input {
	plain := func(w workload, s source) input { return input{source: s, workload: w, batchRows: usualBatchRows} }
	// These reach a function as constant or dictionary vectors.
	repeating := func(w workload, s source) input { return input{s, w, usualBatchRows, true} }
	// The filter keeps four rows of a batch.
	selective := func(w workload, s source) input { return input{source: s, workload: w, batchRows: 4} }
	x, y, text := numberWorkload("x"), numberWorkload("y"), textWorkload()
	fifty, tenfold := columnsOf(50), numbers
	fifty.name, fifty.size = "50-columns", size{atMost: 250_000}
	tenfold.name, tenfold.size = "tenfold", size{atMost: widthRows, times: 10}
	return []input{
		plain(x, derived("tpch", "SELECT l_extendedprice::DOUBLE AS x, l_discount::DOUBLE AS y FROM lineitem", widthRows, lineitem)),
		plain(x, stored("90%-nulls", "mostly_nulls", nullIn(90, fraction(1))+" AS x, "+fraction(2)+" AS y", widthRows)),
		repeating(y, derived("constant", "SELECT x, 2.5::DOUBLE AS y FROM numbers", widthRows, numbers.needs...)),
		repeating(y, derived("dictionary", "SELECT x, words.y FROM numbers JOIN words ON i % 100 = word", widthRows, numbers.needs[0], words)),
		selective(x, derived("selective", "SELECT x, y FROM numbers WHERE i & 511 = 7", 0, numbers.needs...)),
		plain(x, tenfold),
		plain(text, derived("tpch-text", "SELECT l_comment AS s FROM lineitem", widthRows, lineitem)),
		plain(text, stored("90%-null-text", "mostly_null_text", nullIn(90, letters(0, 5, 31))+" AS s", widthRows)),
		plain(text, stored("non-ascii", "non_ascii", "replace(replace(replace("+letters(0, 5, 31)+", 'a', 'ü'), '1', '鴨'), '2', '🦆') AS s", widthRows)),
		plain(text, stored("10KB-text", "long_text", "repeat("+letters(0, 64, 64)+", 160) AS s", 10_000)),
		repeating(text, derived("dictionary-text", "SELECT s FROM numbers JOIN words ON i % 100 = word", widthRows, numbers.needs[0], words)),
		selective(text, derived("selective-text", "SELECT s FROM short_strings WHERE i & 511 = 7", widthRows, shortStrings.needs...)),
		plain(listWorkload(), stored("long-lists", "long_lists", listOf("500 + hash(i) % 1000")+" AS l", 10_000)),
		plain(nestedWorkload(), stored("nested-lists", "nested_lists", "list_transform(range(1 + i % 7), lambda k: "+listOf("1 + (i + k) % 7")+") AS l", 250_000)),
		plain(fiftyWorkload(), fifty),
	}
}
