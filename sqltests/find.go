package sqltests

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find lists test files, each once. A pattern is a file, a folder, or a glob that matches files and
// folders, where one ** stands for any number of folders. A folder gives the *.test and
// *.test_slow files under it, except those in folders named testdata or node_modules or starting
// with a dot. A pattern that finds nothing is an error.
func Find(patterns ...string) ([]string, error) {
	var paths []string
	seen := map[string]bool{}
	for _, pattern := range patterns {
		found, err := find(pattern)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("no test files found in %s; give a .test file, or a folder that holds some", pattern)
		}
		for _, path := range found {
			if absolute, _ := filepath.Abs(path); !seen[absolute] {
				seen[absolute] = true
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func find(pattern string) ([]string, error) {
	matches := []string{pattern}
	if _, err := os.Stat(pattern); err != nil {
		if root, tail, ok := strings.Cut(filepath.ToSlash(pattern), "**/"); ok {
			return findAtAnyDepth(root, tail)
		}
		if matches, err = filepath.Glob(pattern); err != nil {
			return nil, err
		}
	}
	var paths []string
	for _, match := range matches {
		if info, err := os.Stat(match); err != nil || !info.IsDir() {
			paths = append(paths, match)
			continue
		}
		found, err := walk(match, func(path string) bool {
			return slices.Contains([]string{".test", ".test_slow"}, strings.ToLower(filepath.Ext(path)))
		})
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

func findAtAnyDepth(root, tail string) ([]string, error) {
	if _, err := filepath.Match(tail, ""); err != nil {
		return nil, err
	}
	depth := strings.Count(tail, "/") + 1
	return walk(filepath.Clean(root), func(path string) bool {
		parts := strings.Split(filepath.ToSlash(path), "/")
		matched, _ := filepath.Match(filepath.FromSlash(tail), filepath.Join(parts[max(len(parts)-depth, 0):]...))
		return matched
	})
}

func walk(root string, wanted func(path string) bool) ([]string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir():
			if name := entry.Name(); name == "testdata" || name == "node_modules" || name[0] == '.' {
				return fs.SkipDir
			}
		case wanted(path):
			paths = append(paths, filepath.Join(root, path))
		}
		return nil
	})
	return paths, err
}
