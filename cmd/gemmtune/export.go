package main

import (
	"github.com/spf13/cobra"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/command/export"
)

func newExportCommand() *cobra.Command {
	var e export.Export
	cmd := &cobra.Command{
		Use:   "export WORKING_DIR... -o BUNDLE",
		Short: "Write the tuned libraries as a folder that stands alone",
		Long: "Write the tuned libraries as a bundle: a folder that needs neither gemmtune nor the work folders. Several work\n" +
			"folders make one bundle for a mixed fleet, and each machine uses the entries that fit it.",
		Example:               "  gemmtune export work -o bundle\n  gemmtune export work-zen4 work-icelake work-h100 -o bundle\n  . bundle/env.sh",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if e.Output == "" || len(args) == 0 {
				return fault.Input("expected work folders, and the bundle to write after -o\nusage: %s", cmd.UseLine())
			}
			e.WorkDirs, e.Log = args, progress.New(cmd.ErrOrStderr())
			return e.Run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVarP(&e.Output, "output", "o", "", "the `folder` to write: a new one, or a bundle to replace")
	cmd.Flags().StringVar(&e.Cache, "cache", "", "keep compiled code in this `folder` (default: a work folder's own)")
	return cmd
}
