package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gemmtune/internal/backend/registry"
	rocmflags "gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/command/auto"
	"gemmtune/internal/executor"
	"gemmtune/stages"
)

// addCompletion adds the command that prints a shell's completion script, and the values that it offers for flags.
func addCompletion(root *cobra.Command) {
	for _, cmd := range append(slices.Clone(root.Commands()), root) {
		completeValues(cmd, "backend", append([]string{registry.Auto}, registry.Names()...))
		completeValues(cmd, "executor", executor.Names)
		completeValues(cmd, "method", []string{rocmflags.Generate, rocmflags.Select})
		steps := stageNames()
		if cmd.Name() == "auto" {
			steps = slices.Concat([]string{auto.RecordStep}, steps, []string{auto.TryStep})
		}
		completeValues(cmd, "until", steps)
		completeValues(cmd, "redo", steps)
	}
	// Cobra would offer only the commands for the first word, which may be a work folder too.
	root.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

	root.InitDefaultCompletionCmd()
	completion := subcommand(root, "completion")
	completion.Short = "Print the script that completes gemmtune's words in bash, zsh or fish"
	completion.Example = "  source <(gemmtune completion bash)"
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(cmd *cobra.Command, _ []string) error {
		return fault.Input("completion needs a shell: one of %s", strings.Join(commandNames(cmd), ", "))
	}
}

func completeValues(cmd *cobra.Command, flag string, values []string) {
	// The error is for a command that has no such flag.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func stageNames() (names []string) {
	for _, stage := range stages.All() {
		names = append(names, stage.Name())
	}
	return names
}
