// Package builder turns Go packages that export Defs into a DuckDB extension file.
package builder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pintail-go/pintail/internal/gotool"
)

// Suffix ends the name of every extension file; DuckDB loads no other.
const Suffix = ".duckdb_extension"

// Options says what to build.
type Options struct {
	Packages []string // directories or import paths
	Name     string   // defaults to the first package's name
	OutDir   string   // created if it is missing
}

// Build writes the extension file and returns its path. It writes nothing else outside the
// temporary directory and Go's caches.
func Build(ctx context.Context, opts Options) (string, error) {
	if len(opts.Packages) == 0 {
		return "", errors.New("name a package that exports `func Defs() []ext.Def`, as in `pintail build .`")
	}
	if opts.Name != "" {
		if err := CheckName(opts.Name); err != nil {
			return "", err
		}
	}
	scratch, err := os.MkdirTemp("", "pintail-build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	tool, patterns, err := locate(ctx, opts.Packages, scratch)
	if err != nil {
		return "", err
	}
	platform, err := targetPlatform(ctx, tool)
	if err != nil {
		return "", err
	}
	packages, err := loadPackages(ctx, tool, patterns)
	if err != nil {
		return "", err
	}
	name := opts.Name
	if name == "" {
		name = packages[0].Name
		if err := CheckName(name); err != nil {
			return "", err
		}
	}
	name = strings.ToLower(name)

	library, err := compile(ctx, tool, name, packages, scratch)
	if err != nil {
		return "", err
	}
	path := filepath.Join(opts.OutDir, name+Suffix)
	if err := replaceFile(path, append(library, footer(platform, packages[0].version())...)); err != nil {
		return "", fmt.Errorf("cannot write %s: %w; choose another directory with --out", path, err)
	}
	return path, nil
}

// targetPlatform checks the toolchain and returns DuckDB's name for what it builds for.
func targetPlatform(ctx context.Context, tool gotool.Tool) (string, error) {
	settings, err := tool.Settings(ctx)
	if err != nil {
		return "", err
	}
	platform, err := platformName(settings.GOOS, settings.GOARCH)
	if err != nil {
		return "", err
	}
	for _, compiler := range []string{settings.CC, settings.CXX} {
		program, _, _ := strings.Cut(compiler, " ")
		if _, err := exec.LookPath(program); err != nil && !strings.ContainsAny(program, `"'`) {
			return "", fmt.Errorf("an extension needs a C and a C++ compiler, and %s is not on PATH; "+
				"install it, or name others in $CC and $CXX", program)
		}
	}
	return platform, nil
}

// compile returns the content of the shared library.
func compile(ctx context.Context, tool gotool.Tool, name string, packages []goPackage, scratch string) ([]byte, error) {
	entry, overlay, err := writeEntry(name, packages, scratch)
	if err != nil {
		return nil, err
	}
	library := filepath.Join(scratch, name+".so")
	_, err = tool.Run(ctx, "build", "-buildmode=c-shared", "-trimpath", "-ldflags=-s -w",
		"-overlay", overlay, "-o", library, entry)
	if err != nil {
		if message := err.Error(); strings.Contains(message, entryFile) && strings.Contains(message, ".Defs") {
			return nil, fmt.Errorf("each package must export exactly `%s`:\n%w", defsSignature, err)
		}
		return nil, fmt.Errorf("the build failed in %s:\n%w", cmp.Or(tool.Dir, "this directory"), err)
	}
	return os.ReadFile(library)
}

// replaceFile puts a new file in path's place. Writing into the old one would crash every
// process that has loaded it.
func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".pintail-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(content)
	if err = errors.Join(err, partial.Chmod(0o755), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
