package sqltests

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pintail-go/pintail/internal/sqltext"
)

// process is a host that runs as a child process, with one database, until its input ends.
type process struct {
	cmd    *exec.Cmd
	dir    string // for its files; removed when it ends
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr *os.File // a file, so that what was written before a reply can be read after it
	wait   func() error
}

func startProcess(program string, args ...string) (_ *process, err error) {
	p := &process{cmd: exec.Command(program, args...)}
	if p.dir, err = os.MkdirTemp("", "sqlhost"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = p.stderr.Close()
			_ = os.RemoveAll(p.dir)
		}
	}()
	log, err := os.Create(filepath.Join(p.dir, "stderr"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd.Stderr = log
	if p.stderr, err = os.Open(log.Name()); err != nil {
		return nil, err
	}
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.stdout, p.wait = bufio.NewReader(stdout), sync.OnceValue(p.cmd.Wait)
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; install it, or give its path", err)
	}
	return p, nil
}

// killWith ends the process if ctx ends before stop is called.
func (p *process) killWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })
}

// newErrors returns what the process has written to standard error since the last call.
func (p *process) newErrors() string {
	text, _ := io.ReadAll(p.stderr) // what could be read is all there is to report
	return strings.TrimSpace(string(text))
}

// ended explains why the process stopped answering.
func (p *process) ended(ctx context.Context) error {
	_ = p.stdin.Close()
	status := p.wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if status == nil {
		status = errors.New("exit status 0")
	}
	return fmt.Errorf("%s ended (%w)\n%s", filepath.Base(p.cmd.Path), status, p.newErrors())
}

// Close waits for the process to close its database. A crash on the way out is an error.
func (p *process) Close() error {
	_ = p.stdin.Close()
	err := p.wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil // how the CLI says that some statement failed
	} else if err != nil {
		err = p.ended(context.Background())
	}
	return errors.Join(err, p.stderr.Close(), os.RemoveAll(p.dir))
}

// loadInto loads extension files into a host's new database and describes the host.
func loadInto(ctx context.Context, conn Conn, extensions []string) (Host, error) {
	for _, extension := range extensions {
		// DuckDB takes a name with no folder for one of its own extensions.
		path, err := filepath.Abs(extension)
		if err == nil {
			err = conn.Exec(ctx, "LOAD "+sqltext.Quote(path))
		}
		if err != nil {
			return Host{}, fmt.Errorf("cannot load %s: %w", extension, err)
		}
	}
	version, err := conn.Query(ctx, "SELECT version()")
	if err != nil {
		return Host{}, err
	}
	return Host{Version: strings.Join(version.Values, ""), Loaded: len(extensions) > 0}, nil
}

// kindNamed returns the kind of a type as DuckDB writes it.
func kindNamed(name string) Kind {
	switch strings.TrimPrefix(name, "U") {
	case "BOOLEAN":
		return Boolean
	case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "BIGNUM":
		return Integer
	case "FLOAT":
		return Float
	case "DOUBLE":
		return Double
	}
	if strings.HasPrefix(name, "DECIMAL") && !strings.HasSuffix(name, "]") {
		return Decimal
	}
	return Text
}
