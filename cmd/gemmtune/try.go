package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/command/auto"
	"gemmtune/internal/command/program"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/report"
)

// tryFlags are the flags that try and auto share.
type tryFlags struct {
	program.Try
	json bool
}

func (t *tryFlags) add(f *pflag.FlagSet) {
	f.StringVar(&t.Metric, "metric", "", "take a run's seconds from the last match of this `regex` in its output, as in 'in ([0-9.]+) s'")
	f.DurationVar(&t.Time, "try-time", 0, "the most time for a measurement of the program (default: 2m, and up to 30m for a slow one)")
	f.BoolVar(&t.json, "json", false, "print the program's result as JSON")
}

// prepare checks the flags, and takes the command from arguments that start with a work folder.
func (t *tryFlags) prepare(cmd *cobra.Command, args []string) (err error) {
	if t.Time < 0 {
		return fault.Input("--try-time is %s; use a positive time such as 5m", t.Time)
	}
	if _, err := program.ParseMetric(t.Metric); err != nil {
		return err
	}
	t.Command, t.Log = args[1:], progress.New(cmd.ErrOrStderr())
	t.Input, err = program.OpenInput(t.Log)
	return err
}

// expectedTime is about how long try takes on the program that a log was recorded from, if its gain is plain to see.
func (t *tryFlags) expectedTime(logPath string) time.Duration {
	const runs = 20
	expected := time.Duration(runs * workload.ReadOrigin(logPath, "").WallSeconds * float64(time.Second))
	return min(expected, cmp.Or(t.Time, expected))
}

// present prints a result. A program that got slower fails the gate.
func (t *tryFlags) present(p report.Program, out io.Writer) (err error) {
	if t.json {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", " ")
		err = encoder.Encode(map[string]report.Program{"program": p})
	} else {
		_, err = fmt.Fprintf(out, "%s\nCalls in a run: %s, %s.\n%s\n", p.Sentence(),
			english.Plural(int(p.Hits), "hit", ""), english.Plural(int(p.Misses), "miss", ""), p.Advice())
	}
	if err == nil && p.Verdict == report.Slower {
		return fault.Gate("the program is slower on the library")
	}
	return err
}

// folderAndCommand accepts the arguments WORKING_DIR -- COMMAND...
func folderAndCommand(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); len(args) < 2 || dash != 1 && dash != -1 {
		return fault.Input("expected a work folder, then -- and a command to run\nusage: %s", cmd.UseLine())
	}
	if cmd.ArgsLenAtDash() == -1 && isProgram(args[0]) && !isProgram(args[1]) && !isWorkFolder(args[0]) {
		return fault.Input("%s is a program, and a work folder comes before it, as in `%s work -- %s`", args[0], cmd.CommandPath(), shell.Join(args...))
	}
	return nil
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

func newTryCommand() *cobra.Command {
	var t tryFlags
	var verbose bool
	cmd := &cobra.Command{
		Use:   "try [flags] WORKING_DIR -- COMMAND...",
		Short: "Time a program with and without the library of a work folder or a bundle",
		Long: "Time a program with and without the tuned library. The program runs several times, in alternating order, until\n" +
			"the answer is clear or the time is up. Entries that make it slower are turned off for exec.",
		Example:               "  gemmtune try work -- python3 app.py\n  gemmtune try work --metric 'in ([0-9.]+) s' -- python3 app.py",
		DisableFlagsInUseLine: true,
		Args:                  folderAndCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := t.prepare(cmd, args); err != nil {
				return err
			}
			t.Log.SetVerbose(verbose)
			measured, err := auto.Try(cmd.Context(), args[0], t.Try)
			if err != nil {
				return err
			}
			return t.present(measured, cmd.OutOrStdout())
		},
	}
	t.add(cmd.Flags())
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "print the time of every run")
	return cmd
}
