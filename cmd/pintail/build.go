package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pintail-go/pintail/internal/builder"
)

func init() { commands = append(commands, newBuildCommand) }

func newBuildCommand() *cobra.Command {
	var opts builder.Options
	cmd := &cobra.Command{
		Use:   "build [flags] PACKAGE...",
		Short: "Build Go functions into a DuckDB extension",
		Long: `Build the packages, each of which exports func Defs() []ext.Def, into one file that DuckDB 1.5
or later can LOAD, and print its path. A package is a directory or an import path.`,
		Example: `  pintail build .
  pintail build --name tools --out dist ./text ./geo`,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Packages = args
			path, err := builder.Build(cmd.Context(), opts)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
			return err
		},
	}
	cmd.Flags().StringVar(&opts.Name, "name", "", "the extension's `NAME` (default: the first package's)")
	cmd.Flags().StringVar(&opts.OutDir, "out", "dist", "write NAME"+builder.Suffix+" into `DIR`")
	return cmd
}
