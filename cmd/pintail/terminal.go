package main

import (
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// newProgressBar returns a bar that is drawn only if status is a terminal.
func newProgressBar(status io.Writer, steps int, options ...progressbar.Option) *progressbar.ProgressBar {
	if !isTerminal(status) {
		status = io.Discard
	}
	return progressbar.NewOptions(steps, append(options, progressbar.OptionSetWriter(status), progressbar.OptionClearOnFinish())...)
}
