package main

import (
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/command/cluster"
	"gemmtune/internal/executor"
	"gemmtune/pipeline"
)

// addExecutorFlags adds the flags that choose a GPU, or share the tuning among GPUs or machines.
func addExecutorFlags(f *pflag.FlagSet, s *pipeline.Settings) {
	f.StringVar(&s.Device, "device", "", "the `GPU` to tune on: its index, or part of its name")
	f.StringVar(&s.Devices, "devices", "", "tune on these `GPUs` at once, as in 0,1,2,3")
	f.StringVar(&s.Executor, "executor", executor.Local, "local, or slurm to run every stage as a job")
	f.StringVar(&s.Slurm.Partition, "slurm-partition", "", "slurm: the jobs' `partition`")
	f.StringVar(&s.Slurm.Time, "slurm-time", "", "slurm: each job's time `limit`, as sbatch takes it")
	f.StringVar(&s.Slurm.Gres, "slurm-gres", "", "slurm: each job's `resources`, such as gpu:1 (default: a whole node)")
	f.StringVar(&s.Slurm.Extra, "slurm-options", "", "slurm: further `options` of sbatch")
	f.IntVar(&s.Slurm.Tasks, "slurm-tasks", 0, "slurm: the most `tasks` that share the tuning (default 4)")
}

// newTaskCommand is what gemmtune's own jobs run.
func newTaskCommand() *cobra.Command {
	return &cobra.Command{
		Use:    cluster.Command + " FOLDER STEP INDEX",
		Hidden: true,
		Args:   exactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			index, err := strconv.Atoi(args[2])
			if err != nil {
				return err
			}
			return cluster.Task(cmd.Context(), args[0], args[1], index, cmd.ErrOrStderr())
		},
	}
}
