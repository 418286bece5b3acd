// Package devices is the command that lists a machine's CPUs and GPUs, and what each back end finds or lacks there.
package devices

import (
	"context"
	"os"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
)

// Machine is all that is listed.
type Machine struct {
	CPU      backend.CPU `json:"cpu"`
	GPUs     []GPU       `json:"gpus"`
	Backends []Backend   `json:"backends"`
	// Nodes are set with the topology.
	Nodes []Node `json:"numa_nodes,omitempty"`
}

// GPU is a device with the name of its back end.
type GPU struct {
	Backend string `json:"backend"`
	backend.GPU
	// Link is set with the topology.
	Link *Link `json:"link,omitempty"`
}

// Backend is what a back end finds.
type Backend struct {
	Name string `json:"name"`
	backend.Survey
}

// Survey asks each back end about the machine. What it lacks is part of the answer, not an error.
func Survey(ctx context.Context, topology bool) (Machine, error) {
	scratch, err := os.MkdirTemp("", "gemmtune-")
	if err != nil {
		return Machine{}, err
	}
	defer os.RemoveAll(scratch)
	m := Machine{GPUs: []GPU{}}
	for _, d := range registry.All() {
		survey, err := d.Survey(ctx, scratch)
		if err != nil {
			return m, err
		}
		m.add(d.Name(), survey, topology)
	}
	if topology {
		m.Nodes = nodes(sysfs)
	}
	return m, ctx.Err()
}

func (m *Machine) add(name string, s backend.Survey, topology bool) {
	if s.CPU != nil {
		m.CPU = *s.CPU
	}
	for _, g := range s.GPUs {
		listed := GPU{Backend: name, GPU: g}
		if topology && g.PCIAddress != "" {
			listed.Link = new(link(sysfs, g.PCIAddress, g.Peers))
		}
		m.GPUs = append(m.GPUs, listed)
	}
	// In JSON an empty list is [], not null.
	s.Found = append([]backend.Fact{}, s.Found...)
	s.Missing = append([]string{}, s.Missing...)
	m.Backends = append(m.Backends, Backend{name, s})
}
