// Package hipblasltbench runs hipblaslt-bench: to time all of hipBLASLt's solutions for a problem, and to compare its
// default choice with that of an override file.
//
// It trusts a row of output only where its columns state the problem that was asked for.
package hipblasltbench

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/base/fault"
)

const name = "hipblaslt-bench"

// Program is a hipblaslt-bench, with the hipBLASLt that it loads.
type Program struct {
	Path  string
	Build override.HipBLASLtBuild
	// help tells which flags it has, and in which form.
	help string
}

var (
	versionLine = regexp.MustCompile(`hipBLASLt version: *(\d+)`)
	gitLine     = regexp.MustCompile(`hipBLASLt git version: *(\S*)`)
)

// Find takes the program that was given, or else looks in the ROCm installation and on PATH.
func Find(ctx context.Context, given string) (Program, error) {
	p := Program{Path: child.Find(name)}
	if given != "" {
		p.Path = child.First(given, filepath.Join(given, name))
	}
	switch {
	case p.Path == "" && given != "":
		return p, fault.Input("--hipblaslt-bench: %s is not a program; name the %s file", given, name)
	case p.Path == "":
		return p, fault.Input("%s was not found in %s or on PATH; install the package hipblaslt-benchmarks (-d does), "+
			"or name the program with --hipblaslt-bench", name, child.Roots()[0])
	}
	ask := func(flag string) (string, error) {
		return child.Command{Args: []string{p.Path, flag}, Unset: child.InterferingVariables, Limit: time.Minute}.Output(ctx)
	}
	banner, errBanner := ask("--version")
	help, errHelp := ask("--help")
	if err := cmp.Or(errBanner, errHelp); err != nil {
		return p, fmt.Errorf("%s does not start: %w", p.Path, err)
	}
	version, git := versionLine.FindStringSubmatch(banner), gitLine.FindStringSubmatch(banner)
	if version == nil || git == nil {
		return p, fmt.Errorf("%s does not print hipBLASLt's version", p.Path)
	}
	p.help, p.Build.Git = help, git[1]
	p.Build.Version, _ = strconv.Atoi(version[1]) // One that is too long to read counts as too old.
	return p, nil
}

// helpLine is what --help says of a flag, or "".
func (p Program) helpLine(flag string) string {
	for line := range strings.Lines(p.help) {
		if strings.HasPrefix(strings.TrimSpace(line), flag+" ") {
			return line
		}
	}
	return ""
}

// scaleFlag is the one for a matrix of gemm.Options.Scales. ROCm 6.4 has none for C and D.
func scaleFlag(matrix rune) string { return "--scale" + strings.ToUpper(string(matrix)) }
