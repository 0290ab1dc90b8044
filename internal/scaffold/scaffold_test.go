package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The host tests check that a new module's tests pass and that it builds.

func TestPackageName(t *testing.T) {
	for dir, want := range map[string]string{
		"geo":                   "geo",
		"My Tools-2.0":          "my_tools_2_0",
		"3d":                    "ext_3d",
		"json":                  "ext_json",
		"func":                  "ext_func",
		"main":                  "ext_main",
		"internal":              "ext_internal",
		"v2":                    "ext_v2",
		"v1":                    "ext_v1",
		"aux":                   "ext_aux",
		"日本":                    "functions",
		strings.Repeat("a", 65): "functions",
	} {
		if got := packageName(dir); got != want {
			t.Errorf("packageName(%q) = %q, want %q", dir, got, want)
		}
	}
}

func TestCreateRefusesAndLeavesNothing(t *testing.T) {
	root := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Dir(path)
	}
	other := write("other/go.mod", "module example.com/other\ngo 1.26\n")
	write("hollow/go.sum", "")
	hollow := write("hollow/go.mod", "module github.com/pintail-go/pintail\r\ngo 1.26\r\n")
	fresh := filepath.Join(root, "fresh")
	t.Setenv("GOPROXY", "off")
	for _, test := range []struct{ dir, pintail, want string }{
		{other, "", "is not empty"},
		{filepath.Join(other, "go.mod"), "", "name a new or empty directory"},
		{fresh, root, "--pintail takes the top directory"},
		{fresh, other, "is not the go.mod of github.com/pintail-go/pintail"},
		{fresh, hollow, "cannot resolve the new module's dependencies"},
	} {
		if _, err := Create(t.Context(), test.dir, test.pintail); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("Create(%s, %s) = %v, want an error with %q", test.dir, test.pintail, err, test.want)
		}
		if _, err := os.Stat(fresh); err == nil {
			t.Fatalf("Create(%s, %s) left its directory behind", test.dir, test.pintail)
		}
	}
	if entries, _ := os.ReadDir(other); len(entries) != 1 {
		t.Errorf("a directory that was refused now holds %v", entries)
	}
}
