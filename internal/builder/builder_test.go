package builder

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestFooterLayout(t *testing.T) {
	got := footer("osx_arm64", "v0.0.0-20270102120000-0123456789ab")
	if len(got) != 512 || !bytes.Equal(got[256:], make([]byte, 256)) {
		t.Fatalf("the footer has %d bytes, or a signature", len(got))
	}
	for i, want := range []string{"", "", "", "C_STRUCT", "v0.0.0-20270102120000-0123456789", "v1.2.0", "osx_arm64", "4"} {
		if field := string(bytes.TrimRight(got[i*32:][:32], "\x00")); field != want {
			t.Errorf("field %d is %q, want %q", i, field, want)
		}
	}
}

func TestCheckName(t *testing.T) {
	for _, name := range []string{"a", "My_Tools2", strings.Repeat("a", 64)} {
		if err := CheckName(name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{"", "2a", "_a", "my-tools", "a.b", "../a", "é", "a\n", "JSON", "s3", strings.Repeat("a", 65)} {
		if err := CheckName(name); err == nil || !strings.Contains(err.Error(), "--name") {
			t.Errorf("CheckName(%q) = %v, want an error that mentions --name", name, err)
		}
	}
}

func TestReplaceFileLeavesAnOpenFileAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "x"+Suffix)
	if err := replaceFile(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	held, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	if err := replaceFile(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	var seen bytes.Buffer
	if _, err := seen.ReadFrom(held); err != nil || seen.String() != "old" {
		t.Errorf("the open file now holds %q (%v)", seen.String(), err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the directory holds %v", entries)
	}
}

// These are refused before anything is compiled; the host tests have the compiler's errors.
func TestBadInput(t *testing.T) {
	const defs = "\nfunc Defs() []int { return nil }\n"
	root := t.TempDir()
	for name, content := range map[string]string{
		"loose/a.go":       "package loose" + defs,
		"m/go.mod":         "module example.com/m\ngo 1.26\n",
		"m/empty/notes":    "",
		"m/none/a.go":      "package none\ntype T int\nfunc (T) Defs() {}\n",
		"m/none/a_test.go": "package none" + defs,
		"m/program/a.go":   "package main" + defs,
		"m/syntax/a.go":    "package syntax\nfunc Defs( {\n",
		"m/needy/a.go":     "package needy\nimport _ \"example.com/absent\"" + defs,
		"m/alone/a.go":     "\ufeffpackage alone\r" + defs,
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(root, "m"))
	t.Setenv("GOPROXY", "off")
	for _, test := range []struct{ arg, env, want string }{
		{arg: "./absent", want: `no directory "./absent"`},
		{arg: "none/a.go", want: "is a file; name its directory"},
		{arg: "../loose", want: "not in a Go module.*pintail new"},
		{arg: "./empty", want: "no Go files"},
		{arg: "none", want: `example.com/m/none does not export Defs; add .func Defs\(\) \[\]ext.Def`},
		{arg: "./none/...", want: "no package in .* exports"},
		{arg: "example.com/m/program", want: "is a program.*package of its own"},
		{arg: "./syntax", want: "a.go:2"},
		{arg: "./needy", want: "go get example.com/absent"},
		{arg: "./alone", want: "does not provide .*ext/loadable"},
		{arg: "-race", want: "cannot load package -race"},
		{arg: "./alone", env: "GOARCH=386", want: "cannot build an extension for .*/386"},
		{arg: "./alone", env: "CXX=absent-compiler", want: "absent-compiler is not on PATH"},
		{arg: "./alone", env: "PATH=", want: "the go command is not on PATH"},
	} {
		t.Run(test.arg+test.env, func(t *testing.T) {
			if name, value, ok := strings.Cut(test.env, "="); ok {
				t.Setenv(name, value)
			}
			_, err := Build(t.Context(), Options{Packages: []string{test.arg}, OutDir: "dist"})
			if err == nil || !regexp.MustCompile("(?s)"+test.want).MatchString(err.Error()) {
				t.Errorf("got %v, want an error like %s", err, test.want)
			}
			if _, err := os.Stat("dist"); err == nil {
				t.Error("a failed build made its output directory")
			}
		})
	}
}
