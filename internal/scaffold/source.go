package scaffold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/modfile"

	"github.com/pintail-go/pintail/internal/gotool"
)

// Source is the copy of Pintail that a new module depends on.
type Source struct {
	Dir string
	// Version is set when the go command can fetch this copy as a module. Otherwise the new
	// module has a replace directive for Dir.
	Version string

	goVersion string
	sums      string // go.sum lines for Version
}

var errNoSource = errors.New("cannot find Pintail's source: " + gotool.PintailModule +
	" is not published, so a new module needs a copy on disk; clone or unpack Pintail and pass --pintail PATH")

// findSource takes dir if it is given. Otherwise it prefers the Pintail that this program was
// built from to the one that the current module is or uses.
func findSource(ctx context.Context, dir string) (Source, error) {
	if dir != "" {
		source, err := sourceAt(dir)
		if err != nil {
			return Source{}, fmt.Errorf("%w; --pintail takes the top directory of a clone of Pintail", err)
		}
		return source, nil
	}
	for _, find := range []func(context.Context) (Source, error){installedVersion, compiledFrom, usedHere} {
		if source, err := find(ctx); err == nil {
			return source, nil
		}
	}
	return Source{}, errNoSource
}

func sourceAt(dir string) (Source, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Source{}, err
	}
	path := filepath.Join(dir, "go.mod")
	content, err := os.ReadFile(path)
	if err != nil {
		return Source{}, err
	}
	mod, err := modfile.ParseLax(path, content, nil)
	if err != nil {
		return Source{}, err
	}
	if mod.Module == nil || mod.Module.Mod.Path != gotool.PintailModule || mod.Go == nil {
		return Source{}, fmt.Errorf("%s is not the go.mod of %s", path, gotool.PintailModule)
	}
	return Source{Dir: dir, goVersion: mod.Go.Version}, nil
}

// installedVersion serves a program made by `go install ...@version`, which alone has a checksum.
func installedVersion(ctx context.Context) (Source, error) {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Path != gotool.PintailModule || info.Main.Sum == "" {
		return Source{}, errNoSource
	}
	type download struct{ Dir, Version, Sum, GoModSum string }
	outsideModules := gotool.Tool{Dir: os.TempDir(), Env: []string{"GOWORK=off"}}
	found, err := gotool.Decode[download](ctx, outsideModules, "mod", "download", "-json", gotool.PintailModule+"@"+info.Main.Version)
	if err != nil || len(found) != 1 {
		return Source{}, errNoSource
	}
	source, err := sourceAt(found[0].Dir)
	source.Version = found[0].Version
	source.sums = fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", gotool.PintailModule, source.Version, found[0].Sum, found[0].GoModSum)
	return source, err
}

// compiledFrom serves a program built, without -trimpath, from a directory that is still there.
func compiledFrom(context.Context) (Source, error) {
	_, file, _, _ := runtime.Caller(0)
	if !filepath.IsAbs(file) {
		return Source{}, errNoSource
	}
	return sourceAt(filepath.Join(filepath.Dir(file), "..", ".."))
}

// usedHere serves a program that runs in a clone of Pintail, or in a module that requires it.
func usedHere(ctx context.Context) (Source, error) {
	found, err := gotool.Decode[struct{ Dir string }](ctx, gotool.Tool{}, "list", "-m", "-json", gotool.PintailModule)
	if err != nil || len(found) != 1 || found[0].Dir == "" {
		return Source{}, errNoSource
	}
	return sourceAt(found[0].Dir)
}
