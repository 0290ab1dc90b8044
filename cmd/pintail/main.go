// Command pintail runs SQL and sqllogictest files with Pintail's functions, and builds Go
// functions into a DuckDB extension.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// commands holds the constructor of each subcommand; a subcommand's file adds its own in init.
var commands []func() *cobra.Command

// errReported ends a command that has already said what went wrong.
var errReported = errors.New("failure already reported")

// exitInterrupted is the status that shells give to a command ended by Ctrl-C.
const exitInterrupted = 130

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks the command to stop; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, newRootCommand()))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "pintail",
		Short:         "Run Go functions inside DuckDB",
		Version:       pintailVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

// execute runs root and returns the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(root.ErrOrStderr(), "pintail: interrupted")
		return exitInterrupted
	case !errors.Is(err, errReported):
		fmt.Fprintln(root.ErrOrStderr(), "pintail:", err)
	}
	return 1
}
