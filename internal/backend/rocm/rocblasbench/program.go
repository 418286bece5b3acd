// Package rocblasbench runs rocblas-bench on rocBLAS's own kernels and on a tuned library, and compares the two.
//
// It trusts a row of output only where its columns state the problem that was asked for.
package rocblasbench

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/base/fault"
)

const name = "rocblas-bench"

// Program is a rocblas-bench, with the rocBLAS that it loads.
type Program struct {
	Path, Version string
	// RocBLASCommit and TensileCommit are what it was built from, where it tells.
	RocBLASCommit, TensileCommit string
}

var (
	versionLine   = regexp.MustCompile(`rocBLAS version: *(\S+)`)
	versionCommit = regexp.MustCompile(`^\d+\.\d+\.\d+\.(?:\d+-)?([0-9a-f]{7,40})\b`)
	rocBLASLine   = regexp.MustCompile(`rocBLAS-commit-hash: *([0-9a-f]{7,40})\b`)
	tensileLine   = regexp.MustCompile(`Tensile-commit-hash: *([0-9a-f]{7,40})\b`)
)

// Find takes the program that was given, or else looks in a built checkout, in the ROCm installation and on PATH.
func Find(ctx context.Context, given, checkout string) (Program, error) {
	var p Program
	if given != "" {
		p.Path = child.First(given, filepath.Join(given, name))
		if p.Path == "" {
			return p, fault.Input("--rocblas-bench: %s is not a program; name the %s file", given, name)
		}
	} else if checkout != "" {
		p.Path = child.First(filepath.Join(checkout, "build", "release", "clients", "staging", name))
	}
	p.Path = cmp.Or(p.Path, child.Find(name))
	if p.Path == "" {
		return p, fault.Input("%s was not found in the rocBLAS checkout, in %s or on PATH, and no winner can be confirmed without it; "+
			"install the package rocblas-benchmarks (-d does), build rocBLAS with `./install.sh -c`, or name the program with --rocblas-bench",
			name, child.Roots()[0])
	}
	ask := func(flag string) (string, error) {
		return child.Command{Args: []string{p.Path, flag}, Unset: child.InterferingVariables, Limit: time.Minute}.Output(ctx)
	}
	commits := make(chan string, 1)
	go func() {
		out, _ := ask("--rocblas_tensile_commit_hash") // Older releases do not know the flag.
		commits <- out
	}()
	out, err := ask("--version")
	out += <-commits
	if err != nil {
		return p, fmt.Errorf("%s does not start: %w", p.Path, err)
	}
	p.Version = submatch(versionLine, out)
	p.RocBLASCommit = cmp.Or(submatch(rocBLASLine, out), submatch(versionCommit, p.Version))
	p.TensileCommit = submatch(tensileLine, out)
	return p, nil
}

// Major is the first number of rocBLAS's version, or 0 where it is unknown. ROCm 7 has rocBLAS 5.
func (p Program) Major() (major int) {
	_, _ = fmt.Sscanf(p.Version, "%d", &major)
	return major
}

// command runs the program on the tuned library in a folder, or with "" on rocBLAS's own.
func (p Program) command(library string, flags ...string) child.Command {
	c := child.Command{Args: append([]string{p.Path}, flags...), Env: []string{"ROCBLAS_USE_HIPBLASLT=0"}, Unset: child.InterferingVariables}
	if library != "" {
		c.Env = append(c.Env, "ROCBLAS_TENSILE_LIBPATH="+library)
	}
	return c
}

func submatch(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}
