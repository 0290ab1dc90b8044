package sqltests

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-go/pintail/internal/testfile"
)

// updates collects a file's new expectations.
type updates struct {
	mu      sync.Mutex
	changes map[*testfile.Record]testfile.Expectation
	settled map[*testfile.Record]bool // has passed once, so another iteration may not change it
}

// verify checks a record against what is written in it. When updating, a mismatch is mended with
// the proposed expectation, provided that this then holds in every iteration of the record's loops.
func (r *fileRun) verify(in scope, record *testfile.Record, written testfile.Expectation,
	check func(testfile.Expectation) error, propose func() testfile.Expectation) error {
	if !r.Update || in.includes > 0 {
		return check(written)
	}
	u := &r.updates
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.changes == nil {
		u.changes, u.settled = map[*testfile.Record]testfile.Expectation{}, map[*testfile.Record]bool{}
	}
	if changed, ok := u.changes[record]; ok {
		written = changed
	}
	err, settled := check(written), u.settled[record]
	u.settled[record] = true
	if err == nil || errors.As(err, new(skip)) {
		return err
	}
	if settled {
		delete(u.changes, record)
		failure := asFailure(err, "", 0)
		failure.Message += "\nnot updated: the iterations of the loop do not agree"
		return failure
	}
	proposal := propose()
	if check(proposal) != nil {
		return err
	}
	u.changes[record] = proposal
	return nil
}

// expectationFor writes actual in the manner of the old expectation: as a hash, as a value on
// each line or as a row on each line, keeping the old values that still match.
func (r *fileRun) expectationFor(actual table, old testfile.Expectation, expand func(string) string) testfile.Expectation {
	types := old.Types
	if len(types) != len(actual.columns) {
		types = ""
		for _, kind := range actual.columns {
			types += cmp.Or(typeLetters[kind], "T")
		}
	}
	r.mu.Lock()
	overThreshold := r.hashThreshold > 0 && len(actual.values) > r.hashThreshold
	r.mu.Unlock()
	if overThreshold || isHash(old.Lines) {
		return testfile.Expectation{Types: types, Lines: []string{actual.hash()}}
	}
	oldValues, _ := actual.valuesIn(old.Lines) // if they cannot be read, none is kept
	written := actual.spelledAs(oldValues, expand, r.writable)
	hasTab := func(line string) bool { return strings.Contains(line, "\t") }
	if len(old.Types) > 1 && len(oldValues) > 0 && !slices.ContainsFunc(old.Lines, hasTab) {
		return testfile.Expectation{Types: types, Lines: written.values}
	}
	return testfile.Expectation{Types: types, Lines: written.rows()}
}

var typeLetters = map[Kind]string{Integer: "I", Decimal: "R", Float: "R", Double: "R"}

var escapeLayout = strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`)

// writable returns value, or a pattern that matches only it if a file would read it as something else.
func (r *fileRun) writable(value string) string {
	if strings.ContainsAny(value, "\t\n\r") || isHash([]string{value}) || strings.HasPrefix(value, filePrefix) ||
		strings.HasPrefix(value, regexPrefix) || strings.HasPrefix(value, notRegexPrefix) {
		return regexPrefix + escapeLayout.Replace(regexp.QuoteMeta(value))
	}
	return r.portable(value)
}

// portable takes this run's temporary folder out of text.
func (r *fileRun) portable(text string) string {
	return strings.ReplaceAll(text, r.session.dir, "{TEST_DIR}")
}

// replaceFile changes the file's content in one step, keeping its permissions and links to it.
func replaceFile(path string, content []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".update")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(content)
	if err := errors.Join(err, next.Chmod(info.Mode()), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
