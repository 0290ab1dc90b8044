// Package corpus gives tests Apache Arrow's integration files, and the values
// that the JSON file beside each one says it holds.
//
// Values are compared in a form that does not depend on their layout or unit:
//
//	NULL                    nil
//	boolean, float          bool, float64
//	integer, decimal        *big.Rat
//	string, binary          string, []byte
//	date, timestamp         time.Time
//	time of day             time.Duration
//	duration, interval      Interval
//	list, struct, map       []any, map[string]any, []Entry
//	union                   map[string]any of one member, or nil if that is NULL
//	dictionary, run-end     the decoded value
package corpus

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Case is one set of data, stored both as an IPC file and as an IPC stream.
type Case struct {
	Name         string // such as "cpp-21.0.0/primitive"
	File, Stream string // paths
	answers      string
}

// A Column holds the right values of one column, batch by batch.
type Column struct {
	Field
	Batches [][]any
}

// Cases lists the cases under $PINTAIL_CORPUS/arrow, and skips the test if the
// variable is not set.
func Cases(t testing.TB) []Case {
	t.Helper()
	root := os.Getenv("PINTAIL_CORPUS")
	if root == "" {
		t.Skip("set PINTAIL_CORPUS to a folder whose arrow/ holds Apache Arrow's integration files")
	}
	paths, err := filepath.Glob(filepath.Join(root, "arrow", "*", "*.json.gz"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no Arrow integration files under %s (%v)", root, err)
	}
	cases := make([]Case, len(paths))
	for i, path := range paths {
		stem := strings.TrimSuffix(path, ".json.gz")
		name := filepath.Base(filepath.Dir(path)) + "/" + strings.TrimPrefix(filepath.Base(stem), "generated_")
		cases[i] = Case{Name: name, File: stem + ".arrow_file", Stream: stem + ".stream", answers: path}
	}
	return cases
}

// Columns reads the case's JSON file.
func (c Case) Columns(t testing.TB) []Column {
	t.Helper()
	doc, err := readDocument(c.answers)
	if err != nil {
		t.Fatalf("%s: %v", c.answers, err)
	}
	d := decoder{t, doc}
	columns := make([]Column, len(doc.Schema.Fields))
	for i, field := range doc.Schema.Fields {
		columns[i].Field = field
		for _, batch := range doc.Batches {
			columns[i].Batches = append(columns[i].Batches, d.values(field, batch.Columns[i]))
		}
	}
	return columns
}

func readDocument(path string) (*document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	doc := new(document)
	return doc, json.NewDecoder(text).Decode(doc)
}
