// Package scaffold writes a new module of Pintail functions.
package scaffold

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/pintail-go/pintail/internal/builder"
	"github.com/pintail-go/pintail/internal/gotool"
)

//go:embed template
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "template/*"))

// files maps each file of a new module to its template.
var files = map[string]string{
	".gitignore":              "gitignore.tmpl",
	"README.md":               "README.md.tmpl",
	"functions.go":            "functions.go.tmpl",
	"functions_test.go":       "functions_test.go.tmpl",
	"testdata/functions.test": "functions.test.tmpl",
}

// Module describes what Create wrote.
type Module struct {
	Name    string // of the package, and so of its extension
	Pintail Source
	// Workspace is the go.work file above the module, if any, which does not list it yet.
	Workspace string
}

// Create writes a module into dir, which must be missing or empty, and leaves nothing there if it
// fails. pintailDir is a copy of Pintail's source for it to use; if empty, Create looks for one.
func Create(ctx context.Context, dir, pintailDir string) (Module, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Module{}, err
	}
	existing, err := os.ReadDir(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return Module{}, fmt.Errorf("%w; name a new or empty directory", err)
	}
	if len(existing) > 1 || len(existing) == 1 && existing[0].Name() != ".git" {
		return Module{}, fmt.Errorf("%s is not empty; name a new or empty directory", dir)
	}
	source, err := findSource(ctx, pintailDir)
	if err != nil {
		return Module{}, err
	}
	created := Module{Name: packageName(filepath.Base(dir)), Pintail: source}
	if err := created.write(ctx, dir); err != nil {
		removeModule(dir, isNew)
		return Module{}, err
	}
	return created, nil
}

func (m *Module) write(ctx context.Context, dir string) error {
	contents, err := m.moduleFiles()
	if err != nil {
		return err
	}
	for name, templateName := range files {
		var content bytes.Buffer
		if err := templates.ExecuteTemplate(&content, templateName, m); err != nil {
			return err
		}
		contents[name] = content.Bytes()
	}
	if err := os.MkdirAll(filepath.Join(dir, "testdata"), 0o777); err != nil {
		return err
	}
	for name, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			return err
		}
	}
	// This completes go.mod from the modules that the code needs; `go mod tidy` would also
	// download the dependencies of their tests.
	tool := gotool.Tool{Dir: dir, Env: []string{"GOWORK=off", "CGO_ENABLED=1"}}
	if _, err := tool.Run(ctx, "list", "-mod=mod", "-deps", "-test", ".", gotool.PintailModule+"/ext/loadable"); err != nil {
		return fmt.Errorf("cannot resolve the new module's dependencies:\n%w", err)
	}
	settings, err := gotool.Tool{Dir: dir}.Settings(ctx)
	if settings.InWorkspace() {
		m.Workspace = settings.GOWORK
	}
	return err
}

// moduleFiles returns a go.mod that requires Pintail, and a go.sum with Pintail's checksums.
func (m *Module) moduleFiles() (map[string][]byte, error) {
	sums, err := os.ReadFile(filepath.Join(m.Pintail.Dir, "go.sum"))
	if err != nil {
		return nil, err
	}
	var mod modfile.File
	err = errors.Join(mod.AddModuleStmt("example.com/"+m.Name), mod.AddGoStmt(m.Pintail.goVersion))
	if m.Pintail.Version == "" {
		err = errors.Join(err, mod.AddRequire(gotool.PintailModule, "v0.0.0"),
			mod.AddReplace(gotool.PintailModule, "", m.Pintail.Dir, ""))
	} else {
		err = errors.Join(err, mod.AddRequire(gotool.PintailModule, m.Pintail.Version))
		sums = append(sums, m.Pintail.sums...)
	}
	return map[string][]byte{"go.mod": modfile.Format(mod.Syntax), "go.sum": sums}, err
}

// removeModule undoes a failed write.
func removeModule(dir string, removeDir bool) {
	for name := range files {
		os.Remove(filepath.Join(dir, name))
	}
	for _, name := range []string{"go.mod", "go.sum", "testdata"} {
		os.Remove(filepath.Join(dir, name))
	}
	if removeDir {
		os.Remove(dir)
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// packageName makes of a directory's name one that serves a package, a module and an extension.
func packageName(dir string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(dir), "_"), "_")
	for _, candidate := range []string{name, "ext_" + name} {
		_, majorVersion, _ := module.SplitPathVersion("example.com/" + candidate)
		special := candidate == "main" || candidate == "init" || candidate == "internal" || candidate == "vendor" ||
			candidate == "documentation" || token.IsKeyword(candidate) || majorVersion != ""
		if name != "" && !special && builder.CheckName(candidate) == nil && module.CheckPath("example.com/"+candidate) == nil {
			return candidate
		}
	}
	return "functions"
}
