package builder

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

// entryFile is the name under which the go command sees the generated main package.
const entryFile = "pintail_generated_entry.go"

//go:embed entry.go.tmpl
var entrySource string

var entryTemplate = template.Must(template.New(entryFile).Parse(entrySource))

// writeEntry generates the main package in scratch. It returns the path to give to go build and
// the overlay that makes the file appear there.
func writeEntry(name string, packages []goPackage, scratch string) (entry, overlay string, err error) {
	var source bytes.Buffer
	err = entryTemplate.Execute(&source, map[string]any{"Name": name, "Packages": packages})
	if err != nil {
		return "", "", err
	}
	actual := filepath.Join(scratch, entryFile)
	entry = filepath.Join(entryDir(packages, scratch), entryFile)
	mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{entry: actual}})
	if err != nil {
		return "", "", err
	}
	overlay = filepath.Join(scratch, "overlay.json")
	return entry, overlay, errors.Join(os.WriteFile(actual, source.Bytes(), 0o600), os.WriteFile(overlay, mapping, 0o600))
}

// entryDir returns a directory from which the packages may be imported: an internal package is
// visible only near itself, and the deeper its "internal", the nearer.
func entryDir(packages []goPackage, fallback string) string {
	dir, depth := fallback, -1
	for _, p := range packages {
		if at := strings.LastIndex(p.ImportPath+"/", "/internal/"); at > depth && p.Module != nil && p.Module.Main {
			dir, depth = p.Dir, at
		}
	}
	return dir
}
