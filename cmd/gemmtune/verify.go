package main

import (
	"github.com/spf13/cobra"

	"gemmtune/internal/backend/registry"
	"gemmtune/internal/command/verify"
)

func newVerifyCommand() *cobra.Command {
	var o verify.Options
	cmd := &cobra.Command{
		Use:     "verify [WORKING_DIR | BUNDLE]",
		Short:   "Check a back end's kernels, or a tuned library, on a grid of problems",
		Example: "  gemmtune verify --fast-random 10\n  gemmtune verify work",
		Args: func(cmd *cobra.Command, args []string) error {
			return exactArgs(min(len(args), 1))(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				o.WorkDir = args[0]
			}
			return verify.Run(cmd.Context(), o, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&o.Backend, "backend", registry.Auto, verify.BackendChoices())
	f.StringSliceVarP(&o.Types, "types", "r", nil, "only these input types: s, d, c, z, h, bf16")
	f.IntVar(&o.Percent, "fast-random", 100, "run this percentage of the cases, from 5 to 100")
	f.Uint64Var(&o.Seed, "seed", 1, "the seed that draws them")
	f.StringVar(&o.Case, "case", "", "run the case, or the group of cases, with this name alone")
	f.IntVar(&o.Processes, "nproc", 0, "processes side by side (default: one for each core)")
	f.StringVar(&o.Memory, "mem", "", "the memory that they may take, such as 512MB; a bare number is GiB (default: half of what is free)")
	f.StringVarP(&o.Output, "output", "o", "verify-report", "the folder for the results and the page")
	f.BoolVar(&o.Skip, "skip", false, "go on from the results in that folder")
	f.BoolVar(&o.DryRun, "dry-run", false, "list what would run")
	f.StringVar(&o.Device, "device", "", "the GPU: an index, or part of its name")
	f.StringVar(&o.Reference, "reference", "", "the BLAS or cuBLAS that the library hands calls to")
	f.StringVar(&o.ISA, "isa", "", "the CPU instruction set (default: the best)")
	f.StringVar(&o.Cache, "cache", "", "keep compiled kernels in this folder")
	return cmd
}
