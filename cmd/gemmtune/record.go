package main

import (
	"github.com/spf13/cobra"

	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/command/program"
)

func newRecordCommand() *cobra.Command {
	var r program.Recording
	cmd := &cobra.Command{
		Use:                   "record -o LOG [flags] -- COMMAND...",
		Short:                 "Run a program and log its GEMMs",
		Long:                  "Run a program and log the GEMMs of all its threads and processes. It keeps its output, signals and exit status.",
		Example:               "  gemmtune record -o app.log -- python3 app.py",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if r.Output == "" || len(args) == 0 {
				return fault.Input("expected a log to write and a command to run\nusage: %s", cmd.UseLine())
			}
			r.Command, r.Log = args, progress.New(cmd.ErrOrStderr())
			return r.Run(cmd.Context())
		},
	}
	cmd.Flags().SetInterspersed(false) // Flags after the program's name are its own.
	cmd.Flags().StringVarP(&r.Output, "output", "o", "", "the `log` to write")
	cmd.Flags().StringVar(&r.Backend, "backend", registry.Auto, "whose calls to log: "+registry.Choices()+"; auto takes the one that does the most work")
	return cmd
}
