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

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/transfer"
	"gemmtune/internal/backend/registry"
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

// A back end's driver measures its GPUs in one of two ways.
type (
	// gpuProvider adds them to our own worker.
	gpuProvider interface {
		TransferGPUs(context.Context, cc.Compiler) (transfer.GPUs, error)
	}
	// vendorTool names a program that takes this command's flags.
	vendorTool interface {
		backend.Driver
		BandwidthProgram() (name, path string)
	}
)

// Run measures, and prints a table or JSON.
func Run(ctx context.Context, o Options, out, progress io.Writer) error {
	o.Backend = strings.ToLower(o.Backend)
	if err := cmp.Or(o.check(), registry.CheckChoice(o.Backend)); err != nil {
		return err
	}
	if tool := o.findVendorTool(ctx); tool != nil {
		return o.runVendorTool(ctx, tool, out, progress)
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
	gpus, err := o.findGPUs(ctx, compiler)
	if err != nil {
		return err
	}
	names := append([]string{"the host"}, gpus.Names...)
	tests, err := o.tests(names, max(cpuid.CPU.Cache.L3, 4*gpus.Cache))
	if err == nil {
		err = fits(ctx, tests)
	}
	if err != nil {
		return err
	}
	var support transfer.GPUSupport
	if gpus.Support != nil {
		if support, err = gpus.Support(ctx, slices.ContainsFunc(tests, needsKernel)); err != nil {
			return err
		}
	}
	rows, err := measure(ctx, compiler, support, tests)
	return errors.Join(o.print(out, names, rows), err)
}

func needsKernel(t transfer.Test) bool {
	return t.Verb != transfer.Copy && t.Moves[0].To != transfer.Host
}

func (o Options) findVendorTool(ctx context.Context) vendorTool {
	for name, tool := range registry.Implementing[vendorTool]() {
		chosen := o.Backend == name
		if o.Backend == registry.Auto {
			chosen, _ = tool.Detect(ctx)
		}
		if chosen {
			return tool
		}
	}
	return nil
}

// findGPUs gives those of the back end that was named, or else of the first that has any.
func (o Options) findGPUs(ctx context.Context, compiler cc.Compiler) (transfer.GPUs, error) {
	for name, provider := range registry.Implementing[gpuProvider]() {
		if o.Backend != name && o.Backend != registry.Auto {
			continue
		}
		if gpus, err := provider.TransferGPUs(ctx, compiler); err == nil || o.Backend == name {
			return gpus, err
		}
	}
	return transfer.GPUs{}, nil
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

func measure(ctx context.Context, compiler cc.Compiler, gpus transfer.GPUSupport, tests []transfer.Test) ([]row, error) {
	rows := []row{}
	session, err := transfer.Start(ctx, compiler, runtime.GOMAXPROCS(0), gpus)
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
		rows = append(rows, r)
		if result.Wrong {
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
		link, verdict := " by ", ""
		if r.Verb == transfer.Copy.String() {
			link = " to "
		}
		if r.Valid != nil && *r.Valid {
			verdict = "  valid"
		} else if r.Valid != nil {
			verdict = "  WRONG"
		}
		var moves []string
		for _, m := range r.Moves {
			moves = append(moves, fmt.Sprint(m[0], link, m[1]))
		}
		fmt.Fprintf(table, "%s %s\t%s\t%.2f\t%.2f\t%s\n", r.Verb, strings.Join(moves, ", "), humanize.IBytes(uint64(r.Bytes)), r.Microseconds, r.Rate, verdict)
	}
	return table.Flush()
}

func (o Options) runVendorTool(ctx context.Context, tool vendorTool, out, progress io.Writer) error {
	name, path := tool.BandwidthProgram()
	switch {
	case o.JSON:
		return fault.Input("on %s the output is that of %s, which has no JSON; drop --json, or add --backend cpu", tool.Name(), name)
	case path == "":
		return fmt.Errorf("a GPU of %s is measured by %s, which is not installed; install the package of that name, or add --backend cpu", tool.Name(), name)
	}
	cmd := exec.CommandContext(ctx, path, o.arguments()...)
	cmd.Stdout, cmd.Stderr = out, progress
	if err := cmd.Run(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s failed: %w", name, err))
	}
	return nil
}
