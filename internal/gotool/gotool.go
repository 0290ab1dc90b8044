// Package gotool runs the go command.
package gotool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// PintailModule is Pintail's module path.
const PintailModule = "github.com/pintail-go/pintail"

// stopDelay is how long an interrupted go command has to remove its temporary files.
const stopDelay = 5 * time.Second

// Tool is the go command in one directory and environment.
type Tool struct {
	Dir string   // empty for the current directory
	Env []string // added to the process's environment
}

// Run returns the command's output. If it fails, the error is what it printed.
func (t Tool) Run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = t.Dir
	cmd.Env = append(cmd.Environ(), t.Env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = stopDelay
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the go command is not on PATH; install Go 1.26 or later")
	case stderr.Len() > 0:
		return nil, errors.New(strings.TrimSpace(stderr.String()))
	}
	return nil, fmt.Errorf("go %s: %w", args[0], err)
}

// Decode runs a command that prints a sequence of JSON objects, and returns them.
func Decode[T any](ctx context.Context, t Tool, args ...string) ([]T, error) {
	out, err := t.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var values []T
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("reading the output of go %s: %w", args[0], err)
		}
		values = append(values, value)
	}
	return values, nil
}

// Settings is the part of `go env` that Pintail's commands look at.
type Settings struct {
	GOOS, GOARCH string
	GOMOD        string // os.DevNull outside a module
	GOWORK       string
	CC, CXX      string
}

// Settings runs `go env`.
func (t Tool) Settings(ctx context.Context) (Settings, error) {
	var settings Settings
	out, err := t.Run(ctx, "env", "-json", "GOOS", "GOARCH", "GOMOD", "GOWORK", "CC", "CXX")
	if err == nil {
		err = json.Unmarshal(out, &settings)
	}
	return settings, err
}

// InModule reports whether the directory belongs to a module.
func (s Settings) InModule() bool { return s.GOMOD != "" && s.GOMOD != os.DevNull }

// InWorkspace reports whether a go.work file is in force.
func (s Settings) InWorkspace() bool { return s.GOWORK != "" && s.GOWORK != "off" }
