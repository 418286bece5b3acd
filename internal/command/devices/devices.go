// Package devices is the command that lists a machine's CPUs and GPUs, and what each back end finds or lacks there.
package devices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"github.com/shirou/gopsutil/v4/mem"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu"
	"gemmtune/internal/backend/cpu/kernel"
	nvidia "gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/rocm/child"
	amd "gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
)

// Machine is all that is listed. A number that is unknown is 0, and left out of the JSON.
type Machine struct {
	CPU      CPU       `json:"cpu"`
	GPUs     []GPU     `json:"gpus"`
	Backends []Backend `json:"backends"`
	// Nodes are set with the topology.
	Nodes []Node `json:"numa_nodes,omitempty"`
}

// CPU is the host. Caches are in bytes, of one core or of the cores that share them.
type CPU struct {
	Name string `json:"name"`
	// Threads is how many this process may use.
	Threads        int    `json:"threads"`
	InstructionSet string `json:"instruction_set"`
	L1             int    `json:"l1_bytes,omitempty"`
	L2             int    `json:"l2_bytes,omitempty"`
	L3             int    `json:"l3_bytes,omitempty"`
	Memory         uint64 `json:"memory_bytes"`
}

// GPU is one device. Index is what --device takes on its back end.
type GPU struct {
	Backend        string `json:"backend"`
	Index          int    `json:"index"`
	Name           string `json:"name"`
	InstructionSet string `json:"instruction_set"`
	ComputeUnits   int    `json:"compute_units,omitempty"`
	MHz            int    `json:"mhz,omitempty"`
	L2             int    `json:"l2_bytes,omitempty"`
	Memory         int64  `json:"memory_bytes,omitempty"`
	// Link is set with the topology.
	Link *Link `json:"link,omitempty"`
}

// Backend is what a back end finds. It is ready where nothing that it needs is missing.
type Backend struct {
	Name    string         `json:"name"`
	Ready   bool           `json:"ready"`
	Found   []backend.Fact `json:"found"`
	Missing []string       `json:"missing"`
}

func newBackend(name string) Backend {
	return Backend{Name: name, Found: []backend.Fact{}, Missing: []string{}}
}

func (b *Backend) found(name, value string) {
	b.Found = append(b.Found, backend.Fact{Name: name, Value: value})
}

// Survey looks at the machine. What it lacks is part of the answer, not an error.
func Survey(ctx context.Context, topology bool) (Machine, error) {
	isa, errISA := kernel.FindISA("")
	memory, errMemory := mem.VirtualMemoryWithContext(ctx)
	scratch, errScratch := os.MkdirTemp("", "gemmtune-")
	if err := errors.Join(errISA, errMemory, errScratch); err != nil {
		return Machine{}, err
	}
	defer os.RemoveAll(scratch)
	caches := cpuid.CPU.Cache
	m := Machine{GPUs: []GPU{}, CPU: CPU{
		Name: cmp.Or(strings.TrimSpace(cpuid.CPU.BrandName), runtime.GOARCH+" CPU"), Threads: runtime.GOMAXPROCS(0), InstructionSet: isa.Name,
		L1: max(0, caches.L1D), L2: max(0, caches.L2), L3: max(0, caches.L3), Memory: memory.Total,
	}}
	m.addCPU(ctx, scratch)
	m.addCUDA(ctx, scratch, topology)
	m.addROCm(ctx)
	if topology {
		m.Nodes = nodes(sysfs)
	}
	return m, ctx.Err()
}

func (m *Machine) addCPU(ctx context.Context, scratch string) {
	b := newBackend("cpu")
	opened, err := cpu.Open(ctx, backend.Options{Work: layout.Work(scratch), Log: progress.New(io.Discard)})
	if b.Ready = err == nil; err != nil {
		b.Missing = append(b.Missing, err.Error())
	} else {
		compiler, blas := opened.Tools()
		if b.found("compiler", compiler); blas != "" {
			b.found("BLAS", blas)
		} else {
			b.Missing = append(b.Missing, "a BLAS to compare with, though it runs without one; install libopenblas0-pthread")
		}
	}
	m.Backends = append(m.Backends, b)
}

func (m *Machine) addCUDA(ctx context.Context, scratch string, topology bool) {
	b := newBackend("cuda")
	var system nvidia.System
	compiler, err := cc.Find(ctx, scratch)
	if err == nil {
		system, err = nvidia.Probe(ctx, compiler, "")
	}
	if b.Ready = err == nil; err != nil {
		b.Missing = append(b.Missing, err.Error())
	}
	for i, l := range []nvidia.Library{system.Driver, system.CuBLAS, system.NVRTC} {
		if l.Path != "" {
			b.found([]string{"driver", "cuBLAS", "NVRTC"}[i], l.Path)
		}
	}
	for _, g := range system.GPUs {
		listed := GPU{"cuda", g.Index, g.Name, fmt.Sprint("sm_", g.Capability), g.Processors, int(g.Hz / 1e6), g.L2, g.Memory, nil}
		if topology {
			listed.Link = new(link(sysfs, g.Bus, g.Peers))
		}
		m.GPUs = append(m.GPUs, listed)
	}
	m.Backends = append(m.Backends, b)
}

func (m *Machine) addROCm(ctx context.Context) {
	b, survey := newBackend("rocm"), amd.Detect(ctx)
	for i, g := range survey.GPUs {
		m.GPUs = append(m.GPUs, GPU{Backend: "rocm", Index: i, Name: cmp.Or(g.Name, "AMD GPU"), InstructionSet: g.GFX, ComputeUnits: g.CUs, MHz: g.MHz})
	}
	if survey.Trouble != nil && len(survey.GPUs) == 0 {
		b.Missing = append(b.Missing, survey.Trouble.Error())
	} else if len(survey.GPUs) == 0 {
		b.Missing = append(b.Missing, "an AMD GPU that rocminfo lists")
	}
	var absent []string
	for _, program := range []string{"rocminfo", "hipcc", "python3", "cmake", "rocblas-bench"} {
		if path := child.Find(program); path != "" {
			b.found(program, path)
		} else {
			absent = append(absent, program)
		}
	}
	if len(absent) > 0 {
		b.Missing = append(b.Missing, strings.Join(absent, ", ")+"; a run with -d checks everything, and installs what it can")
	}
	b.Ready = len(b.Missing) == 0
	m.Backends = append(m.Backends, b)
}
