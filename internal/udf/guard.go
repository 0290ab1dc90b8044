package udf

import (
	"fmt"
	"log/slog"
	"path"
	"runtime"
	"runtime/debug"
	"strings"
)

// Guard runs code on behalf of f and turns its error or panic into an error that names f.
func (f *Function) Guard(code func() error) error {
	if err := f.catch(code); err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return nil
}

// catch turns a panic into an error. SQL's TRY can swallow that error, so the
// first panic of each function is also logged.
func (f *Function) catch(code func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		err = fmt.Errorf("panic: %v%s", cause, panicSite())
		if !f.panicLogged.Swap(true) {
			slog.Error("pintail: recovered from a panic", "function", f.Name, "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
		}
	}()
	return code()
}

// panicSite names the line that panicked. It must be called by the deferred function.
func panicSite() string {
	var stack [32]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack[:])])
	for {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf(" (at %s:%d)", path.Base(frame.File), frame.Line)
		}
		if !more {
			return ""
		}
	}
}
