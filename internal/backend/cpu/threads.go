package cpu

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/space"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
)

// runThreads are those of --threads, else those that the recorded program allowed its BLAS, else all cores.
func runThreads(o backend.Options) int {
	// GOMAXPROCS heeds both the affinity mask and a container's CPU limit.
	wanted, cores := cmp.Or(o.Threads, o.Origin.Threads, runtime.GOMAXPROCS(0)), runtime.NumCPU()
	switch {
	case wanted > cores && o.Threads > 0:
		o.Log.Warnf("--threads is %d, but this process has %d cores, so both sides use %[2]d", wanted, cores)
	case wanted > cores:
		o.Log.Warnf("the program's BLAS had %d threads, but this process has %d cores, so both sides use %[2]d", wanted, cores)
	case o.Threads == 0 && wanted != runtime.GOMAXPROCS(0):
		o.Log.Printf("threads: %d (as the recorded program allowed its BLAS)", wanted)
	}
	return min(wanted, cores, shim.MaxThreads)
}

// settleThreads gives the jobs with the threads that they are tuned for, where those are not the run's, and remembers them.
// A program may call one problem inside an OpenMP region and another outside.
func (b *Backend) settleThreads(jobs []gemm.Job) []gemm.Job {
	jobs, b.ownThreads = slices.Clone(jobs), map[gemm.Problem]int{}
	for i, j := range jobs {
		threads := min(j.RecordedThreads, runtime.NumCPU(), shim.MaxThreads)
		if b.threadsGiven || threads == b.Threads {
			threads = 0
		}
		jobs[i].RecordedThreads, b.ownThreads[j.Problem] = threads, threads
	}
	return jobs
}

func (b *Backend) threadsOf(p gemm.Problem) int { return cmp.Or(b.ownThreads[p], b.Threads) }

func (b *Backend) guide(p gemm.Problem) space.Guide {
	machine := b.machine
	machine.Threads = b.threadsOf(p)
	return space.Guide{Machine: machine, Problem: p}
}

// peakOf is the most GFLOP/s that a problem's threads reach.
func (b *Backend) peakOf(p gemm.Problem) float64 {
	return b.peaks[accumulator(p.AType)] * float64(b.threadsOf(p)) / float64(b.Threads)
}

// Inputs implements backend.Dependent. The configs do not hold a problem's own threads.
func (b *Backend) Inputs(stage string) ([]backend.Fact, error) {
	if stage != "tune" {
		return nil, nil
	}
	problems, _ := fileio.ReadJSON[backend.Problems](b.Work.Problems())
	var lines []string
	for _, j := range b.settleThreads(problems.Accepted()) {
		if j.RecordedThreads > 0 {
			lines = append(lines, fmt.Sprint(j.ID(), " ", j.RecordedThreads))
		}
	}
	if len(lines) == 0 {
		return nil, nil
	}
	slices.Sort(lines)
	return []backend.Fact{{Name: "the threads of single problems", Value: fileio.Key(lines...)}}, nil
}
