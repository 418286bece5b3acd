// Package verify is the command that takes a back end's kernels, or a tuned library, through a grid of problems, and
// compares each result with a product of higher precision.
//
// The checks themselves are the back ends', the same that a winner has to pass.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// suite is one run.
type suite struct {
	Options
	verifier backend.Verifier
	machine  backend.Machine
	log      *progress.Log
	// types are the input types to take, or none for all. memory is the bytes that all processes may take.
	types  []gemm.DType
	memory uint64
	// libraryDigest tells the work folder's library from others.
	libraryDigest string
}

// Result is what became of a case.
type Result struct {
	Case
	backend.Accuracy
	// Failure is "" for a right result.
	Failure string `json:"failure,omitempty"`
}

func (s suite) groups() ([]group, error) {
	wanted := func(k gemm.Kind) bool { return len(s.types) == 0 || slices.Contains(s.types, k.AType) }
	grid := kernelGroups
	if s.WorkDir != "" {
		grid = libraryGroups
	}
	groups, err := grid(s.verifier, wanted)
	random := rand.New(rand.NewPCG(s.Seed, 0))
	for i := range groups {
		groups[i] = slices.DeleteFunc(groups[i], func(c Case) bool {
			drawn := random.IntN(100) < s.Percent
			return c.ID != s.Case && (!drawn || s.Case != "" && !strings.HasPrefix(c.ID, s.Case+"/"))
		})
	}
	groups = slices.DeleteFunc(groups, func(g group) bool { return len(g) == 0 })
	switch {
	case err != nil || len(groups) > 0:
		return groups, err
	case s.Case != "":
		return nil, fault.Input("there is no case %s here; --dry-run lists the groups, and a failure gives its whole command", s.Case)
	}
	return nil, fault.Input("there is nothing to verify: no kernel or library entry is left by --types and --fast-random")
}

// processes is how many of the wanted fit the memory beside the largest case.
func (s suite) processes(groups []group) (int, error) {
	var largest gemm.Job
	for _, c := range slices.Concat(groups...) {
		if c.Job.Bytes() > largest.Bytes() || largest.M == 0 {
			largest = c.Job
		}
	}
	// The operands, and the product to compare with.
	each := s.verifier.CheckerBytes() + uint64(3*largest.Bytes())
	if each > s.memory {
		return 0, fault.Input("one process needs %s for %s, and --mem is %s; give more", humanize.IBytes(each), largest.Problem, humanize.IBytes(s.memory))
	}
	n := min(s.Processes, int(s.memory/each))
	if n < s.Processes {
		s.log.Printf("verify: --nproc is lowered from %d to %d, since each takes %s of %s", s.Processes, n, humanize.IBytes(each), humanize.IBytes(s.memory))
	}
	return min(n, len(groups)), nil
}

// run checks the cases and writes the page. An interrupted run keeps what it has done.
func (s suite) run(ctx context.Context, out io.Writer) error {
	groups, err := s.groups()
	if err != nil {
		return err
	}
	processes, err := s.processes(groups)
	switch {
	case err != nil:
		return err
	case s.DryRun:
		return printPlan(out, groups, processes)
	case s.Case == groups[0][0].ID:
		return s.repeat(ctx, groups[0][0], out)
	}
	j, err := openJournal(s)
	if err != nil {
		return err
	}
	defer j.close()
	all := slices.Concat(groups...)
	for i := range groups {
		groups[i] = slices.DeleteFunc(groups[i], j.passed)
	}
	left := len(slices.Concat(groups...))
	s.log.Printf("verify: %d of %d cases to run, in %d processes", left, len(all), processes)
	stopped := s.checkAll(ctx, groups, processes, left, j.add)
	r := newReport(s, j.resultsOf(all), len(all))
	page := filepath.Join(s.Output, PageFile)
	if err := errors.Join(r.writePage(page), r.print(out, page)); err != nil {
		return err
	}
	if len(r.Failures) > 0 && stopped == nil {
		return fault.Gate("%d of %d cases failed", len(r.Failures), len(all))
	}
	return stopped
}

func checkCase(ctx context.Context, checker backend.ResultChecker, c Case) (Result, error) {
	accuracy, err := checker.Check(ctx, c.Kernel, c.Job)
	if failure := new(search.Failure); errors.As(err, &failure) {
		return Result{Case: c, Failure: failure.Error()}, nil
	}
	return Result{Case: c, Accuracy: accuracy}, err
}

func (s suite) checkAll(ctx context.Context, groups []group, processes, total int, keep func(Result) error) error {
	var done, next atomic.Int64
	defer s.log.Bar("verify", func() float64 { return float64(done.Load()) / float64(max(1, total)) })()
	workers, ctx := errgroup.WithContext(ctx)
	checkers := make([]backend.ResultChecker, processes)
	for i := range checkers {
		var err error
		if checkers[i], err = s.verifier.NewChecker(ctx); err != nil {
			return err
		}
		defer checkers[i].Close()
	}
	var keeping sync.Mutex
	for _, checker := range checkers {
		workers.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(groups)); i = next.Add(1) - 1 {
				for _, c := range groups[i] {
					r, err := checkCase(ctx, checker, c)
					if err != nil {
						return fmt.Errorf("%s: %w", c.ID, err)
					}
					keeping.Lock()
					err = keep(r)
					keeping.Unlock()
					done.Add(1)
					if err != nil {
						return err
					}
				}
				if len(groups[i]) > 0 {
					s.log.Stepf("verify: %d/%d %s", done.Load(), total, filepath.Dir(groups[i][0].ID))
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

// repeat runs one case, and leaves the results of the whole run as they are.
func (s suite) repeat(ctx context.Context, c Case, out io.Writer) error {
	checker, err := s.verifier.NewChecker(ctx)
	if err != nil {
		return err
	}
	defer checker.Close()
	r, err := checkCase(ctx, checker, c)
	if err != nil {
		return err
	} else if r.Failure != "" {
		return fault.Gate("%s: %s %s", c.ID, describe(c.Job), r.Failure)
	}
	_, err = fmt.Fprintf(out, "%s: %s is right: error %.2g, bound %.2g\n", c.ID, describe(c.Job), r.Error, r.Bound)
	return err
}

func describe(j gemm.Job) string {
	return fmt.Sprintf("%s, ld %d %d %d, alpha %g, beta %g", j.Problem, j.LDA, j.LDB, j.LDC, j.Alpha, j.Beta)
}

func printPlan(out io.Writer, groups []group, processes int) error {
	total := 0
	for _, g := range groups {
		total += len(g)
		fmt.Fprintf(out, "%-32s %4d cases, such as %s\n", filepath.Dir(g[0].ID), len(g), describe(g[len(g)/2].Job))
	}
	_, err := fmt.Fprintf(out, "%d cases would run, in %d processes\n", total, processes)
	return err
}
