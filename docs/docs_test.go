// Package docs_test keeps the manual true.
package docs_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	all, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	return append(all, "../README.md")
}

func blocks(page, language string) (code []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		code = append(code, match[1])
	}
	return code
}

func withoutLayout(code string) string { return strings.Join(strings.Fields(code), " ") }

// Go in the manual is quoted from tests, examples and the template of `pintail new`, all of which run.
func TestGoCodeIsQuotedFromCodeThatRuns(t *testing.T) {
	var runs strings.Builder
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".go.tmpl") {
			runs.WriteString(withoutLayout(read(t, path)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages(t) {
		for _, code := range blocks(read(t, page), "go") {
			if !strings.Contains(runs.String(), withoutLayout(code)) {
				t.Errorf("%s shows code that no test runs:\n%s", page, code)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(read(t, page), "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(prose, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestTheFirstCommandPrintsWhatTheReadmeShows(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the command")
	}
	readme := read(t, "../README.md")
	command := exec.Command("sh", "-c", blocks(readme, "sh")[0])
	command.Dir, command.Stderr = "..", os.Stderr
	output, err := command.Output()
	if want := blocks(readme, "text")[0]; err != nil || string(output) != want {
		t.Errorf("got %v\n%s\nwant\n%s", err, output, want)
	}
}
