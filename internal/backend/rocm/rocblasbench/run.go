package rocblasbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// side is one of the two libraries that are compared.
type side struct {
	// folder keeps its output. library is empty for rocBLAS's own.
	folder, library string
	overrides       []string
	// findsNaN adds numericsCheck, which spoils the times.
	findsNaN bool
	// logs are variables that turn logs on.
	logs []string
}

// task is a job with the calls to time. With none, the result is checked instead.
type task struct {
	gemm.Job
	calls int
}

// answer is a task's row, or why it has none.
type answer struct {
	timing.Row
	numerics numerics
	err      error
}

// ask runs tasks that differ in their sizes, with the output added to the file of that name. Where the program
// dies, each task that it did not reach gets a run of its own, so that one cannot cost the others their result. A NaN
// is traced to its task in the same way.
func (c Comparison) ask(ctx context.Context, s side, file string, tasks []task) ([]answer, error) {
	path := filepath.Join(c.Dir, s.folder, file)
	cmd, err := c.command(s, tasks)
	if err != nil {
		return nil, err
	}
	output, failure := cmd.Output(ctx)
	if err := errors.Join(ctx.Err(), timing.AppendOutput(path, output)); err != nil {
		return nil, err
	}
	rows, found := Parse(output), parseNumerics(output)
	answers := make([]answer, len(tasks))
	for i, t := range tasks {
		switch at := slices.IndexFunc(rows, func(r timing.Row) bool { return r.Is(t.Problem) }); {
		case at >= 0 && found != hasNaN:
			answers[i] = answer{Row: rows[at], numerics: found}
		case at >= 0 && len(tasks) == 1:
			markNaN(rows[at])
			answers[i] = answer{Row: rows[at], numerics: found}
		case at < 0 && failure == nil:
			answers[i].err = fmt.Errorf("%s printed no result for it; see %s", name, path)
		case len(tasks) == 1:
			answers[i].err = timing.Failure(failure, output)
		default:
			alone, err := c.ask(ctx, s, file, tasks[i:i+1])
			if err != nil {
				return nil, err
			}
			answers[i] = alone[0]
		}
	}
	return answers, nil
}

// input is a plain name in the program's working folder, since the program hands it to a shell unquoted.
const input = "problems.yaml"

func (c Comparison) command(s side, tasks []task) (child.Command, error) {
	cmd := c.Program.command(s.library, "--yaml", input)
	if c.AsShipped {
		cmd.Env = slices.Clone(s.overrides)
	}
	cmd.Dir = filepath.Join(c.Dir, s.folder)
	cmd.Limit = c.Limit
	cmd.Env = append(cmd.Env, s.logs...)
	if s.findsNaN {
		cmd.Env = append(cmd.Env, numericsCheck)
	}
	if c.Device != 0 {
		cmd.Args = append(cmd.Args, "--device", strconv.Itoa(c.Device))
	}
	if slices.ContainsFunc(tasks, func(t task) bool { return t.Batch > 1 && (t.StrideC < t.LDC*t.N || t.StrideD < t.LDD*t.N) }) {
		cmd.Args = append(cmd.Args, "--any_stride")
	}
	var entries []workload.BenchEntry
	for _, t := range tasks {
		e := workload.NewBenchEntry(t.Job, c.Initialization)
		if t.LDD != t.LDC || t.StrideD != t.StrideC {
			e.Set("outofplace", "true") // Or else D is C.
		}
		e.SetInt("iters", int64(cmp.Or(t.calls, timing.LeastCalls)))
		if t.calls == 0 {
			e.SetInt("cold_iters", 1)
			e.SetInt("norm_check", 1)
		} else {
			e.SetInt("cold_iters", int64(max(2, t.calls/2)))
		}
		if t.calls > 0 && c.AsShipped {
			e.Extend(t.Problem) // Only the _ex functions' testers rotate.
			e.SetInt("flush_batch_count", int64(min(float64(t.calls), math.Ceil(timing.RotatingMiB<<20/t.Bytes()))))
		}
		entries = append(entries, e)
	}
	return cmd, writeInput(cmd.Dir, entries)
}

func writeInput(dir string, entries []workload.BenchEntry) error {
	return errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, input), workload.EncodeBenchEntries(entries), 0o666))
}

// Parse reads the results of GEMMs in the output of any release. Whatever else it holds is passed over.
func Parse(output string) []timing.Row {
	return slices.DeleteFunc(timing.Table(output, "transa"), func(row timing.Row) bool {
		return !slices.Contains([]string{"n", "t", "c"}, row["transa"]) || !(row.Number("m") >= 0)
	})
}
