// Command gemmtune tunes the matrix multiplications in a program's log, and proves the gain.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/version"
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
	root.Long, root.Example = wayIn, ""
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version.String()
	root.SetVersionTemplate("gemmtune {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	useGroupedHelp(root)
	addCommandGroup(root, "From a program to a library", newAutoCommand(), newRecordCommand(), newRunCommand("run"),
		newTryCommand(), newExecCommand(), newExportCommand())
	addCommandGroup(root, "Logs and results", newStatusCommand(), newSizesCommand(), newCompareCommand(), newVerifyCommand(), newLogicCommand())
	addCommandGroup(root, "This machine", newDevicesCommand(), newBenchCommand(), newBandwidthCommand())
	root.AddCommand(newTaskCommand())
	addCompletion(root)
	return root
}

// exactArgs is cobra.ExactArgs with the exit status of wrong usage.
func exactArgs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return usageError(cmd, fmt.Sprintf("expected %s and got %d", english.Plural(n, "argument", ""), len(args)))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, cause string) error {
	return fault.Input("%s\nusage: %s\nsee `%s --help`", cause, cmd.UseLine(), cmd.CommandPath())
}
