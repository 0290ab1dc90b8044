package udf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// File is a file that the host has opened for reading.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Scope is what a host offers to one call of a table function.
type Scope struct {
	// Query returns the context of the query that is running, if the host knows it.
	Query    func() context.Context
	OpenFile func(path string) (File, error)
}

type filesKey struct{}

// begin returns a context for one bind or scan. end cancels it and closes the files left open under it.
func (s *Scope) begin() (ctx context.Context, cancel context.CancelCauseFunc, end func()) {
	files := &openFiles{open: s.OpenFile, files: map[File]bool{}}
	ctx, cancel = context.WithCancelCause(context.WithValue(s.Query(), filesKey{}, files))
	return ctx, cancel, func() {
		cancel(nil)
		files.closeAll()
	}
}

// openFiles keeps a host's handles from outliving the scan, and so the connection.
type openFiles struct {
	open  func(string) (File, error)
	mutex sync.Mutex
	files map[File]bool
}

type trackedFile struct {
	File
	owner *openFiles
}

func (f trackedFile) Close() error {
	f.owner.mutex.Lock()
	defer f.owner.mutex.Unlock()
	delete(f.owner.files, f.File)
	return f.File.Close()
}

func (o *openFiles) closeAll() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for file := range o.files {
		_ = file.Close() // it was only read
	}
	o.files = nil
}

// InScope reports whether ctx comes from one that a table function was given.
func InScope(ctx context.Context) bool { return ctx.Value(filesKey{}) != nil }

// OpenFile opens a file through the host of the table function that ctx belongs to.
func OpenFile(ctx context.Context, path string) (File, error) {
	o, ok := ctx.Value(filesKey{}).(*openFiles)
	if !ok {
		return nil, errors.New("files can be opened only with the context that a table function is given")
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.files == nil {
		return nil, fmt.Errorf("cannot open %q: the scan has ended", path)
	}
	file, err := o.open(path)
	if err != nil {
		return nil, err
	}
	o.files[file] = true
	return trackedFile{file, o}, nil
}
