package bandwidth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/cpuid/v2"
	"github.com/shirou/gopsutil/v4/mem"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/native/transfer"
	"gemmtune/internal/backend/rocm"
	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fault"
)

// row is one measurement.
type row struct {
	Verb string `json:"operation"`
	// Moves are pairs of devices: source and destination, or memory and agent.
	Moves        [][2]int `json:"moves"`
	Bytes        int64    `json:"bytes"`
	Microseconds float64  `json:"us"`
	Rate         float64  `json:"gb_per_s"`
	Valid        *bool    `json:"valid,omitempty"`
}

// Run measures, and prints a table or JSON.
func Run(ctx context.Context, o Options, out, progress io.Writer) error {
	if err := o.check(); err != nil {
		return err
	}
	switch o.Backend = strings.ToLower(o.Backend); {
	case !slices.Contains([]string{"auto", "cpu", "cuda", "rocm"}, o.Backend):
		return fault.Input("--backend is %q; use auto, cpu, cuda or rocm", o.Backend)
	case o.Backend == "rocm" || o.Backend == "auto" && amd(ctx):
		return o.onAMD(ctx, out, progress)
	}
	scratch, err := os.MkdirTemp("", "gemmtune-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	compiler, err := cc.Find(ctx, cmp.Or(o.Cache, scratch))
	if err != nil {
		return err
	}
	var system gpu.System
	var lack error
	if o.Backend != "cpu" {
		if system, lack = gpu.Probe(ctx, compiler, ""); len(system.GPUs) == 0 && o.Backend == "cuda" {
			return lack
		}
	}
	names, cache := []string{"the host"}, cpuid.CPU.Cache.L3
	for _, g := range system.GPUs {
		names, cache = append(names, g.Name), max(cache, 4*g.L2)
	}
	tests, err := o.tests(names, cache)
	if err == nil {
		err = fits(ctx, tests)
	}
	if err != nil {
		return err
	}
	// Copies need the driver alone.
	var kernels []string
	if slices.ContainsFunc(tests, func(t transfer.Test) bool { return t.Verb != transfer.Copy && t.Moves[0].To != transfer.Host }) {
		if lack != nil {
			return lack
		} else if kernels, err = kernel.StreamKernels(ctx, compiler, system); err != nil {
			return err
		}
	}
	rows, err := measure(ctx, compiler, kernels, tests)
	return errors.Join(o.print(out, names, rows), err)
}

// fits refuses a test that would drive the host out of memory.
func fits(ctx context.Context, tests []transfer.Test) error {
	memory, err := mem.VirtualMemoryWithContext(ctx)
	for _, t := range tests {
		if need := uint64(t.Bytes) * uint64(2*len(t.Moves)); err == nil && need > memory.Available {
			return fault.Input("moves of %s need up to %s, and %s is free; give a smaller -m",
				humanize.IBytes(uint64(t.Bytes)), humanize.IBytes(need), humanize.IBytes(memory.Available))
		}
	}
	return err
}

func measure(ctx context.Context, compiler cc.Compiler, kernels []string, tests []transfer.Test) ([]row, error) {
	rows := []row{}
	session, err := transfer.Start(ctx, compiler, runtime.GOMAXPROCS(0), kernels)
	if err != nil {
		return rows, err
	}
	defer session.Close()
	var wrong error
	for _, t := range tests {
		result, err := session.Run(ctx, t)
		if err != nil {
			return rows, err
		}
		r := row{Verb: t.Verb.String(), Bytes: t.Bytes, Microseconds: 1e6 * result.Seconds, Rate: t.Rate(result) / 1e9}
		for _, m := range t.Moves {
			r.Moves = append(r.Moves, [2]int{m.From, m.To})
		}
		if t.Validate {
			r.Valid = new(!result.Wrong)
		}
		if rows = append(rows, r); result.Wrong {
			wrong = fault.Gate("the data did not arrive as it was sent")
		}
	}
	return rows, wrong
}

func (o Options) print(out io.Writer, names []string, rows []row) error {
	if o.JSON {
		return json.NewEncoder(out).Encode(struct {
			Devices []string `json:"devices"`
			Results []row    `json:"results"`
		}{names, rows})
	}
	fmt.Fprintf(out, "Devices: %s\n\n", listed(names))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "operation\tsize\tµs\tGB/s\t")
	for _, r := range rows {
		var moves []string
		for _, m := range r.Moves {
			moves = append(moves, fmt.Sprint(m[0], map[bool]string{true: " to ", false: " by "}[r.Verb == "copy"], m[1]))
		}
		verdict := ""
		if r.Valid != nil {
			verdict = map[bool]string{true: "  valid", false: "  WRONG"}[*r.Valid]
		}
		fmt.Fprintf(table, "%s %s\t%s\t%.2f\t%.2f\t%s\n", r.Verb, strings.Join(moves, ", "), humanize.IBytes(uint64(r.Bytes)), r.Microseconds, r.Rate, verdict)
	}
	return table.Flush()
}

func (o Options) onAMD(ctx context.Context, out, progress io.Writer) error {
	const name = "rocm-bandwidth-test"
	path := child.Find(name)
	switch {
	case o.JSON:
		return fault.Input("on an AMD GPU the output is that of %s, which has no JSON; drop --json, or add --backend cpu", name)
	case path == "":
		return fmt.Errorf("an AMD GPU is measured by %s, which is not installed; install the package of that name, or add --backend cpu", name)
	}
	cmd := exec.CommandContext(ctx, path, o.arguments()...)
	cmd.Stdout, cmd.Stderr = out, progress
	if err := cmd.Run(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s failed: %w", name, err))
	}
	return nil
}

func amd(ctx context.Context) bool {
	usable, _ := rocm.Driver{}.Detect(ctx)
	return usable
}
