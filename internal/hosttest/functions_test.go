package hosttest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pintail-go/pintail/internal/hosts"
)

// withFixture runs a test on every host, after loading the fixture.
func withFixture(t *testing.T, test func(s *script)) {
	onEveryHost(t, func(s *script) {
		s.load(fixtureExtension)
		test(s)
	})
}

func TestEveryKindOfFunction(t *testing.T) {
	withFixture(t, func(s *script) {
		s.gives("SELECT [count(v), sum(v)::BIGINT] FROM (SELECT fx_axpy(nullif(i, 64), 1) v FROM range(5000) t(i))", "[4999, 24999871]")
		s.gives("SELECT fx_echo_struct({label: 'a', items: [1, NULL]})", "{'label': a, 'items': [1, NULL]}")
		s.gives("SELECT count(*) FROM range(5000) t(i) WHERE fx_matches(i::VARCHAR, '^4.$')", "10")
		s.gives("SELECT fx_join('a', 'b', 'c')", "a-b-c")
		s.gives("SELECT list(word) FROM (SELECT unnest(fx_words(s), max_depth := 2) FROM (VALUES ('a b'), (NULL), ('c')) t(s))", "[a, b, c]")
		s.gives("SELECT sum(fx_arrow_echo(nullif(i, 1))) FROM range(5000) t(i)", "12497499")
		s.gives("SELECT sum(n) FROM fx_count(8, 12500)", "4999950000")
		s.gives("SELECT list_fx_sorted([3, NULL, 1])", "[1, 3]")
		s.fails("SELECT fx_as_text('\\xFF'::BLOB)", "fx_as_text.*UTF-8")
	})
}

// Below 2.0 the elements of a constant list can arrive as one constant.
func TestConstantLists(t *testing.T) {
	withFixture(t, func(s *script) {
		s.gives("SELECT fx_echo_list([NULL, NULL, NULL, NULL]::BIGINT[])", "[NULL, NULL, NULL, NULL]")
		s.gives("SELECT fx_echo_list([7, 7, 7, 7])", "[7, 7, 7, 7]")
		s.gives("SELECT DISTINCT fx_echo_list([NULL, NULL, NULL]::BIGINT[]) FROM range(5000)", "[NULL, NULL, NULL]")
		s.gives("SELECT fx_echo_struct({label: 'a', items: [NULL, NULL, NULL]::BIGINT[]}).items", "[NULL, NULL, NULL]")
	})
}

// Below 2.0 a function may be run on a column's whole dictionary, whatever the query excludes.
func TestGuardsHoldOnDictionaryColumns(t *testing.T) {
	withFixture(t, func(s *script) {
		s.do("ATTACH ':memory:' AS m (COMPRESS)",
			"CREATE TABLE m.t AS SELECT ['1', '2', 'bad'][i % 3 + 1] AS s FROM range(300000) t(i)", "CHECKPOINT m")
		s.gives("SELECT bool_or(compression ILIKE 'dict%') FROM pragma_storage_info('m.t')", "true")
		s.gives("SELECT sum(fx_parse(s)) FROM m.t WHERE s <> 'bad'", "300000")
		s.gives("SELECT sum(CASE WHEN s <> 'bad' THEN fx_parse(s) END) FROM m.t", "300000")
		s.gives("SELECT count(try_fx_parse(s)) FROM m.t", "200000")
		s.fails("SELECT sum(fx_parse(s)) FROM m.t", "fx_parse.*invalid syntax")
		const try = "SELECT count(TRY(fx_parse(s))) FROM (FROM m.t LIMIT 3000)"
		if s.host.IsDuckDB2() {
			s.gives(try, "2000")
		} else {
			s.fails(try, "TRY.*volatile")
		}
	})
}

// Long strings share one block of the vector's heap, which must last as long as the rows do.
func TestLongStringsOutliveTheirBatch(t *testing.T) {
	withFixture(t, func(s *script) {
		s.do("CREATE TABLE o AS SELECT s, fx_bracket(s) AS b, fx_garbage(i) FROM " +
			"(SELECT i, CASE WHEN i % 7 > 0 THEN repeat('x', i % 50) || i END AS s FROM range(300000) t(i)) ORDER BY b")
		s.gives("SELECT count(*) FROM o WHERE b IS NOT DISTINCT FROM '[' || s || ']'", "300000")
	})
}

// Below 2.0 an aggregate over a window or with ORDER BY is given states that are not its own.
func TestAggregatesExistOnlyWhereTheyAreSafe(t *testing.T) {
	withFixture(t, func(s *script) {
		s.gives("SELECT list_fx_sum(list(i)) FROM range(5000) t(i)", "12497500")
		for query, value := range map[string]string{
			"SELECT DISTINCT fx_sum(i) OVER () FROM range(5000) t(i)":                                            "12497500",
			"SELECT fx_sum(i ORDER BY -i) FROM range(5000) t(i)":                                                 "12497500",
			"SELECT list(v) FROM (SELECT fx_sum(i) OVER (ROWS UNBOUNDED PRECEDING) v FROM range(1, 6) t(i))":     "[1, 3, 6, 10, 15]",
			"SELECT sum(v[1]) FROM (SELECT fx_sorted(i) v FROM range(200000) t(i) GROUP BY (i % 5000)::VARCHAR)": "12497500",
		} {
			if s.host.IsDuckDB2() {
				s.gives(query, value)
			} else {
				s.fails(query, "fx_(sum|sorted) does not exist")
			}
		}
	})
}

