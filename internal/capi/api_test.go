package capi

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pintail-go/pintail/internal/column"
)

func run(t *testing.T, input string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

// A second declaration of a function or type compiles only if it agrees with the first.
func TestPrototypesMatchDuckDB(t *testing.T) {
	program := `#include "duckdb.h"
#define API(slot, result, name, parameters, arguments) _Static_assert(sizeof &duckdb_##name, ""); result duckdb_##name parameters;
#include "api.h"
_Static_assert(sizeof(duckdb_result) == 48 && sizeof(duckdb_string_t) == 16 && sizeof(duckdb_list_entry) == 16, "sizes");
_Static_assert(sizeof(idx_t) == 8 && sizeof(sel_t) == 4 && sizeof(duckdb_state) == sizeof(int) && sizeof(duckdb_type) == sizeof(int), "sizes");
`
	types, err := os.ReadFile("types.h")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(types)) {
		if strings.Contains(line, "(*duckdb_") {
			program += line
		}
	}
	constants := map[string]int{"TYPE_DECIMAL": decimalID, "TYPE_ENUM": enumID, "TYPE_LIST": listID, "TYPE_STRUCT": structID, "TYPE_MAP": mapID,
		"TYPE_UNION": unionID, "TYPE_ARRAY": arrayID, "TYPE_VARIANT": variantID, "FILE_FLAG_READ": readFlag}
	inC := strings.NewReplacer("TZ", "_TZ", "JSON", "VARCHAR", "NULL", "SQLNULL")
	for _, leaf := range column.SQLLeaves {
		constants["TYPE_"+inC.Replace(leaf.Name)] = leaf.ID
	}
	for name, value := range constants {
		program += fmt.Sprintf("_Static_assert(DUCKDB_%s == %d, %[1]q);\n", name, value)
	}
	bindings := run(t, "", "go", "list", "-f", "{{.Dir}}", "github.com/duckdb/duckdb-go-bindings/include")
	compiler := strings.Fields(run(t, "", "go", "env", "CC"))
	run(t, program, append(compiler, "-fsyntax-only", "-std=c11", "-I.", "-I"+bindings[strings.LastIndex(bindings, "\n")+1:], "-xc", "-")...)
}

func TestSlotsMatchTheHosts(t *testing.T) {
	corpus := cmp.Or(os.Getenv("PINTAIL_CORPUS"), "no corpus")
	table, err := os.ReadFile(filepath.Join(corpus, "..", "capi-slots.tsv"))
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("CI") == "" {
		t.Skip("needs capi-slots.tsv beside $PINTAIL_CORPUS")
	}
	api, apiErr := os.ReadFile("api.h")
	if err := errors.Join(err, apiErr); err != nil {
		t.Fatal(err)
	}
	entries := regexp.MustCompile(`(?m)^API\((\d+), [^,]+, (\w+),`).FindAllStringSubmatch(string(api), -1)
	if len(entries) != strings.Count(string(api), "\nAPI(") {
		t.Fatalf("read only %d entries", len(entries))
	}
	for _, entry := range entries {
		slot, _ := strconv.Atoi(entry[1])
		early := slot
		if slot > 493 {
			early--
		}
		if line := fmt.Sprintf("\nduckdb_%s\t%d\t%d\t%d\n", entry[2], early, slot, slot); !strings.Contains(string(table), line) {
			t.Errorf("the hosts do not have %q", line)
		}
	}
}

func TestOldHostsAreRefused(t *testing.T) {
	for text, want := range map[string]version{"v1.4.4": 0, "v0.10.3": 0, "unknown": 0, "v1.5.0": 10500, "v1.5.6": 10506, "v2.1.0-dev12": 20100} {
		got, err := parseVersion(text)
		if got != want || (want == 0) != (err != nil && strings.Contains(err.Error(), "needs DuckDB 1.5.0 or later, but this is "+text)) {
			t.Errorf("%s: %d, %v", text, got, err)
		}
	}
}
