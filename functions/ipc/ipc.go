// Package ipc reads Arrow IPC files and streams, also known as Feather version 2.
//
//	read_ipc(path [, allow_missing_end := false]) -> TABLE
//	read_ipc([path, ...] [, allow_missing_end := false]) -> TABLE
//
// Only the columns that a query uses are read, batches and files are read in
// parallel, and rows keep their order. Files are opened through DuckDB, so its
// settings for file access apply. Nothing in a file is trusted: docs/read_ipc.md
// lists the checks and the limits.
package ipc

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-go/pintail/ext"
)

// Defs returns the definition of read_ipc.
func Defs() []ext.Def {
	return []ext.Def{
		ext.ArrowSource("read_ipc", arguments{}, bind).NeverPulls().Doc(
			"Reads an Arrow IPC file or stream (Feather v2), or a list of them that share a schema.",
			"SELECT * FROM read_ipc('birds.arrow')"),
	}
}

type arguments struct {
	Path            any
	AllowMissingEnd bool `pintail:"allow_missing_end,named"`
}

func bind(ctx context.Context, args arguments) (ext.ArrowScan, error) {
	paths, err := args.paths()
	if err != nil {
		return ext.ArrowScan{}, err
	}
	s := &scan{
		openFile:        func(ctx context.Context, path string) (file, error) { return ext.OpenFile(ctx, path) },
		mem:             recycler,
		allowMissingEnd: args.AllowMissingEnd,
	}
	for _, path := range paths {
		if err := s.add(ctx, path); err != nil {
			return ext.ArrowScan{}, err
		}
	}
	return ext.ArrowScan{
		Schema: s.schema,
		Parts:  len(s.parts),
		Rows:   max(s.rows, 0),
		Open:   s.open,
		Origin: func(part int) string { return describeFile(s.parts[part].path) },
	}, nil
}

func (a arguments) paths() ([]string, error) {
	list, ok := a.Path.([]any)
	if !ok {
		list = []any{a.Path}
	}
	if len(list) == 0 {
		return nil, errors.New("the list of paths is empty; give at least one file")
	}
	paths := make([]string, len(list))
	for i, item := range list {
		if item == nil {
			return nil, errors.New("a path is NULL; give a VARCHAR or a list of them")
		}
		if paths[i], ok = item.(string); !ok {
			return nil, fmt.Errorf("the path %.40v is not text; give a VARCHAR or a list of them", fmt.Sprint(item))
		}
	}
	return paths, nil
}
