package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/functions"
)

func init() { commands = append(commands, newFunctionsCommand) }

func newFunctionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "functions [WORD]",
		Short: "List the SQL functions that Pintail ships",
		Long:  "List each function's signature and description. With WORD, list those that mention it, with an example.",
		Args:  cobra.MaximumNArgs(1),
		RunE:  listFunctions,
	}
}

func listFunctions(cmd *cobra.Command, args []string) error {
	infos, err := ext.Describe(functions.Defs()...)
	if err != nil {
		return err
	}
	word := strings.ToLower(strings.Join(args, ""))
	infos = slices.DeleteFunc(infos, func(info ext.Info) bool {
		return !strings.Contains(strings.ToLower(info.Name+" "+info.Description), word)
	})
	if len(infos) == 0 {
		return fmt.Errorf("no function mentions %q; `pintail functions` lists them all", word)
	}
	slices.SortStableFunc(infos, func(a, b ext.Info) int { return strings.Compare(a.Name, b.Name) })
	var list strings.Builder
	for _, info := range infos {
		list.WriteString(info.Signature)
		if info.Kind != "scalar" {
			list.WriteString("  [" + info.Kind + "]")
		}
		list.WriteString("\n")
		if info.Description != "" {
			list.WriteString("    " + info.Description + "\n")
		}
		if word != "" && info.Example != "" {
			list.WriteString("    " + info.Example + "\n")
		}
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), list.String())
	return err
}
