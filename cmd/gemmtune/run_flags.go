package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/flagfile"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

const mainFlags = "Main flags"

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

// add defines the flags, in the groups and the order of --help.
func (r *runFlags) add(f *pflag.FlagSet) {
	s := &r.Settings
	f.SortFlags = false
	addFlagGroup(f, mainFlags, r.addMainFlags)
	addFlagGroup(f, "The search", r.addSearchFlags)
	addFlagGroup(f, "Reading the log", func(f *pflag.FlagSet) { addLogFlags(f, s) })
	addFlagGroup(f, "Comparing with an earlier run", r.addComparisonFlags)
	addFlagGroup(f, "GPUs and clusters", func(f *pflag.FlagSet) { addExecutorFlags(f, s) })
	for name, owner := range registry.Implementing[backend.FlagOwner]() {
		addFlagGroup(f, "The "+name+" back end", func(f *pflag.FlagSet) { owner.DefineFlags(f, s.BackendFlags()) })
	}
	setFlagGroup(f, "method", mainFlags)
}

func (r *runFlags) addMainFlags(f *pflag.FlagSet) {
	f.DurationVar(&r.Budget, "budget", 0, "search time of this invocation (default 10m; no limit on rocm)")
	f.StringVar(&r.Backend, "backend", registry.Auto, registry.Choices())
	f.StringVar(&r.config, flagfile.Flag, "", "YAML `file` with any of these settings; flags win")
	f.StringVar(&r.Until, "until", "", "stop after this `stage`")
	f.StringVar(&r.Redo, "redo", "", "run again from merge on, or with --redo=`STAGE` from there; tune discards its results")
	f.Lookup("redo").NoOptDefVal = "merge"
	f.BoolVar(&r.DryRun, "dry-run", false, "say what would run and why, and change nothing")
	f.BoolVarP(&r.Verbose, "verbose", "v", false, "print every step, and the long form of the result")
}

func (r *runFlags) addSearchFlags(f *pflag.FlagSet) {
	f.DurationVar(&r.ProblemBudget, "problem-budget", 0, "the most of --budget that one problem gets, on cpu and cuda")
	f.BoolVar(&r.NoRanges, "no-ranges", false, "tune the log's sizes alone, not those around or between them")
	f.Var((*listValue)(&r.Vary), "vary", "cpu, cuda: also serve these `sizes` of a dimension, as in m=5000..20000")
	f.BoolVar(&r.EmulateF32, "emulate-f32", false, "cuda: let f32 kernels work on TF32 pieces, if their error is no larger than cuBLAS's")
	f.StringVarP(&r.Initialization, "initialization", "i", "", "operands' data: rand_int, trig_float or hpl (default hpl)")
	f.StringVar(&r.Reference, "reference", "", "`path` of the untuned BLAS, or none (default: the recorded program's, else the system's)")
	f.StringVar(&r.Base, "base", "", "merge into the logic of this `folder`")
	f.StringVar(&r.Cache, "cache", "", "`folder` for compiled kernels, which runs may share (default WORKING_DIR/make/cache)")
	flagfile.MarkPaths(f, "base", "cache")
	flagfile.MarkLibraries(f, "reference")
}

func (r *runFlags) addComparisonFlags(f *pflag.FlagSet) {
	f.StringVar(&r.Threshold, "threshold", "", "compare the result with this earlier `run`: a work folder or its CSV")
	addGateFlags(f, &r.Gate)
	f.StringVar(&r.Tags, "tags", "", "further columns for the reports, as `NAME:VALUE,...`")
	flagfile.MarkPaths(f, "threshold", "markdown", "junit")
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
