package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/mem"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm/blas"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

const (
	// SampleLength is the least length of a sample of validate or bench on the CPU, and about that of a graph on a GPU.
	SampleLength = 2 * time.Millisecond
	// caseSetupLimit is long, so that a short --timeout does not count our own steps against a library.
	caseSetupLimit = 30 * time.Minute
	// memoryShare is how much of the host's memory problems may take.
	memoryShare = 0.7
)

// CaseKernel is a library's way to compute a case.
type CaseKernel struct {
	// Fields describe it to the worker.
	Fields string
	Bound  Bound
	Sample measure.Timer
}

// Runner implements backend.CaseRunner.
type Runner struct {
	*Session
	Options backend.BenchOptions
	// Use sets the session's problem to a case.
	Use func(blas.Case) CaseKernel

	kernel CaseKernel
	// kept are the operands that the worker has copies of.
	kept []string
}

// caseError makes a lack of memory cost one case and not the sweep, which stores nothing for later runs.
func caseError(err error) error {
	if errors.Is(err, fault.ErrNoMemory) {
		return &search.Failure{Kind: search.Refused, Reason: err.Error()}
	}
	return err
}

// Run implements backend.CaseRunner.
func (r *Runner) Run(ctx context.Context, c blas.Case) (float64, error) {
	seconds, err := r.run(ctx, c)
	return seconds, caseError(err)
}

func (r *Runner) run(ctx context.Context, c blas.Case) (float64, error) {
	r.kernel = r.Use(c)
	r.SetupLimit = caseSetupLimit
	r.kept = nil
	for which, name := range []string{"A", "B", "C"} {
		if x := r.problem.operands[which]; x.Rows > 0 && x.distribution != poison {
			if err := r.keep(ctx, name); err != nil {
				return 0, err
			}
		}
	}
	if r.Options.CheckTerms > 0 {
		if err := r.expect(ctx, r.Options.CheckTerms); err != nil {
			return 0, err
		}
	}
	seconds, err := r.Number(ctx, r.Options.Timeout, "run "+r.kernel.Fields)
	if err != nil {
		return 0, err
	}
	return seconds, r.keep(ctx, "result")
}

func (r *Runner) keep(ctx context.Context, operand string) error {
	if r.Options.SaveDir == "" {
		return nil
	}
	r.kept = append(r.kept, operand)
	_, err := r.Ask(ctx, r.SetupLimit, "keep copy="+operand)
	return err
}

// Check implements backend.CaseRunner.
func (r *Runner) Check(ctx context.Context) (float64, error) {
	share, _, err := r.compare(ctx, r.kernel.Bound)
	return share, caseError(err)
}

// Sample implements backend.CaseRunner.
func (r *Runner) Sample(ctx context.Context) (float64, error) {
	seconds, err := r.kernel.Sample(ctx)
	return seconds, caseError(err)
}

// Save implements backend.CaseRunner. It goes to the process that made the call, even a damaged one.
func (r *Runner) Save(ctx context.Context, name string) error {
	for _, operand := range r.kept {
		r.process.Send(fmt.Sprintf("save name=%s copy=%s", name, operand))
		if _, err := r.Receive(ctx, r.SetupLimit); err != nil {
			// Not wrapped, since a search.Failure would be put down to the library.
			return fmt.Errorf("cannot save the operands in %s: %s", r.Options.SaveDir, err.Error())
		}
	}
	return nil
}

// TunedLibrary gives the path of a sweep's built library, or "", and says what answers its calls.
func TunedLibrary(l backend.BenchLibrary, vendorVersion string) (path, version string) {
	if l.Tuned == "" {
		return "", vendorVersion
	}
	return filepath.Join(l.Tuned, shim.LibraryFile), shim.LibraryFile + " over " + vendorVersion
}

// HostMemory is the most bytes of the host's that problems may take.
func HostMemory(ctx context.Context) (float64, error) {
	system, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return 0, fmt.Errorf("cannot tell how much memory there is: %w", err)
	}
	available := system.Available
	if limit, err := memlimit.FromCgroup(); err == nil { // An error is a process with no limit.
		available = min(available, limit)
	}
	return memoryShare * float64(available), nil
}

// FitsIdleHost reports whether a problem of so many bytes could run if nothing else took the host's memory.
func FitsIdleHost(bytes float64) bool {
	system, err := mem.VirtualMemory()
	return err == nil && bytes <= memoryShare*float64(system.Total)
}

// RefuseTooBig is a backend.BenchMachine's Refuse, given the host's memory that one worker needs for a case.
func RefuseTooBig(ctx context.Context, o backend.BenchOptions, bytes func(blas.Case) float64) (func(blas.Case) string, error) {
	room, err := HostMemory(ctx)
	return func(c blas.Case) string {
		need := bytes(c)
		if o.SaveDir != "" {
			need += 2 * c.Bytes()
		}
		need *= float64(len(o.Libraries))
		if need > room {
			return "too big for the memory: it needs " + humanize.SIWithDigits(need, 1, "B")
		}
		return ""
	}, err
}
