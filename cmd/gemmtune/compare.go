package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
)

func newCompareCommand() *cobra.Command {
	var o compare.Options
	var tags string
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Set two runs side by side, and fail where the new one is worse",
		Long: "Set two runs side by side, and fail where the new one is worse.\n\n" +
			"Each is a work folder or its comparison.csv. With --perf-margin, the exit status is 3 where a problem\n" +
			"is slower beyond the margin and the noise, wrong or missing.",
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
			return compare.Show(old, next, o, cmd.OutOrStdout())
		},
	}
	addGateFlags(cmd.Flags(), &o)
	cmd.Flags().StringVar(&tags, "tags", "", "further tags of the new run, as `NAME:VALUE,...`")
	return cmd
}

func addGateFlags(f *pflag.FlagSet, o *compare.Options) {
	f.Float64Var(&o.Margin, "perf-margin", 0, "exit 3 where a problem is wrong, missing, or keeps less than this `share` of its speed, such as 0.97")
	f.BoolVar(&o.Raw, "raw", false, "compare times instead of speed-ups, which allows another reference")
	f.StringVar(&o.Markdown, "markdown", "", "write a summary to this Markdown `file`")
	f.StringVar(&o.JUnit, "junit", "", "write a test case for each problem to this JUnit XML `file`")
}
