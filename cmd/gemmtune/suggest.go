package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/shell"
)

// synonyms are words that people try for a command, with what does that job.
var synonyms = map[string]string{
	"report": "status", "show": "status", "info": "status", "results": "status",
	"tune": "run", "resume": "run", "continue": "run", "start": "run",
	"check": "verify", "test": "verify", "diff": "compare", "list": "sizes",
	"bundle": "export", "deploy": "export", "benchmark": "bench", "version": "--version",
}

// closest gives the name that a word is most likely a mistyping of, within so many edits, or "". Two swapped letters
// are one edit.
func closest(word string, names []string, maxEdits int) (best string) {
	for _, name := range names {
		if edits := edlib.OSADamerauLevenshteinDistance(strings.ToLower(word), name); edits <= maxEdits {
			best, maxEdits = name, edits-1
		}
	}
	return best
}

// likelyEdits is how many edits a word of this length can have, and still be recognized.
func likelyEdits(word string) int { return min(2, len(word)/3) }

func commandNames(parent *cobra.Command) (names []string) {
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
		}
	}
	return names
}

// subcommand gives the command of that name, or nil.
func subcommand(parent *cobra.Command, name string) *cobra.Command {
	for _, cmd := range parent.Commands() {
		if cmd.Name() == name {
			return cmd
		}
	}
	return nil
}

// meantCommand gives the command that a word probably stands for, or "".
func meantCommand(root *cobra.Command, word string) string {
	if name, known := synonyms[strings.ToLower(word)]; known {
		return name
	}
	return closest(word, commandNames(root), likelyEdits(word))
}

// replaced is a copy of words in which others stand for the first occurrence of one.
func replaced(words []string, word string, others ...string) []string {
	i := slices.Index(words, word)
	return slices.Concat(words[:i], others, words[i+1:])
}

// retyped is the command line that the user typed, with others in the place of one of its words.
func retyped(word string, others ...string) string {
	return "gemmtune " + shell.Join(replaced(os.Args[1:], word, others...)...)
}

// explainFlagError adds the likely cause to an error in the flags: a mistyped command, or a mistyped flag.
func explainFlagError(cmd *cobra.Command, err error) error {
	if hint := flagHint(cmd, err); hint != "" {
		return fault.Input("%w; %s", err, hint)
	}
	if words := cmd.Flags().Args(); !cmd.HasParent() && len(words) > 0 && !exists(words[0]) {
		// A command that is merely like the first word may be a new folder's name. It counts if it has the flag.
		if meant := subcommand(cmd, meantCommand(cmd, words[0])); meant != nil && meant.ParseFlags(replaced(os.Args[1:], words[0])) == nil {
			return noSuchCommand(words[0], retyped(words[0], meant.Name()))
		}
	}
	return fault.Input("%w; see `%s --help`", err, cmd.CommandPath())
}

func flagHint(cmd *cobra.Command, err error) string {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && invalid.GetFlag().Value.Type() == "duration" {
		return "use a time with its unit, such as 90s or 10m"
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return ""
	}
	// A long flag with one dash reads as a row of letters.
	word, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if meant := closest(word, names, likelyEdits(word)); meant != "" {
		return fmt.Sprintf("did you mean --%s?", meant)
	}
	return ""
}

func noSuchCommand(word, suggestion string) error {
	return fault.Input("there is no command %q; did you mean `%s`?", word, suggestion)
}
