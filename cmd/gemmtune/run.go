package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"gemmtune/internal/command/cluster"
	"gemmtune/internal/executor"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

func newRunCommand(name string) *cobra.Command {
	var r runFlags
	cmd := &cobra.Command{
		Use:   name + " WORKING_DIR [LOG_PATH]",
		Short: "Tune the GEMMs of a log, build a library of the winners and report the gain",
		Long: "Tune the GEMMs of a log, build a library of the winners and report the gain.\n\n" +
			"The stages are provision, tune, merge, validate and analyze. One whose inputs have not changed is skipped,\n" +
			"so the same command goes on where it was stopped. LOG_PATH is a file or a folder. Without it, the work folder\n" +
			"goes on with the log and the settings of its last run.",
		Example: "  gemmtune run work app.log --budget 3m\n  gemmtune run work --redo=validate",
		Args:    runArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.read(cmd, func(s pipeline.Settings) pipeline.Settings { return s }); err != nil {
				return err
			}
			r.WorkDir = args[0]
			if len(args) == 2 {
				r.LogPath = args[1]
			} else if err := r.inheritLastRun(cmd); err != nil {
				return err
			}
			return execute(cmd.Context(), r.Settings, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	r.add(cmd.Flags())
	return cmd
}

func execute(ctx context.Context, s pipeline.Settings, stdout, stderr io.Writer) error {
	if strings.EqualFold(s.Executor, executor.Slurm) {
		return cluster.Execute(ctx, s, stdout, stderr)
	}
	return pipeline.Execute(ctx, s, stages.All(), stdout, stderr)
}
