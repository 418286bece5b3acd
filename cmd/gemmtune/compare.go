package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gate"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
	"gemmtune/internal/tuning/measure"
	"gemmtune/pipeline"
)

func newCompareCommand() *cobra.Command {
	var o compare.Options
	var tags string
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Set two runs side by side, and fail where the new one is worse",
		Long: "Set two runs side by side, and fail where the new one is worse.\n\n" +
			"Each is a work folder or its comparison.csv. With --perf-margin, the exit status is 3 where a problem\n" +
			"is slower beyond the margin and the noise, wrong or missing. The libraries of two work folders are then\n" +
			"timed against each other on this machine.",
		Example: "  gemmtune compare last-week.csv work --perf-margin 0.97 --junit junit.xml",
		Args:    exactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			more, badTags := report.ParseTags(tags)
			old, badOld := compare.Load(args[0])
			next, badNew := compare.Load(args[1])
			if err := cmp.Or(o.Check(), badTags, badOld, badNew); err != nil {
				return err
			}
			next.Tags = append(slices.DeleteFunc(next.Tags, func(t report.Fact) bool { return report.Value(more, t.Name) != "" }), more...)
			var err error
			if old.Changes, err = timeLibraries(cmd, args, old, next, o.Margin); err != nil {
				return err
			}
			return compare.Show(old, next, o, cmd.OutOrStdout())
		},
	}
	addGateFlags(cmd.Flags(), &o)
	cmd.Flags().StringVar(&tags, "tags", "", "further tags of the new run, as `NAME:VALUE,...`")
	return cmd
}

// timeLibraries opens the back end only if there are two libraries to time.
func timeLibraries(cmd *cobra.Command, paths []string, old, next report.Run, margin float64) (map[gemm.Problem]measure.Interval, error) {
	oldDir, newDir := paths[0], paths[1]
	if err := fileio.MakeAbsolute(&oldDir, &newDir); err != nil {
		return nil, err
	}
	var run *pipeline.Run
	open := func() (_ backend.Backend, err error) {
		if run, err = pipeline.Reopen(cmd.Context(), newDir, cmd.ErrOrStderr()); err != nil {
			return nil, err
		}
		return run.Backend, nil
	}
	changes, err := gate.Timing{
		Old: gate.Side{Report: old, Work: layout.Work(oldDir)}, New: gate.Side{Report: next, Work: layout.Work(newDir)},
		Margin: margin, Log: progress.New(cmd.ErrOrStderr()), Open: open,
	}.Changes(cmd.Context())
	if run != nil {
		err = errors.Join(err, run.Backend.Close())
	}
	return changes, err
}

func addGateFlags(f *pflag.FlagSet, o *compare.Options) {
	f.Float64Var(&o.Margin, "perf-margin", 0, "exit 3 where a problem is wrong, missing, or keeps less than this `share` of its speed, such as 0.97")
	f.BoolVar(&o.Raw, "raw", false, "compare times instead of speed-ups, which allows another reference")
	f.StringVar(&o.Markdown, "markdown", "", "write a summary to this Markdown `file`")
	f.StringVar(&o.JUnit, "junit", "", "write a test case for each problem to this JUnit XML `file`")
}
