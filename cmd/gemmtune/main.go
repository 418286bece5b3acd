// Command gemmtune tunes the matrix multiplications in a program's log, and proves the gain.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/command/program"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the program at once.
	err := newRootCommand().ExecuteContext(ctx)
	if ended := new(program.Ended); errors.As(err, &ended) {
		ended.Mimic()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gemmtune:", err)
	}
	os.Exit(fault.ExitStatus(err))
}

func newRootCommand() *cobra.Command {
	root := newRunCommand("gemmtune")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fault.Input("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(newAutoCommand(), newRecordCommand(), newRunCommand("run"), newTryCommand(), newExecCommand())
	root.AddCommand(newStatusCommand(), newSizesCommand(), newLogicCommand())
	root.AddCommand(newCompareCommand(), newBenchCommand(), newVerifyCommand(), newDevicesCommand(), newBandwidthCommand(), newTaskCommand())
	return root
}

// exactArgs is cobra.ExactArgs with the exit status of wrong usage.
func exactArgs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fault.Input("expected %d arguments and got %d\nusage: %s\nsee `%s --help`", n, len(args), cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}
