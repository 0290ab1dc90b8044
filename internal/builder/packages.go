package builder

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-go/pintail/internal/gotool"
)

const (
	defsSignature   = "func Defs() []ext.Def"
	loadablePackage = gotool.PintailModule + "/ext/loadable"
	// duckdbBindings is the package through which a Go program links DuckDB.
	duckdbBindings = "github.com/duckdb/duckdb-go-bindings"
)

// goPackage is the part of `go list -json` that a build needs.
type goPackage struct {
	ImportPath, Name, Dir string
	GoFiles, CgoFiles     []string
	Deps                  []string
	Module                *struct {
		Main    bool
		Version string
	}
	Error      *listError
	DepsErrors []*listError
}

type listError struct{ Pos, Err string }

func (e *listError) Error() string { return strings.TrimPrefix(e.Pos+": "+e.Err, ": ") }

// loadPackages returns the packages that patterns name, once each, if all can be built in.
// A wildcard passes over the packages that have no Defs.
func loadPackages(ctx context.Context, tool gotool.Tool, patterns []string) ([]goPackage, error) {
	var packages []goPackage
	for _, pattern := range patterns {
		matched, err := list(ctx, tool, pattern)
		if err != nil {
			return nil, err
		}
		if strings.Contains(pattern, "...") {
			matched = slices.DeleteFunc(matched, func(p goPackage) bool {
				return p.Error == nil && errors.Is(p.findDefs(), errNoDefs)
			})
		}
		if len(matched) == 0 {
			return nil, fmt.Errorf("no package in %s exports `%s`", pattern, defsSignature)
		}
		for _, p := range matched {
			if err := p.check(); err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(packages, func(q goPackage) bool { return q.ImportPath == p.ImportPath }) {
				packages = append(packages, p)
			}
		}
	}
	return packages, checkLoadable(ctx, tool)
}

func list(ctx context.Context, tool gotool.Tool, pattern string) ([]goPackage, error) {
	return gotool.Decode[goPackage](ctx, tool, "list", "-e",
		"-json=ImportPath,Name,Dir,GoFiles,CgoFiles,Deps,Module,Error,DepsErrors", "--", pattern)
}

// checkLoadable makes sure that the module provides the package that the entry point imports,
// which `go mod vendor` leaves out.
func checkLoadable(ctx context.Context, tool gotool.Tool) error {
	found, err := list(ctx, tool, loadablePackage)
	if err == nil && len(found) == 1 {
		err = found[0].loadError()
	}
	if err != nil {
		return fmt.Errorf("the module does not provide %s; add `import _ %[1]q` in a file marked "+
			"`//go:build tools`, then run `go mod tidy` (and `go mod vendor`, if you vendor):\n%w", loadablePackage, err)
	}
	return nil
}

func (p goPackage) loadError() error {
	switch {
	case p.Error != nil:
		return p.Error
	case len(p.DepsErrors) > 0:
		return p.DepsErrors[0]
	}
	return nil
}

func (p goPackage) check() error {
	if err := p.loadError(); err != nil {
		return fmt.Errorf("cannot load package %s:\n%w", p.ImportPath, err)
	}
	if p.Name == "main" {
		return fmt.Errorf("%s is a program, which cannot be imported; move `%s` to a package of its own",
			p.ImportPath, defsSignature)
	}
	if err := p.findDefs(); err != nil {
		return err
	}
	if slices.Contains(p.Deps, duckdbBindings) {
		return fmt.Errorf("%s links DuckDB, but an extension must use the DuckDB that loads it; move the "+
			"code that imports ext/duck, sqltests or duckdb-go to another package or a _test.go file", p.ImportPath)
	}
	return nil
}

var errNoDefs = errors.New("does not export Defs")

// findDefs looks for the declaration of Defs. Its type is left to the compiler.
func (p goPackage) findDefs() error {
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return fmt.Errorf("the build failed:\n%w", err)
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == "Defs" {
				return nil
			}
		}
	}
	return fmt.Errorf("package %s %w; add `%s`, returning its functions", p.ImportPath, errNoDefs, defsSignature)
}

// version is what duckdb_extensions() shows for an extension that starts with this package.
func (p goPackage) version() string {
	if p.Module == nil || p.Module.Version == "" {
		return "devel"
	}
	return p.Module.Version
}
