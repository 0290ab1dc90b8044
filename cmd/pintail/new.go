package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pintail-go/pintail/internal/scaffold"
)

func init() { commands = append(commands, newNewCommand) }

func newNewCommand() *cobra.Command {
	var pintailDir string
	cmd := &cobra.Command{
		Use:   "new [flags] DIR",
		Short: "Start a module of SQL functions",
		Long: `Write a Go module with a scalar function, a table function, their tests and a README into DIR,
which must be new or empty.`,
		Example: "  pintail new --pintail ~/src/pintail myfunctions",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("name one directory, as in `pintail new myfunctions`")
			}
			module, err := scaffold.Create(cmd.Context(), args[0], pintailDir)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			fmt.Fprintf(out, "Created package %s in %s, on Pintail %s. In that directory, run:\n\n",
				module.Name, args[0], cmp.Or(module.Pintail.Version, "at "+module.Pintail.Dir))
			if module.Workspace != "" {
				fmt.Fprintln(out, "    go work use .")
			}
			_, err = fmt.Fprint(out, "    go test ./...\n    pintail build .\n")
			return err
		},
	}
	cmd.Flags().StringVar(&pintailDir, "pintail", "",
		"use the copy of Pintail at `PATH` (default: the one this program was built from)")
	return cmd
}
