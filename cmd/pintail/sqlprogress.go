package main

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/pintail-go/pintail/internal/sqltext"
)

const (
	progressDelay    = time.Second
	progressInterval = 100 * time.Millisecond
)

// queryProgress draws a bar for a statement that takes long, if status is a terminal.
type queryProgress struct {
	conn        *sqltext.Conn
	out, status io.Writer
}

func newQueryProgress(ctx context.Context, conn *sqltext.Conn, out, status io.Writer) (queryProgress, error) {
	progress := queryProgress{conn, out, status}
	if !isTerminal(status) {
		return progress, nil
	}
	return progress, conn.Run(ctx, "SET enable_progress_bar = true; SET enable_progress_bar_print = false", nil)
}

// during shows the bar until run returns, or until it starts to print rows on the terminal.
func (p queryProgress) during(run func(out io.Writer) error) error {
	if !isTerminal(p.status) {
		return run(p.out)
	}
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { p.draw(stopped) })
	stop := sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})
	defer stop()
	if !isTerminal(p.out) {
		return run(p.out)
	}
	return run(writerFunc(func(text []byte) (int, error) {
		stop()
		return p.out.Write(text)
	}))
}

func (p queryProgress) draw(stopped <-chan struct{}) {
	const steps = 100
	bar := newProgressBar(p.status, steps, progressbar.OptionSetPredictTime(false))
	for wait := progressDelay; ; wait = progressInterval {
		select {
		case <-stopped:
			_ = bar.Clear()
			return
		case <-time.After(wait):
			_ = bar.Set(min(max(int(p.conn.Progress()), 0), steps-1))
		}
	}
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(text []byte) (int, error) { return w(text) }
