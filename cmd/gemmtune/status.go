package main

import (
	"github.com/spf13/cobra"

	"gemmtune/pipeline"
	"gemmtune/stages"
)

func newStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status WORKING_DIR",
		Short: "Say whether each stage is done, stale (and why) or to do",
		Args:  exactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if isBundle(args[0]) {
				return notForBundle(args[0])
			}
			return pipeline.Status(cmd.Context(), args[0], stages.All(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
}
