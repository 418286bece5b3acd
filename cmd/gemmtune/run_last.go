package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/shell"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

// inheritLastRun takes the log of the work folder's last run, and that run's value for each flag that was not given.
func (r *runFlags) inheritLastRun(cmd *cobra.Command) error {
	var last runFlags
	var err error
	lastFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	last.add(lastFlags)
	if last.Settings, err = pipeline.LastSettings(r.WorkDir); err != nil {
		return err
	}
	withLog := layout.Work(r.WorkDir).RunCommand("LOG_PATH")
	if _, err := os.Stat(last.LogPath); err != nil {
		return fault.Input("cannot read the last run's log: %w; name a log, as in `%s`", err, withLog)
	}
	last.Backend = "" // The folder keeps its back end anyway.

	inherited := []string{last.LogPath}
	lastFlags.VisitAll(func(flag *pflag.Flag) {
		given, value := cmd.Flags().Lookup(flag.Name), flag.Value.String()
		if given.Changed {
			err = errors.Join(err, overwrite(flag.Value, given.Value.String()))
		} else if value != "" && value != flag.DefValue {
			inherited = append(inherited, "--"+flag.Name+"="+value)
		}
	})
	if err != nil {
		return err
	}
	r.Settings = last.Settings
	fmt.Fprintln(cmd.ErrOrStderr(), "as in the last run:", shell.Join(inherited...))
	if _, err := r.Normal(stages.All()); err != nil {
		return fmt.Errorf("%w\nto leave the last run's settings behind, name the log, as in `%s`", err, withLog)
	}
	return nil
}

// overwrite sets a flag's value, where Set would add to a list.
func overwrite(value pflag.Value, text string) error {
	if list, ok := value.(*listValue); ok {
		*list = ""
	}
	return value.Set(text)
}
