package rocblasbench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// batchSize shares the seconds that the program takes to start, and keeps a pair's samples close in time.
const batchSize = 32

// Comparison compares rocBLAS's own kernels with those of a library.
type Comparison struct {
	Program Program
	// Library is the folder for ROCBLAS_TENSILE_LIBPATH.
	Library string
	// Baseline is a library that stands in for rocBLAS's own, or "".
	Baseline string
	// AsShipped compares rocBLAS with itself under Overrides, and leaves it free to pass calls on to
	// hipBLASLt. Buffers then rotate, since the search that chose the overrides had them in the cache.
	AsShipped bool
	Overrides timing.Overrides
	// The program's output is kept in Dir, as reference/Name.N and tuned/Name.N for each round.
	Dir, Name      string
	Initialization string
	Device         int
	Limit          time.Duration
	// Peak is the device's in GFLOP/s, or 0.
	Peak func(gemm.Kind) float64
}

// Run checks each job's result and times it on both sides, and passes each result to done. It fails if the program
// gives no result at all.
func (c Comparison) Run(ctx context.Context, jobs []gemm.Job, done func(timing.Result) error) error {
	sides := [2]side{
		{folder: "reference", library: c.Baseline, overrides: c.Overrides.Reference},
		{folder: "tuned", library: c.Library, overrides: c.Overrides.Tuned},
	}
	for _, s := range sides {
		for round := range timing.Rounds + 1 {
			if err := os.RemoveAll(filepath.Join(c.Dir, s.folder, c.file(round))); err != nil {
				return err
			}
		}
	}
	var noAnswer error
	answered := false
	for _, batch := range batches(jobs) {
		results, err := c.runBatch(ctx, sides, batch)
		if err != nil {
			return err
		}
		for _, r := range results {
			answered = answered || !r.Postponed
			if r.Postponed && noAnswer == nil {
				noAnswer = timing.NoAnswer{Err: fmt.Errorf("%s gave no result for any problem; for %s: %s", name, r.Problem, r.Invalid)}
			}
			if err := done(r); err != nil {
				return err
			}
		}
	}
	if answered {
		return nil
	}
	return noAnswer
}

// file names the output of a round. Round 0 is the check.
func (c Comparison) file(round int) string {
	if round == 0 {
		return c.Name + ".check"
	}
	return c.Name + "." + strconv.Itoa(round)
}

// batches deals jobs to runs in which a size names one job: old releases print neither types nor all of the layout,
// and the program runs identical entries once.
func batches(jobs []gemm.Job) [][]gemm.Job {
	var all [][]gemm.Job
	open := map[gemm.Kind][]int{}
	for _, j := range jobs {
		at := slices.IndexFunc(open[j.Kind], func(i int) bool {
			return !slices.ContainsFunc(all[i], func(o gemm.Job) bool { return o.M == j.M && o.N == j.N && o.K == j.K })
		})
		if at < 0 {
			at = len(open[j.Kind])
			open[j.Kind] = append(open[j.Kind], len(all))
			all = append(all, nil)
		}
		i := open[j.Kind][at]
		all[i] = append(all[i], j)
		if len(all[i]) == batchSize {
			open[j.Kind] = slices.Delete(open[j.Kind], at, at+1)
		}
	}
	return all
}

// entry is a job in a batch.
type entry struct {
	task
	timing.Result
	last [2]answer
}

func (e *entry) settled() bool { return e.Wrong != "" || e.Invalid != "" }

// runBatch checks first, which also warms the GPU, and then times the jobs that passed. The check is made once,
// since the CPU's product takes a thousand times as long as the GPU's.
func (c Comparison) runBatch(ctx context.Context, sides [2]side, jobs []gemm.Job) ([]timing.Result, error) {
	entries := make([]*entry, len(jobs))
	for i, j := range jobs {
		entries[i] = &entry{task: task{Job: j}}
		entries[i].Result.Problem = j.Problem
		entries[i].PeakGFlops = c.Peak(j.Kind)
	}
	if err := c.check(ctx, sides, entries); err != nil {
		return nil, err
	}
	var turns [2]int
	timer := func(i int) measure.Timer {
		return func(ctx context.Context) (float64, error) {
			turns[i]++
			return 1, c.turn(ctx, i, sides[i], turns[i], entries) // The times go to the entries.
		}
	}
	_, err := measure.Compare(ctx, timer(0), timer(1), func(p measure.Pairs, _ time.Duration) bool { return p.Len() == timing.Rounds })
	results := make([]timing.Result, len(entries))
	for i, e := range entries {
		results[i] = e.Result
		if e.settled() {
			results[i].Reference, results[i].Tuned = nil, nil
		}
	}
	return results, err
}

// check settles the entries whose result is not right, and gives the others the calls of a sample.
func (c Comparison) check(ctx context.Context, sides [2]side, entries []*entry) error {
	// The reference's time sets the calls, so it is searched for NaN only where the library has one.
	sides[1].findsNaN = true
	for i, s := range sides {
		if err := c.turn(ctx, i, s, 0, entries); err != nil {
			return err
		}
	}
	sides[0].findsNaN = true
	withNaN := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.last[1].numerics != hasNaN })
	if err := c.turn(ctx, 0, sides[0], 0, withNaN); err != nil {
		return err
	}
	for _, e := range entries {
		reference, tuned := e.last[0], e.last[1]
		switch {
		case e.settled():
		case hidesNaN(reference, tuned):
			e.Wrong = "wrong result: the error is 0 where untuned rocBLAS has some, which is how " + name + " prints a NaN"
		default:
			verdict := timing.Judge(e.Job.Problem, name, "rocBLAS", reference.Row, tuned.Row)
			e.Wrong, e.Invalid = verdict.Wrong, verdict.Invalid
			e.calls = timing.SampleCalls(reference.Row)
		}
	}
	return nil
}

// turn runs the entries that are still open on one side: 0 is the reference, and 1 the library.
func (c Comparison) turn(ctx context.Context, which int, s side, round int, entries []*entry) error {
	entries = slices.DeleteFunc(slices.Clone(entries), (*entry).settled)
	if len(entries) == 0 {
		return nil
	}
	tasks := make([]task, len(entries))
	for i, e := range entries {
		tasks[i] = e.task
	}
	answers, err := c.ask(ctx, s, c.file(round), tasks)
	for i, a := range answers {
		e := entries[i]
		samples := &e.Reference
		if which == 1 {
			samples = &e.Tuned
		}
		switch {
		case which == 1 && timing.Crashed(a.err):
			e.Wrong = "it runs untuned, but not on the tuned library: " + a.err.Error()
		case a.err != nil:
			e.Invalid, e.Postponed = a.err.Error(), true
		default:
			e.last[which] = a
			e.Invalid = a.Flaw(name, e.Job, e.PeakGFlops)
			if round > 0 {
				*samples = append(*samples, a.Number("us")/1e6)
			}
		}
	}
	return err
}
