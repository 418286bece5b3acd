package main

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"gemmtune/internal/format/workload"
	"gemmtune/pipeline"
)

func newSizesCommand() *cobra.Command {
	var s pipeline.Settings
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "sizes LOG_PATH",
		Short: "List a log's problems, heaviest first, and the lines that were skipped",
		Args:  exactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := s.Normal(nil)
			if err != nil {
				return err
			}
			// A log with no GEMM is an error, and still has skipped lines to show.
			log, err := workload.Read(cmd.Context(), args[0], settings.LogOptions())
			switch {
			case err != nil && len(log.Skipped) == 0:
				return err
			case asJSON:
				return errors.Join(err, json.NewEncoder(cmd.OutOrStdout()).Encode(log))
			}
			return errors.Join(err, log.WriteTable(cmd.OutOrStdout()))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	addLogFlags(cmd.Flags(), &s)
	return cmd
}
