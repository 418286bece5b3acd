package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/flagfile"
	"gemmtune/internal/command/bench"
	"gemmtune/internal/command/bench/plan"
	"gemmtune/internal/gemm/blas"
)

// sweepLists are the flags that take lists of values: name, shorthand and usage.
var sweepLists = [][3]string{
	{"m", "m", "rows: a `list` of numbers and ranges, as in 100-800:100,1024 or 64:4096:+64 or 64:4096:*2"},
	{"n", "n", "columns, a `list`; a size that is left out follows the first that is given"},
	{"k", "k", "depths, a `list`"},
	{"square", "", "a `list` of sizes for m, n and k alike (1024 where no size is given)"},
	{"problemsize", "", "a list of `MxNxK`, or MxNxK:AxBxC with lda, ldb and ldc"},
	{"lda", "", "leading dimensions of A, a `list`; +X is X more than the least"},
	{"ldb", "", "those of B, a `list`"},
	{"ldc", "", "those of C, a `list`"},
	{"offa", "", "elements before the start of A, a `list`"},
	{"offb", "", "those before B or x, a `list`"},
	{"offc", "", "those before C or y, a `list`"},
	{"batch", "", "batch counts, a `list` (default 1)"},
	{"alpha", "", "a `list` such as 1,-0.5,1+2i (default 1)"},
	{"beta", "", "a `list` likewise (default 0)"},
	{"function", "f", "a `list` of gemm (default), gemv, symm, symv, hemm, syrk, syr2k, herk, her2k, trmm, trsm, trsv"},
	{"precision", "r", "a `list` of " + strings.Replace(strings.Join(blas.TypeNames(), ", "), ",", " (default),", 1)},
	{"transa", "", "a `list` of N (default), T, C"},
	{"transb", "", "a `list` of N (default), T, C"},
	{"side", "", "a `list` of L (default), R"},
	{"uplo", "", "a `list` of L (default), U"},
	{"diag", "", "a `list` of N (default), U"},
	{"kernels", "", "in place of -f, -r and the letters, a `list` such as sgemm_nt,ztrsm_lunn"},
}

func newBenchCommand() *cobra.Command {
	var o bench.Options
	var config, saveConfig, dist string
	lists := map[string]*[]string{}
	options := func() bench.Options {
		o := o
		o.Lists = plan.Lists{}
		for name, values := range lists {
			o.Lists[name] = *values
		}
		for i := range o.Distributions {
			o.Distributions[i] = cmp.Or(o.Distributions[i], dist)
		}
		return o
	}
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Check and time BLAS routines over ranges of sizes, on one library or several side by side",
		Example: "  gemmtune bench --square 64:1024:*2 -r s,d --plot gemm.svg\n" +
			"  gemmtune bench --problemsize 768x16x768 --transa T --library reference,work --output sweep.csv",
		Args: exactArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			check := func() error { return options().Check() }
			err := check()
			if err == nil && config != "" {
				err = flagfile.Apply(config, cmd.Flags(), check)
			}
			if err == nil && saveConfig != "" {
				err = flagfile.Save(saveConfig, cmd.Flags(), "save-config", "dry-run", "emit-log")
			}
			if err != nil {
				return err
			}
			return bench.Run(cmd.Context(), options(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ToLower(name))
	})
	for _, list := range sweepLists {
		lists[list[0]] = f.StringSliceP(list[0], list[1], nil, list[2])
	}
	f.StringSliceVar(&o.Libraries, "library", nil, "a `list` of reference (default), the path of a BLAS, or a tuned work folder")
	f.StringVar(&o.Backend, "backend", registry.Auto, registry.Choices())
	f.StringVar(&o.Device, "device", "", "the `GPU`: its index, or part of its name")
	f.IntVar(&o.Threads, "threads", 0, "threads of every library on the CPU (default: all cores)")
	f.StringVar(&o.RocBLASBench, "rocblas-bench", "", "`path` of rocblas-bench")
	f.BoolVar(&o.Roundtrip, "roundtrip", false, "on CUDA, time the copies to and from the GPU too")
	f.StringVar(&o.Memalloc, "memalloc", "", "the host `memory` of --roundtrip: pageable (default) or pinned")
	f.StringVar(&dist, "dist", "", "the operands' `data`: uniform (default), gaussian, linear or identity, as in uniform,min:-1,max:1")
	for i, operand := range []string{"A", "B", "C"} {
		f.StringVar(&o.Distributions[i], "dist-"+operand, "", "the `data` of "+operand+" alone")
	}
	f.Uint64Var(&o.Seed, "seed", 0, "seed of the data")
	f.StringVar(&o.Mode, "execution-mode", "profile", "the `mode`: profile checks and times, verify only checks, single makes one call")
	f.IntVar(&o.Iterations, "iterations", 0, "timed samples of a case (default: until it is known to 1 %, or for half a second)")
	o.Timeout = 5 * time.Minute
	f.Var((*secondsValue)(&o.SleepTime), "sleep-time", "pause between cases")
	f.Var((*secondsValue)(&o.Timeout), "timeout", "a case that gives no answer for so long is recorded as hung")
	f.Float64Var(&o.Clock, "clock", 0, "clock in `MHz`, for the share of peak only")
	f.StringVar(&o.SaveWorkspace, "save-workspace", "never", "`when` to keep operands and result as .npy: never, incorrect or always")
	f.StringVar(&o.WorkspaceDir, "workspace-dir", "workspace", "`folder` for those files")
	f.BoolVar(&o.Peak, "peak", false, "print only the fastest case of each kernel")
	f.BoolVar(&o.DryRun, "dry-run", false, "list the cases, and run none")
	f.StringVarP(&o.Output, "output", "o", "", "CSV `file` with a row for each case and library")
	f.BoolVar(&o.Append, "append", false, "add to that file")
	f.StringVar(&o.Label, "label", "", "`text` for its label column")
	f.StringVar(&o.Tags, "tags", "", "further columns, as `NAME:VALUE,...`")
	f.StringVar(&o.Plot, "plot", "", "draw GFLOP/s against size in this .svg, .png or .pdf `file`")
	f.StringVar(&o.Threshold, "threshold", "", "run the cases of this earlier `CSV` again, and exit 3 where one is slower, wrong or missing")
	addGateFlags(f, &o.Gate)
	o.Gate.Margin, f.Lookup("perf-margin").DefValue = 0.97, "0.97"
	f.StringVar(&o.EmitLog, "emit-log", "", "write the gemm cases to this `file`, as a log to tune")
	f.StringVar(&config, flagfile.Flag, "", "YAML `file` with any of these settings; flags win")
	f.StringVar(&saveConfig, "save-config", "", "write the settings to this `file`")
	f.StringVar(&o.Cache, "cache", "", "`folder` for compiled code (default ~/.cache/gemmtune)")
	flagfile.MarkPaths(f, "rocblas-bench", "workspace-dir", "output", "plot", "threshold", "markdown", "junit", "emit-log", "save-config", "cache")
	flagfile.MarkLibraries(f, "library")
	return cmd
}

// secondsValue is a time with its unit, or a bare number of seconds.
type secondsValue time.Duration

func (v *secondsValue) Set(text string) error {
	if strings.Trim(text, "-.0123456789") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return errors.New("use seconds, or a time with its unit such as 500ms")
	}
	*v = secondsValue(d)
	return nil
}

func (v *secondsValue) String() string { return time.Duration(*v).String() }

func (v *secondsValue) Type() string { return "duration" }
