package hosttest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/pintail-go/pintail/internal/hosts"
)

// userModule is a directory made by `pintail new`.
type userModule struct {
	t   *testing.T
	dir string
}

func newModule(t *testing.T, name string, flags ...string) userModule {
	parent := t.TempDir()
	if _, err := runIn(parent, pintail.path(t), append([]string{"new", name}, flags...)...); err != nil {
		t.Fatal(err)
	}
	return userModule{t, filepath.Join(parent, name)}
}

func (m userModule) run(program string, args ...string) string {
	m.t.Helper()
	out, err := runIn(m.dir, program, args...)
	if err != nil {
		m.t.Fatal(err)
	}
	return out
}

// addPackage writes a package that imports ext.
func (m userModule) addPackage(dir, declarations string) {
	m.t.Helper()
	source := "package " + filepath.Base(dir) + "\nimport \"github.com/pintail-go/pintail/ext\"\n" + declarations + "\n"
	if err := os.MkdirAll(filepath.Join(m.dir, dir), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(m.dir, dir, "defs.go"), []byte(source), 0o600); err != nil {
		m.t.Fatal(err)
	}
}

func (m userModule) files() map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(m.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	})
	if err != nil {
		m.t.Fatal(err)
	}
	return files
}

func TestNewModuleWorksAtOnce(t *testing.T) {
	module := newModule(t, "My Tools")
	module.run("go", "test", "./...")
	if unformatted := module.run("gofmt", "-l", "."); unformatted != "" {
		t.Errorf("not formatted: %s", unformatted)
	}
	before := module.files()
	built := module.run(pintail.path(t), "build", ".")
	if want := filepath.Join("dist", "my_tools.duckdb_extension"); built != want {
		t.Fatalf("built %s, want %s", built, want)
	}
	after := module.files()
	delete(after, filepath.Join(module.dir, built))
	if !maps.Equal(before, after) {
		t.Error("the build changed the module")
	}
	cli := stockHost(t, hosts.CLI).Program
	module.run(pintail.path(t), "test", "--strict", "--host", "duckdb", "--program", cli, "--load", built, "testdata/functions.test")
}

func TestBuildJoinsModulesFromOutsideThem(t *testing.T) {
	clone, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	first, second := newModule(t, "first", "--pintail", clone), newModule(t, "second")
	second.addPackage("deep/internal/hidden", `func Defs() []ext.Def { return []ext.Def{ext.Func0("seven", func() int64 { return 7 })} }`)
	out := t.TempDir()
	if _, err := runIn(out, pintail.path(t), "build", "--name", "Both", "--out", ".", first.dir, second.dir+"/deep/...", first.dir); err != nil {
		t.Fatal(err)
	}
	onHost(t, stockHost(t, hosts.CLI), func(s *script) {
		s.do("LOAD " + hosts.Literal(filepath.Join(out, "both.duckdb_extension")))
		s.gives("SELECT greet(seven()::VARCHAR)", "Hello, 7!")
	})
}

func TestBuildSaysWhatToChange(t *testing.T) {
	module := newModule(t, "faulty")
	for _, test := range []struct{ name, declarations, want string }{
		{"typo", "func Defs() []ext.Def { return nul }", "typo/defs.go:3:.*undefined: nul"},
		{"signature", "func Defs(int) []ext.Def { return nil }", `must export exactly .func Defs\(\) \[\]ext.Def.*signature.Defs`},
		{"linked", "import _ \"github.com/pintail-go/pintail/ext/duck\"\nfunc Defs() []ext.Def { return nil }", "links DuckDB.*_test.go"},
		{"json", "func Defs() []ext.Def { return nil }", "DuckDB's own extensions.*--name"},
	} {
		module.addPackage(test.name, test.declarations)
		out, err := runIn(module.dir, pintail.path(t), "build", "./"+test.name)
		if err == nil || !regexp.MustCompile("(?s)"+test.want).MatchString(out) {
			t.Errorf("%s: got %q, want a failure like %s", test.name, out, test.want)
		}
	}
}

func TestBadDefinitionsFailTheLoad(t *testing.T) {
	module := newModule(t, "faulty")
	module.addPackage("channel", `func Defs() []ext.Def { return []ext.Def{ext.Func1("receive", func(c chan int) int { return <-c })} }`)
	module.addPackage("panicky", `func Defs() []ext.Def { panic("no functions today") }`)
	channel, panicky := module.run(pintail.path(t), "build", "./channel"), module.run(pintail.path(t), "build", "./panicky")
	onEveryHost(t, func(s *script) {
		s.fails("LOAD "+hosts.Literal(filepath.Join(module.dir, channel)), "receive.*chan int")
		s.fails("LOAD "+hosts.Literal(filepath.Join(module.dir, panicky)), "no functions today")
	})
}