// Below 2.0 a list argument of a table function is not cast to the declared type.
func TestTableFunctionArguments(t *testing.T) {
	withFixture(t, func(s *script) {
		s.gives("SELECT list(n) FROM fx_items([1, NULL]::INTEGER[])", "[1, -1]")
		s.gives("SELECT list(n) FROM fx_items([-2, NULL]::TINYINT[], fallback := 5)", "[-2, 5]")
		s.gives("SELECT list(n) FROM fx_items([1, NULL], fallback := NULL)", "[1, NULL]")
		s.gives("SELECT count(*) FROM fx_items([])", "0")
		s.fails("SELECT count(*) FROM fx_count(NULL, 1)", "fx_count.*NULL")
		s.do("PREPARE p AS SELECT count(*) FROM fx_count(2, 3000)", "EXECUTE p", "EXECUTE p")
	})
}

// Below 2.0 only the first column that DuckDB imports keeps an Arrow batch alive.
func TestArrowColumnsLiveWithoutTheFirst(t *testing.T) {
	withFixture(t, func(s *script) {
		s.gives("SELECT right(b, 8) FROM (SELECT b FROM fx_arrow() ORDER BY b DESC LIMIT 1)", "lend 999")
		s.gives("SELECT count(*) FROM (SELECT b, a FROM fx_arrow() ORDER BY b) WHERE b = repeat('long enough to lend ', 6) || fx_garbage(a)", "5000")
	})
}

// A small batch is copied into the vector that has just pointed at a large one, which must stay as it is.
func TestLentListsAreNotOverwritten(t *testing.T) {
	withFixture(t, func(s *script) {
		for range 2 {
			s.gives("SELECT count(*) FROM fx_arrow_mixed() WHERE c = [[a], [a, -a]] AND b LIKE '% ' || a", "7751")
			s.gives("SELECT [count(*), sum(abs(v))::BIGINT] FROM (SELECT unnest(c, recursive := true) AS v FROM fx_arrow_mixed())", "[23253, 44514843]")
			s.gives("SELECT sum(len(list_append(c[2], 1))) FROM (FROM fx_arrow_mixed() ORDER BY c)", "23253")
		}
	})
}

func TestPanicsAreErrors(t *testing.T) {
	withFixture(t, func(s *script) {
		const fault = ".*nil pointer dereference"
		s.fails("SELECT sum(fx_panic(n, 777777)) FROM fx_count(8, 125000)", "fx_panic.*unlucky 777777")
		s.fails("SELECT sum(fx_dereference(n)) FROM fx_count(8, 125000)", "fx_dereference"+fault)
		s.fails("SELECT list_fx_faulty_sum([1])", "fx_faulty_sum"+fault)
		if s.host.IsDuckDB2() {
			s.fails("SELECT fx_faulty_sum(n) FROM fx_count(8, 125000)", "fx_faulty_sum"+fault)
		}
		for _, stage := range []string{"bind", "open", "read"} {
			s.fails(fmt.Sprintf("SELECT count(*) FROM fx_count(4, 10, fault_in := '%s')", stage), "fx_count"+fault)
		}
	})
}

// DuckDB throws a C++ exception, under the Go frames that asked it for memory.
func TestResultBeyondTheMemoryLimit(t *testing.T) {
	withFixture(t, func(s *script) {
		s.do("SET memory_limit = '20MB'", "SET temp_directory = ''")
		s.fails("CREATE TABLE o AS SELECT fx_text_of_size(40000 + i) FROM range(2000) t(i)", "fx_text_of_size.*Out of Memory")
		s.fails("CREATE TABLE o AS SELECT fx_list_of_size(5000 + i) FROM range(2000) t(i)", "fx_list_of_size.*Out of Memory")
		s.gives("SELECT len(fx_text_of_size(100)) + len(fx_list_of_size(100))", "200")
	})
}

func TestFilesObeyTheHostsLockdown(t *testing.T) {
	path := filepath.Join(t.TempDir(), "five")
	if err := os.WriteFile(path, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	withFixture(t, func(s *script) {
		query := "SELECT n FROM fx_file_size(" + hosts.Literal(path) + ")"
		s.gives(query, "5")
		s.do("PREPARE p AS "+query, "SET enable_external_access = false")
		s.fails(query, "disabled by configuration")
		s.fails("EXECUTE p", "disabled by configuration")
	})
}
