package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// wayIn opens --help, and is all that a bare `gemmtune` prints.
const wayIn = `gemmtune makes a program's matrix multiplications (GEMMs) faster, with no rebuild.

  gemmtune auto work --budget 3m -- python3 app.py   record the program, tune its GEMMs and measure its gain
  gemmtune exec work -- python3 app.py               run it on the tuned library
  gemmtune export work -o bundle                     take the library to other machines
  gemmtune run work app.log --budget 3m              tune a log that you have; the word run may be left out
  gemmtune run work                                  go on with the log and the settings of the last run`

const usageTemplate = `Usage:
{{- if .Runnable}}
  {{.UseLine}}{{end}}
{{- if .HasAvailableSubCommands}}
  {{.CommandPath}} COMMAND ...{{end}}
{{- with .Example}}

Examples:
{{.}}{{end}}
{{- commandHelp .}}
{{- flagHelp .}}
{{- if .HasAvailableSubCommands}}

"{{.CommandPath}} COMMAND --help" describes a command.{{end}}
`

const (
	helpWidth = 120
	// groupMark is the annotation that holds the title of a flag's group.
	groupMark = "help_group"
)

func useGroupedHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("commandHelp", commandHelp)
	cobra.AddTemplateFunc("flagHelp", flagHelp)
	root.SetUsageTemplate(usageTemplate)
}

// addCommandGroup adds commands that --help lists under one title, in this order.
func addCommandGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	cobra.EnableCommandSorting = false
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// addFlagGroup adds the flags that define defines, for --help to list under one title.
func addFlagGroup(flags *pflag.FlagSet, title string, define func(*pflag.FlagSet)) {
	group := unsortedFlags()
	define(group)
	group.VisitAll(func(flag *pflag.Flag) { setFlagGroup(group, flag.Name, title) })
	flags.AddFlagSet(group)
}

func setFlagGroup(flags *pflag.FlagSet, name, title string) {
	_ = flags.SetAnnotation(name, groupMark, []string{title}) // It fails only for an unknown flag.
}

func unsortedFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	return flags
}

func commandHelp(parent *cobra.Command) string {
	var text strings.Builder
	title, otherTitle := "", "Commands"
	if len(parent.Groups()) > 0 {
		otherTitle = "Other commands"
	}
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		if text.Len() == 0 || cmd.GroupID != title {
			title = cmd.GroupID
			fmt.Fprintf(&text, "\n\n%s:", cmp.Or(title, otherTitle))
		}
		fmt.Fprintf(&text, "\n  %-*s %s", cmd.NamePadding(), cmd.Name(), cmd.Short)
	}
	return text.String()
}

// flagHelp lists the flags by group. One without a group, such as --help, joins the first.
func flagHelp(cmd *cobra.Command) string {
	var titles []string
	groups := map[string]*pflag.FlagSet{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		title := cmp.Or(slices.Concat(flag.Annotations[groupMark], titles, []string{"Flags"})...)
		if groups[title] == nil {
			titles = append(titles, title)
			groups[title] = unsortedFlags()
		}
		groups[title].AddFlag(flag)
	})
	var text strings.Builder
	for _, title := range titles {
		fmt.Fprintf(&text, "\n\n%s:\n%s", title, strings.TrimRight(groups[title].FlagUsagesWrapped(helpWidth), "\n"))
	}
	return text.String()
}
