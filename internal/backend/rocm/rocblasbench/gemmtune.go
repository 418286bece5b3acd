package rocblasbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// GemmTuneName is the program that times all of Tensile's solutions in rocBLAS.
const GemmTuneName = "rocblas-gemm-tune"

// FindGemmTune looks beside rocblas-bench and nowhere else, since an index holds only for the rocBLAS that gave it.
func (p Program) FindGemmTune() (string, error) {
	if path := child.First(filepath.Join(filepath.Dir(p.Path), GemmTuneName)); p.Path != "" && path != "" {
		return path, nil
	}
	return "", fault.Input("%s was not found beside %s; install the package rocblas-benchmarks (-d does)", GemmTuneName, cmp.Or(p.Path, name))
}

// TuneTask is a job with the calls that each solution gets.
type TuneTask struct {
	gemm.Job
	Calls int
}

// GemmTune has the program search for tasks of one kind, and keeps its output at a path. It passes each task's index
// to done, with its ranking or a timing.NoAnswer. The program prints only at its end, so where it dies, each task gets
// a run of its own.
func (c Comparison) GemmTune(ctx context.Context, program string, tasks []TuneTask, path string, done func(int, timing.Ranking, error) error) error {
	cmd, err := c.gemmTuneCommand(program, tasks, filepath.Dir(path))
	if err != nil {
		return err
	}
	output, failure := cmd.Output(ctx)
	if err := errors.Join(ctx.Err(), timing.AppendOutput(path, fmt.Sprintf("$ %s\n%s", cmd, output))); err != nil {
		return err
	}
	failure = cmp.Or(failure, fault.MachineFailure(output)) // It goes on after a solution fails.
	rows := timing.Table(output, "solution_index")
	for i, t := range tasks {
		switch {
		case failure == nil:
			err = done(i, winnerOf(t.Job, rows), nil)
		case len(tasks) == 1:
			err = done(i, timing.Ranking{}, timing.Failure(failure, output))
		default:
			err = c.GemmTune(ctx, program, tasks[i:i+1], path, func(_ int, r timing.Ranking, err error) error { return done(i, r, err) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c Comparison) gemmTuneCommand(program string, tasks []TuneTask, dir string) (child.Command, error) {
	var entries []workload.BenchEntry
	for _, t := range tasks {
		e := workload.NewBenchEntry(t.Job, c.Initialization)
		e.Extend(t.Problem)
		e.SetInt("iters", int64(t.Calls))
		e.SetInt("cold_iters", int64(max(2, t.Calls/2)))
		entries = append(entries, e)
	}
	// With hipBLASLt on, it would print that library's indices, which the override file takes for Tensile's.
	env := []string{"ROCBLAS_USE_HIPBLASLT=0"}
	if c.Device != 0 { // It has no flag for the device, and makes its operands on the first.
		env = append(env, "HIP_VISIBLE_DEVICES="+visibleDevice(c.Device))
	}
	cmd := child.Command{Args: []string{program, "--yaml", input}, Dir: dir, Env: env, Unset: child.InterferingVariables, Limit: c.Limit}
	return cmd, writeInput(dir, entries)
}

// visibleDevice is the value of HIP_VISIBLE_DEVICES that leaves only the GPU that now has an index.
func visibleDevice(index int) string {
	if list := strings.Split(cmp.Or(os.Getenv("HIP_VISIBLE_DEVICES"), os.Getenv("CUDA_VISIBLE_DEVICES")), ","); index < len(list) {
		return strings.TrimSpace(list[index])
	}
	return strconv.Itoa(index)
}

// winnerOf is empty where the program printed no row for the job, or one that an override file cannot choose.
func winnerOf(j gemm.Job, rows []timing.Row) timing.Ranking {
	at := slices.IndexFunc(rows, func(r timing.Row) bool { return r.States(j) })
	if at < 0 {
		return timing.Ranking{}
	}
	index, err := strconv.ParseInt(rows[at]["solution_index"], 10, 32)
	if err != nil || !override.IsTensileIndex(int32(index)) {
		return timing.Ranking{}
	}
	return timing.Ranking{Solutions: []timing.Timed{{Solution: override.Solution{Index: int32(index)}}}}
}
