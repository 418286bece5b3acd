package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile/logic"
)

func newLogicCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logic",
		Short: "Merge, massage, cut and inspect Tensile library logic",
		Args:  cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fault.Input("logic has no command %q; use merge, massage, remove or show", args[0])
			}
			return fault.Input("logic needs a command: merge, massage, remove or show")
		},
	}
	cmd.AddCommand(newLogicMergeCommand(), newLogicMassageCommand(), newLogicRemoveCommand(), newLogicShowCommand())
	return cmd
}

func printLogicWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}

func newLogicMergeCommand() *cobra.Command {
	var opts logic.MergeOptions
	var verbosity int
	var peak float64
	cmd := &cobra.Command{
		Use:   "merge BASE_DIR NEW_DIR OUT_DIR",
		Short: "Merge tuned logic into a library's logic",
		Long: "Write the whole library BASE_DIR to OUT_DIR, with the logic in NEW_DIR merged in.\n" +
			"Files meet by what they hold, in any subfolder. OUT_DIR may be BASE_DIR.",
		Args: exactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("peak") {
				if !(peak > 0) {
					return fault.Input("--peak is %g; give the device's peak in GFLOP/s, such as 46100", peak)
				}
				opts.Peak = func(*logic.File) (float64, error) { return peak, nil }
			}
			report, err := logic.Merge(cmd.Context(), args[0], args[1], args[2], opts)
			if err != nil {
				return err
			}
			printLogicWarnings(cmd, report.Warnings)
			return report.Print(cmd.OutOrStdout(), verbosity)
		},
	}
	flags := cmd.Flags()
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.NewReplacer("force-", "force_", "add-solution-", "add_solution_", "no-trim", "notrim").Replace(name))
	})
	flags.Func("force_merge", "`true|false`: a new row replaces a faster one too (default: false on arcturus, else true)", func(value string) (err error) {
		opts.Policy, err = logic.ParsePolicy(value)
		return err
	})
	flags.BoolVar(&opts.NoTrim, "notrim", false, "keep the leading dimensions in sizes")
	flags.BoolVar(&opts.SolutionTags, "add_solution_tags", false, "keep a row for each mix of MFMA and required alpha, beta and C = D")
	flags.Float64Var(&peak, "peak", 0, "convert new speeds to percent of this many `GFLOP/s` where the base holds efficiency")
	flags.IntVarP(&verbosity, "verbosity", "v", 1, "`level`: 0 a summary, 1 each size, 2 each kernel's name too")
	return cmd
}

func newLogicMassageCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "massage IN_DIR OUT_DIR",
		Short: "Give each kernel that assumes ldc = ldd a twin that does not (vega10, vega20)",
		Args:  exactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := logic.Massage(cmd.Context(), args[0], args[1], nil)
			if err != nil {
				return err
			}
			printLogicWarnings(cmd, report.Warnings)
			return report.Print(cmd.OutOrStdout())
		},
	}
}

func newLogicRemoveCommand() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "remove IN.yaml OUT.yaml SIZES.csv",
		Short: "Remove sizes, listed as M,N,batch,K, from a logic file",
		Args:  exactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			removed, err := logic.Remove(args[0], args[1], args[2])
			if err != nil {
				return err
			}
			printLogicWarnings(cmd, removed.Warnings)
			return removed.Print(cmd.OutOrStdout(), verbose)
		},
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "list each row that is removed")
	return cmd
}

func newLogicShowCommand() *cobra.Command {
	var sizes bool
	cmd := &cobra.Command{
		Use:   "show PATH...",
		Short: "Describe logic files, TensileLibrary.dat catalogs, or folders of them",
		Args:  func(cmd *cobra.Command, args []string) error { return exactArgs(max(1, len(args)))(cmd, args) },
		RunE: func(cmd *cobra.Command, args []string) error {
			warnings, err := logic.Show(cmd.Context(), cmd.OutOrStdout(), args, sizes)
			printLogicWarnings(cmd, warnings)
			return err
		},
	}
	cmd.Flags().BoolVar(&sizes, "sizes", false, "list each size with its speed and kernel")
	return cmd
}
