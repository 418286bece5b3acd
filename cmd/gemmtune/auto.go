package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gemmtune/internal/command/auto"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

func newAutoCommand() *cobra.Command {
	var r runFlags
	var t tryFlags
	cmd := &cobra.Command{
		Use:   "auto [flags] WORKING_DIR -- COMMAND...",
		Short: "Record a program, tune its GEMMs and measure its gain",
		Long: "Record a program, tune its GEMMs and measure its gain: record, run and try in one. The program runs several times.\n\n" +
			"What is done already is skipped, so the same command goes on where it was stopped. --until and --redo also take\n" +
			"record and try.",
		Example:               "  gemmtune auto work --budget 3m -- python3 app.py",
		DisableFlagsInUseLine: true,
		Args:                  folderAndCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.read(cmd, auto.PipelineSettings); err != nil {
				return err
			}
			if err := t.prepare(cmd, args); err != nil {
				return err
			}
			t.Log.SetVerbose(r.Verbose)
			r.WorkDir = args[0]
			settings, err := auto.PipelineSettings(r.Settings).Normal(stages.All())
			if err != nil {
				return err
			}
			settings.Until, settings.Redo = r.Until, r.Redo
			tables := cmd.OutOrStdout()
			if t.json {
				tables = cmd.ErrOrStderr()
			}
			measured, err := auto.Run{Settings: settings, Try: t.Try, Out: tables, Pipeline: func(ctx context.Context, s pipeline.Settings) error {
				if r.Until == "" || strings.EqualFold(r.Until, auto.TryStep) {
					s.TryTime = t.expectedTime(s.LogPath)
				}
				return execute(ctx, s, tables, cmd.ErrOrStderr())
			}}.Execute(cmd.Context())
			if err != nil || measured == nil {
				return err
			}
			fmt.Fprintln(tables)
			return t.present(*measured, cmd.OutOrStdout())
		},
	}
	r.add(cmd.Flags())
	addFlagGroup(cmd.Flags(), mainFlags, t.add)
	return cmd
}
