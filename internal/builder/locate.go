package builder

import (
	"context"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-go/pintail/internal/gotool"
)

// locate returns a go command that sees all the packages, and their names as it takes them.
// Directories are built in their own module, wherever the current directory is; those of several
// modules are joined by a workspace in scratch.
func locate(ctx context.Context, args []string, scratch string) (gotool.Tool, []string, error) {
	tool := gotool.Tool{Env: []string{"CGO_ENABLED=1"}}
	here, err := gotool.Tool{}.Settings(ctx)
	if err != nil {
		return tool, nil, err
	}
	patterns := make([]string, len(args))
	var modules, workspaces []string
	for i, arg := range args {
		pattern, dir, err := resolve(arg)
		if err != nil {
			return tool, nil, err
		}
		settings, err := gotool.Tool{Dir: dir}.Settings(ctx)
		if err != nil {
			return tool, nil, err
		}
		switch {
		case settings.InModule():
			modules = append(modules, filepath.Dir(settings.GOMOD))
		case !settings.InWorkspace():
			return tool, nil, fmt.Errorf("%s is not in a Go module; run this in a module that "+
				"requires Pintail, or start one with `pintail new DIR`", arg)
		}
		if settings.InWorkspace() {
			workspaces = append(workspaces, settings.GOWORK)
		}
		// Where it can, the go command stays here, so that the paths in its messages are right.
		if i == 0 && settings != here {
			tool.Dir = dir
		}
		patterns[i] = pattern
	}
	slices.Sort(modules)
	modules = slices.Compact(modules)
	oneWorkspace := len(workspaces) == len(args) && len(slices.Compact(workspaces)) == 1
	if len(modules) <= 1 || oneWorkspace {
		return tool, patterns, nil
	}
	tool.Env = append(tool.Env, "GOWORK="+filepath.Join(scratch, "go.work"))
	_, err = tool.Run(ctx, append([]string{"work", "init"}, modules...)...)
	return tool, patterns, err
}

// resolve returns an argument as a pattern that holds in any directory, and the directory whose
// module gives it meaning: its own, or the current one ("") for an import path.
func resolve(arg string) (pattern, dir string, err error) {
	root, recursive := strings.CutSuffix(filepath.ToSlash(arg), "/...")
	info, statErr := os.Stat(root)
	switch {
	case statErr == nil && info.IsDir():
		if dir, err = filepath.Abs(root); err != nil {
			return "", "", err
		}
		if recursive {
			return filepath.Join(dir, "..."), dir, nil
		}
		return dir, dir, nil
	case statErr == nil && strings.HasSuffix(arg, ".go"):
		return "", "", fmt.Errorf("%s is a file; name its directory", arg)
	case arg == "" || build.IsLocalImport(root) || filepath.IsAbs(root):
		return "", "", fmt.Errorf("there is no directory %q; name a package's directory or import path", arg)
	}
	return arg, "", nil
}
