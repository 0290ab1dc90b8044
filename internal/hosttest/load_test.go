package hosttest

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pintail-go/pintail/internal/hosts"
)

func TestShippedFileIsSmallAndLinksNoDuckDB(t *testing.T) {
	path := shippedExtension.path(t)
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if info.Size() > 30<<20 {
		t.Errorf("the file has %d bytes, more than 30 MiB", info.Size())
	}
	if runtime.GOOS != "linux" {
		t.Skip("the rest reads ELF")
	}
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	hasEntry := false
	for _, symbol := range symbols {
		hasEntry = hasEntry || symbol.Name == "pintail_init_c_api"
		if strings.HasPrefix(symbol.Name, "duckdb_") {
			t.Errorf("the file imports or exports %s", symbol.Name)
		}
	}
	if !hasEntry {
		t.Error("the file does not export pintail_init_c_api")
	}
	libraries, err := file.ImportedLibraries()
	if err != nil || strings.Contains(strings.Join(libraries, " "), "duckdb") {
		t.Errorf("the file needs the libraries %v (%v)", libraries, err)
	}
}

func TestShippedFileLoads(t *testing.T) {
	onEveryHost(t, func(s *script) {
		s.gives("SELECT version()", "v"+s.host.Version)
		s.load(shippedExtension, shippedExtension)
		s.gives("SELECT edit_distance('a', 'ab')", "1")
		s.gives("SELECT loaded FROM duckdb_extensions() WHERE extension_name = 'pintail'", "true")
	})
}

func TestInstallThenLoadByName(t *testing.T) {
	onEveryHost(t, func(s *script) {
		s.do("SET extension_directory = "+hosts.Literal(s.t.TempDir()),
			"INSTALL "+hosts.Literal(twinExtension.path(s.t)), "LOAD twin")
		s.gives("SELECT twin_panic(1, 2)", "1")
	})
}

func TestPackagesCombine(t *testing.T) {
	onEveryHost(t, func(s *script) {
		s.load(combinedExtension)
		s.gives("SELECT fx_panic(1, 0) + twin_panic(2, 0)", "3")
	})
}

func TestTwoDatabasesInOneProcess(t *testing.T) {
	onEveryHost(t, func(s *script) {
		const query = "SELECT sum(fx_garbage(n)) FROM fx_count(2, 50000)"
		s.load(fixtureExtension)
		s.gives(query, "4999950000")
		s.database = 1
		s.open(":memory:")
		s.fails(query, "does not exist")
		s.load(fixtureExtension)
		if s.host.Client != hosts.CLI { // It closed the first when it opened the second.
			s.database = 0
			s.gives(query, "4999950000")
			s.close()
			s.database = 1
		}
		s.gives(query, "4999950000")
	})
}

// An extension that kept a connection would keep the file open, and the second open would hang.
func TestReopeningADatabaseFile(t *testing.T) {
	onEveryHost(t, func(s *script) {
		path := filepath.Join(s.t.TempDir(), "kept.duckdb")
		s.open(path)
		s.load(fixtureExtension)
		s.do("CREATE TABLE kept AS SELECT a, fx_bracket(b) AS b FROM fx_arrow()", "CREATE VIEW doubled AS SELECT fx_axpy(a, 0) AS d FROM kept")
		s.close()
		s.open(":memory:")
		s.gives("SELECT count(*) FROM glob("+hosts.Literal(path+".wal")+")", "0")
		s.open(path)
		s.fails("SELECT max(d) FROM doubled", "fx_axpy does not exist")
		s.load(fixtureExtension)
		s.gives("SELECT max(d) FROM doubled", "9998.0")
		s.close()
	})
}

func TestNameClashRegistersNothing(t *testing.T) {
	onEveryHost(t, func(s *script) {
		s.load(fixtureExtension)
		s.fails("LOAD "+hosts.Literal(combinedExtension.path(s.t)), "fx_axpy.*already")
		s.gives("SELECT count(*) FROM duckdb_functions() WHERE function_name LIKE 'twin%'", "0")
		s.gives("SELECT fx_axpy(1, 1)", "3.0")
	})
}

func TestLoadWorksOnceAClashIsRemoved(t *testing.T) {
	onEveryHost(t, func(s *script) {
		s.do("CREATE MACRO TWIN_GARBAGE(x) AS -x")
		s.fails("LOAD "+hosts.Literal(twinExtension.path(s.t)), "twin_garbage.*already")
		s.gives("SELECT twin_garbage(1)", "-1")
		s.do("DROP MACRO twin_garbage")
		s.load(twinExtension)
		s.gives("SELECT twin_garbage(1)", "1")
	})
}

func TestRenamedFile(t *testing.T) {
	onEveryHost(t, func(s *script) {
		content, err := os.ReadFile(twinExtension.path(s.t))
		if err != nil {
			s.t.Fatal(err)
		}
		copyAs := func(name string) string {
			path := filepath.Join(s.t.TempDir(), name)
			if err := os.WriteFile(path, content, 0o600); err != nil {
				s.t.Fatal(err)
			}
			return hosts.Literal(path)
		}
		s.load(fixtureExtension)
		s.fails("LOAD "+copyAs("other.duckdb_extension"), "did not contain.*other_init_c_api")
		s.gives("SELECT fx_is_preempted()", "true") // The copy's runtime has started all the same.
		s.do("LOAD " + copyAs("Twin.v2.duckdb_extension"))
		s.gives("SELECT twin_garbage(1)", "1")
	})
}

// A transaction that has used any function keeps its view of them, so the new ones appear at its end.
func TestLoadInsideATransaction(t *testing.T) {
	for _, end := range []string{"COMMIT", "ROLLBACK"} {
		t.Run(end, func(t *testing.T) {
			onEveryHost(t, func(s *script) {
				s.do("BEGIN", "CREATE TABLE t AS SELECT abs(-1) AS x")
				s.load(twinExtension)
				s.gives("SELECT x FROM t", "1")
				s.do(end)
				s.gives("SELECT twin_garbage(1)", "1")
			})
		})
	}
}
