package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/flagfile"
	"gemmtune/internal/command/cluster"
	"gemmtune/internal/executor"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

func newRunCommand(name string) *cobra.Command {
	var r runFlags
	cmd := &cobra.Command{
		Use:   name + " WORKING_DIR LOG_PATH",
		Short: "Tune the GEMMs of a log, build a library of the winners and report the gain",
		Long: "Tune the GEMMs of a log, build a library of the winners and report the gain.\n\n" +
			"The stages are provision, tune, merge, validate and analyze. One whose inputs have not changed is skipped,\n" +
			"so the same command goes on where it was stopped. LOG_PATH is a file or a folder.",
		Example: "  gemmtune work app.log --budget 3m",
		Args:    exactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.read(cmd, func(s pipeline.Settings) pipeline.Settings { return s }); err != nil {
				return err
			}
			r.WorkDir, r.LogPath = args[0], args[1]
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

// runFlags are the flags that run and auto share.
type runFlags struct {
	pipeline.Settings
	config string
}

// read checks the flags and adds the settings of --config. forPipeline takes out what the command handles itself.
func (r *runFlags) read(cmd *cobra.Command, forPipeline func(pipeline.Settings) pipeline.Settings) error {
	check := func() error {
		if cmd.Flags().Changed("budget") && r.Budget == 0 {
			return fault.Input("--budget is 0; use a positive time such as 10m")
		}
		_, err := forPipeline(r.Settings).Normal(stages.All())
		return err
	}
	if err := check(); err != nil || r.config == "" {
		return err
	}
	return flagfile.Apply(r.config, cmd.Flags(), check)
}

func (r *runFlags) add(f *pflag.FlagSet) {
	s := &r.Settings
	f.SortFlags = false
	f.StringVar(&r.config, flagfile.Flag, "", "YAML `file` with any of these settings; flags win")
	f.StringVar(&s.Backend, "backend", registry.Auto, registry.Choices())
	f.StringVar(&s.Device, "device", "", "the `GPU` to tune on: its index, or part of its name")
	f.DurationVar(&s.Budget, "budget", 0, "search time of this invocation (default 10m; no limit on rocm)")
	f.DurationVar(&s.ProblemBudget, "problem-budget", 0, "the most of --budget that one problem gets, on cpu and cuda")
	f.BoolVar(&s.NoRanges, "no-ranges", false, "tune the log's sizes alone, not those around or between them")
	f.Var((*listValue)(&s.Vary), "vary", "cpu, cuda: also serve these `sizes` of a dimension, as in m=5000..20000")
	f.StringVar(&s.Until, "until", "", "stop after this `stage`")
	f.StringVar(&s.Redo, "redo", "", "run again from merge on, or with --redo=`STAGE` from there; tune discards its results")
	f.Lookup("redo").NoOptDefVal = "merge"
	f.BoolVar(&s.DryRun, "dry-run", false, "say what would run and why, and change nothing")
	f.BoolVarP(&s.Verbose, "verbose", "v", false, "print every step, and the whole table of problems")
	f.StringVar(&s.Base, "base", "", "merge into the logic of this `folder`")
	f.StringVarP(&s.Initialization, "initialization", "i", "", "operands' data: rand_int, trig_float or hpl (default hpl)")
	addLogFlags(f, s)
	f.StringVar(&s.Reference, "reference", "", "`path` of the untuned BLAS, or none (default: the recorded program's, else the system's)")
	f.StringVar(&s.Cache, "cache", "", "`folder` for compiled kernels, which runs may share (default WORKING_DIR/make/cache)")
	f.StringVar(&s.Tags, "tags", "", "further columns for the reports, as `NAME:VALUE,...`")
	f.StringVar(&s.Threshold, "threshold", "", "compare the result with this earlier `run`: a work folder or its CSV")
	addGateFlags(f, &s.Gate)
	addExecutorFlags(f, s)
	registry.DefineFlags(f, s.BackendFlags())
	flagfile.MarkPaths(f, "base", "cache", "threshold", "markdown", "junit")
	flagfile.MarkLibraries(f, "reference")
}

// addLogFlags adds the flags that say how a log is read.
func addLogFlags(f *pflag.FlagSet, s *pipeline.Settings) {
	f.StringVarP(&s.Network, "network", "n", "", "in a folder of logs, read the files with this `text` in their name")
	f.StringVarP(&s.DataType, "data-type", "y", "", "keep one input `type`: sgemm, dgemm, hgemm, s, d, h, bf16_r ...")
	f.BoolVarP(&s.DisableStrides, "disable-strides", "s", false, "ignore the log's leading dimensions and strides")
	f.BoolVarP(&s.Count, "count", "c", false, "let a call count of 1 weigh 10")
	f.StringVar(&s.ProblemDefinition, "problem-definition", "both", "keep gemm, batch or both")
}

// listValue joins the values of a repeated flag with commas.
type listValue string

func (v *listValue) Set(text string) error {
	*v = listValue(strings.TrimPrefix(string(*v)+","+text, ","))
	return nil
}

func (v *listValue) String() string { return string(*v) }

func (v *listValue) Type() string { return "string" }
