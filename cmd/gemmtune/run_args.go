package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/command/bundle"
	"gemmtune/internal/report"
)

// runArgs accepts WORKING_DIR [LOG_PATH]. Almost any two words could be those, and a run makes a folder and takes
// minutes, so it refuses words that were probably meant otherwise.
func runArgs(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 && !cmd.HasParent():
		return fault.Input("expected a command or a work folder\n\n%s\n\nusage: %s\nsee `gemmtune --help`", wayIn, cmd.UseLine())
	case len(args) == 0:
		return usageError(cmd, "expected a work folder")
	case isBundle(args[0]):
		return notForBundle(args[0])
	case len(args) == 1 && isWorkFolder(args[0]):
		return nil
	case len(args) == 2 && exists(args[1]) && !isFile(args[0]) && !isOtherWorkFolder(args[1], args[0]):
		return refuseMistypedCommand(cmd, args[0], args[1])
	case len(args) == 2 && isWorkFolder(args[1]) && cmd.HasParent() && (isEmpty(args[0]) || isWorkFolder(args[0])):
		return nil // The word run leaves no doubt: the logs are in another work folder.
	}
	if err := cmp.Or(misplacedWord(cmd, args), unknownCommand(cmd, args), misplacedLog(args)); err != nil {
		return err
	}
	if len(args) > 2 {
		return usageError(cmd, fmt.Sprintf("expected 2 arguments at most, a work folder and a log, and got %d; for several logs, name their folder", len(args)))
	}
	return nil // The run says what is missing.
}

func notForBundle(dir string) error {
	return fault.Input("%s is a bundle, not a work folder; exec, try and verify take one, as in `gemmtune exec %s -- your-program`", dir, shell.Path(dir))
}

// refuseMistypedCommand looks at a new work folder and a log that exists. That is a sound run unless the folder's name
// is all but a command's, so names such as run2, out and test pass.
func refuseMistypedCommand(cmd *cobra.Command, folder, log string) error {
	if cmd.HasParent() || exists(folder) || strings.ContainsFunc(folder, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return nil
	}
	const shortestName = 5
	meant := closest(folder, commandNames(cmd), 1)
	if folder == "report" {
		meant = "sizes" // That is the report on a log.
	}
	if len(meant) < shortestName || !takesGivenFlags(subcommand(cmd, meant), cmd.Flags()) {
		return nil
	}
	return fmt.Errorf("%w\nto tune in a new folder of that name: `gemmtune run %s %s`", noSuchCommand(folder, retyped(folder, meant)), folder, shell.Path(log))
}

func takesGivenFlags(cmd *cobra.Command, given *pflag.FlagSet) bool {
	takesAll := true
	given.Visit(func(flag *pflag.Flag) { takesAll = takesAll && cmd.Flags().Lookup(flag.Name) != nil })
	return takesAll
}

// misplacedWord finds a stage that is apart from its --redo, a command after its folder, and a program without a command.
func misplacedWord(cmd *cobra.Command, args []string) error {
	typed := os.Args[1:]
	if i := slices.Index(typed, "--redo"); i >= 0 && i+1 < len(typed) && slices.Contains(stageNames(), strings.ToLower(typed[i+1])) {
		joined := slices.Concat(typed[:i], []string{"--redo=" + typed[i+1]}, typed[i+2:])
		return fault.Input("--redo takes its stage after an equals sign; did you mean `gemmtune %s`?", shell.Join(joined...))
	}
	if cmd.HasParent() || len(args) < 2 || meantCommand(cmd, args[0]) != "" && !exists(args[0]) {
		return nil
	}
	if cmd.ArgsLenAtDash() == 1 {
		return fault.Input("a program needs a command; `gemmtune auto %s` tunes it, and exec in place of auto runs it on the library", shell.Join(typed...))
	}
	if meant := meantCommand(cmd, args[1]); meant != "" && !exists(args[1]) && (meant == args[1] || isWorkFolder(args[0])) {
		return fault.Input("the command comes first; did you mean `gemmtune %s %s`?", meant, shell.Join(replaced(typed, args[1])...))
	}
	return nil
}

