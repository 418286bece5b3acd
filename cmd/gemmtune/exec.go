package main

import (
	"io"

	"github.com/spf13/cobra"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/command/program"
)

func newExecCommand() *cobra.Command {
	var e program.Execution
	var printOnly bool
	cmd := &cobra.Command{
		Use:                   "exec [flags] WORKING_DIR -- COMMAND...",
		Short:                 "Run a program on the tuned library of a work folder or a bundle",
		Example:               "  gemmtune exec --stats work -- python3 app.py\n  eval \"$(gemmtune exec --print work)\"",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if printOnly && (len(args) != 1 || e.Stats || e.Misses != "") {
				return fault.Input("--print takes a work folder or a bundle, and nothing else\nusage: %s --print WORKING_DIR", cmd.CommandPath())
			}
			if err := folderAndCommand(cmd, args); err != nil && !printOnly {
				return err
			}
			e.Command, e.Log = args[1:], progress.New(cmd.ErrOrStderr())
			if e.Library, err = program.OpenLibrary(cmd.Context(), args[0], e.Log); err != nil {
				return err
			}
			if printOnly {
				_, err := io.WriteString(cmd.OutOrStdout(), e.Environment().Script())
				return err
			}
			return e.Run(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the environment as shell commands, and run nothing")
	cmd.Flags().BoolVar(&e.Stats, "stats", false, "report hits, misses and unused entries at exit")
	cmd.Flags().StringVar(&e.Misses, "misses", "", "write the calls that had no entry as a `log`")
	return cmd
}
