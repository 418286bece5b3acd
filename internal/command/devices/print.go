package devices

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
)

// facts joins those that are known.
type facts []string

func (f *facts) add(known bool, parts ...string) {
	if known {
		*f = append(*f, strings.Join(parts, " "))
	}
}

func (f *facts) bytes(n int64, what string) { f.add(n > 0, humanize.IBytes(uint64(n)), what) }

func (f facts) String() string { return strings.Join(f, ", ") }

// Print lists the machine for people.
func (m Machine) Print(out io.Writer) error {
	var text strings.Builder
	host := facts{m.CPU.InstructionSet, fmt.Sprint(m.CPU.Threads, " threads")}
	for i, size := range []int{m.CPU.L1, m.CPU.L2, m.CPU.L3} {
		host.bytes(int64(size), fmt.Sprint("L", i+1))
	}
	host.bytes(int64(m.CPU.Memory), "of memory")
	fmt.Fprintf(&text, "CPU: %s\n  %s\n", m.CPU.Name, host)
	for _, n := range m.Nodes {
		fmt.Fprintf(&text, "  NUMA node %d: CPUs %s, distances %v\n", n.Index, n.CPUs, n.Distances)
	}
	for _, g := range m.GPUs {
		f := facts{g.InstructionSet}
		f.add(g.ComputeUnits > 0, fmt.Sprint(g.ComputeUnits), "compute units")
		f.add(g.MHz > 0, fmt.Sprint(g.MHz), "MHz")
		f.bytes(int64(g.L2), "L2")
		f.bytes(g.Memory, "of memory")
		fmt.Fprintf(&text, "GPU %d of %s: %s\n  %s\n", g.Index, g.Backend, g.Name, f)
		if l := g.Link; l != nil {
			f = facts{"at PCI " + l.Bus}
			f.add(l.Speed != "", fmt.Sprint(l.Lanes), "lanes of", l.Speed)
			f.add(l.Node >= 0, "on NUMA node", fmt.Sprint(l.Node))
			f.add(len(l.Peers) > 0, "reaches GPUs", fmt.Sprint(l.Peers))
			fmt.Fprintf(&text, "  %s\n", f)
		}
	}
	for _, b := range m.Backends {
		state := "not ready"
		if b.Ready {
			state = "ready"
		}
		fmt.Fprintf(&text, "\nBack end %s: %s\n", b.Name, state)
		for _, f := range b.Found {
			fmt.Fprintf(&text, "  %s: %s\n", f.Name, f.Value)
		}
		for _, missing := range b.Missing {
			fmt.Fprintf(&text, "  missing: %s\n", missing)
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}
