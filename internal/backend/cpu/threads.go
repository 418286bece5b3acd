package cpu

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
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

// threadsOf gives the threads that a job is tuned for. A program may call one problem inside an OpenMP region and
// another outside.
func (b *Backend) threadsOf(j gemm.Job) int {
	if b.threadsGiven || j.RecordedThreads == 0 {
		return b.Threads
	}
	return min(j.RecordedThreads, runtime.NumCPU(), shim.MaxThreads)
}

// settleThreads gives the jobs with the threads that they are tuned for, or with 0 where those are the run's.
func (b *Backend) settleThreads(jobs []gemm.Job) []gemm.Job {
	jobs = slices.Clone(jobs)
	for i, j := range jobs {
		jobs[i].RecordedThreads = b.threadsOf(j)
		if jobs[i].RecordedThreads == b.Threads {
			jobs[i].RecordedThreads = 0
		}
	}
	return jobs
}

func (b *Backend) guide(j gemm.Job) kernel.Guide {
	machine := b.machine
	machine.Threads = b.threadsOf(j)
	return kernel.Guide{Machine: machine, Problem: j.Problem}
}

// peakOf is the most GFLOP/s that a job's threads reach.
func (b *Backend) peakOf(j gemm.Job) float64 {
	return b.peaks[accumulator(j.AType)] * float64(b.threadsOf(j)) / float64(b.Threads)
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