// unknownCommand finds a first word that is no folder, and was meant as a command.
func unknownCommand(cmd *cobra.Command, args []string) error {
	word := args[0]
	beforeWorkFolder := len(args) == 2 && isWorkFolder(args[1])
	if cmd.HasParent() || exists(word) && !beforeWorkFolder {
		return nil
	}
	meant := meantCommand(cmd, word)
	switch {
	case subcommand(subcommand(cmd, "logic"), word) != nil && len(args) > 2:
		return noSuchCommand(word, retyped(word, "logic", word))
	case meant == "" && slices.Contains(stageNames(), word) && len(args) > 1:
		return noSuchCommand(word, retyped(word, "run", stageFlag(word, args[1])))
	case len(args) == 2 && !exists(args[1]) && meant != "":
		return fault.Input("there is no command %q, and no log %s; did you mean `%s`?", word, args[1], retyped(word, meant))
	case len(args) == 1 && subcommand(cmd, meant) != nil:
		return noSuchCommand(word, "gemmtune "+strings.Replace(subcommand(cmd, meant).Use, " [flags]", "", 1))
	case meant == "status" && len(args) == 2:
		return fmt.Errorf("%w%s", noSuchCommand(word, "gemmtune status "+shell.Path(args[1])), reportHint(args[1]))
	case meant != "":
		return noSuchCommand(word, retyped(word, meant))
	}
	return nil
}

// stageFlag is the flag that makes a run do a stage. Redoing provision would discard the search's results.
func stageFlag(stage, folder string) string {
	if stage == "provision" || !isWorkFolder(folder) {
		return "--until=" + stage
	}
	return "--redo=" + stage
}

func reportHint(folder string) string {
	page := filepath.Join(layout.Work(folder).Analysis(), report.PageFile)
	if !exists(page) {
		return ""
	}
	return "\nthe report is " + page
}

// misplacedLog finds a log where the work folder belongs, and a work folder where the log belongs.
func misplacedLog(args []string) error {
	const order = "the work folder comes first, then the log"
	first := shell.Path(args[0])
	if len(args) == 1 && isFile(args[0]) {
		return fault.Input("%s is a file; %s, as in `gemmtune run work %s`", args[0], order, first)
	}
	if len(args) != 2 {
		return nil
	}
	second := shell.Path(args[1])
	both := first + " " + second
	logsInFolder := fmt.Sprintf("to tune the logs in %s: `gemmtune run %s`", args[1], both)
	switch {
	case isFile(args[0]) && isFile(args[1]):
		return fault.Input("%s is a file; %s", args[0], order)
	case isFile(args[0]) || exists(args[0]) && !isWorkFolder(args[0]) && isWorkFolder(args[1]):
		return fault.Input("%s; did you mean `gemmtune run %s %s`?", order, second, first)
	case isWorkFolder(args[1]) && isWorkFolder(args[0]):
		return fault.Input("both are work folders; did you mean `gemmtune compare %s`?\n%s", both, logsInFolder)
	case isWorkFolder(args[1]):
		return fault.Input("there is no command %q, and %s is a work folder, not a log; did you mean `gemmtune run %s`?\n%s",
			args[0], args[1], second, logsInFolder)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// isEmpty reports whether a path is absent or an empty folder.
func isEmpty(path string) bool {
	entries, _ := os.ReadDir(path)
	return len(entries) == 0 && !isFile(path)
}

func isWorkFolder(path string) bool { return exists(layout.Work(path).State()) }

// isBundle wants the script too, since any project's folder may have a manifest.json.
func isBundle(path string) bool {
	return bundle.Is(path) && exists(filepath.Join(path, bundle.ScriptFile))
}

// isOtherWorkFolder reports whether path is a work folder, and not the same one as other.
func isOtherWorkFolder(path, other string) bool {
	return isWorkFolder(path) && filepath.Clean(path) != filepath.Clean(other)
}
