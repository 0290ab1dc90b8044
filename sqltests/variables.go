package sqltests

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/pintail-go/pintail/internal/sqltext"
	"github.com/pintail-go/pintail/internal/testfile"
)

// binding is a variable with its value.
type binding struct{ name, value string }

func (b binding) replaceIn(text string) string {
	reference := "{" + b.name + "}"
	if !strings.Contains(text, reference) {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "$"+reference, b.value), reference, b.value)
}

// variables holds what {NAME} stands for in a file, apart from loop variables.
type variables struct {
	testDir, workingDir string

	mu       sync.RWMutex
	bindings []binding // latest first, so that a value may refer to an earlier variable
}

func newVariables(path, testDir string) *variables {
	workingDir, _ := os.Getwd() // without one, relative paths fail with errors of their own
	name, id := filepath.ToSlash(path), uuid.NewString()
	flatName, dataDir := strings.ReplaceAll(name, "/", "_"), filepath.Join(workingDir, "data")
	return &variables{testDir: testDir, workingDir: workingDir, bindings: []binding{
		{"TEST_DIR", testDir}, {"TEMP_DIR", testDir}, {"TEMP_DIR_ABSOLUTE", testDir}, {"LOCAL_TEMP_DIR", testDir},
		{"WORKING_DIR", workingDir}, {"WORKING_DIRECTORY", workingDir},
		{"DATA_DIR", dataDir}, {"LOCAL_DATA_DIR", dataDir},
		{"TEST_NAME", name}, {"BASE_TEST_NAME", flatName}, {"TEST_NAME__NO_SLASH", flatName},
		{"TEST_UUID", id}, {"CATALOG_DIR", filepath.Join(testDir, id)},
	}}
}

func (v *variables) set(name, value string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.bindings = slices.DeleteFunc(v.bindings, func(b binding) bool { return b.name == name })
	v.bindings = slices.Insert(v.bindings, 0, binding{name, value})
}

func (v *variables) lookup(name string) (string, bool) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	if i := slices.IndexFunc(v.bindings, func(b binding) bool { return b.name == name }); i >= 0 {
		return v.bindings[i].value, true
	}
	return "", false
}

// expand replaces the file's variables in text, and then those of loops, outermost first.
// Braces around any other name are left alone, since SQL has them too.
func (v *variables) expand(text string, loops []binding) string {
	text = strings.ReplaceAll(text, "__TEST_DIR__", v.testDir)
	text = strings.ReplaceAll(text, "__WORKING_DIRECTORY__", v.workingDir)
	if !strings.Contains(text, "{") {
		return text
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, variable := range v.bindings {
		text = variable.replaceIn(text)
	}
	if strings.Contains(text, "{UUID}") {
		text = binding{"UUID", uuid.NewString()}.replaceIn(text)
	}
	for _, variable := range loops {
		text = variable.replaceIn(text)
	}
	return text
}

func (r *fileRun) setVariable(ctx context.Context, d *testfile.SetVariable) error {
	values, isReference, err := r.sqlVariable(ctx, d.Value, "%s::VARCHAR")
	if err != nil {
		return err
	}
	if !isReference {
		values = []string{d.Value}
	}
	r.variables.set(d.Name, strings.Join(values, ""))
	return nil
}

// sqlVariable reads <variable:NAME> or <variable:CONNECTION:NAME>, a variable of SQL's SET
// VARIABLE, through an expression that has %s in its place.
func (r *fileRun) sqlVariable(ctx context.Context, word, expression string) (values []string, isReference bool, err error) {
	name, isReference := strings.CutPrefix(word, "<variable:")
	if !isReference {
		return nil, false, nil
	}
	name, connection := strings.TrimSuffix(name, ">"), ""
	if before, after, ok := strings.Cut(name, ":"); ok {
		connection, name = before, after
	}
	conn, err := r.session.connection(ctx, connection)
	if err != nil {
		return nil, true, err
	}
	variable := "getvariable(" + sqltext.Quote(name) + ")"
	unset := sqltext.Quote("the variable " + name + " is not set")
	value := fmt.Sprintf("(CASE WHEN %s IS NULL THEN error(%s) ELSE %[1]s END)", variable, unset)
	result, err := conn.Query(ctx, "SELECT "+fmt.Sprintf(expression, value))
	if err != nil {
		return nil, true, err
	}
	return result.Values, true, nil
}
