package devices

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

var sysfs = os.DirFS("/sys")

// Node is one NUMA node.
type Node struct {
	Index int `json:"index"`
	// CPUs is a list such as 0-15,32-47.
	CPUs string `json:"cpus"`
	// Distances are to each node, where 10 is a node's own memory.
	Distances []int `json:"distances"`
}

// Link is how a GPU is attached.
type Link struct {
	Bus string `json:"pci_address"`
	// Node is -1, and Speed and Lanes are empty, where the system does not tell.
	Node  int    `json:"numa_node"`
	Speed string `json:"speed,omitempty"`
	Lanes int    `json:"lanes,omitempty"`
	// Peers are the GPUs whose memory it reaches directly.
	Peers []int `json:"peers"`
}

// read gives "" for what is not there: containers and virtual machines show only some of it.
func read(sys fs.FS, names ...string) string {
	text, _ := fs.ReadFile(sys, path.Join(names...))
	return strings.TrimSpace(string(text))
}

func nodes(sys fs.FS) []Node {
	var all []Node
	dirs, _ := fs.Glob(sys, "devices/system/node/node[0-9]*") // The pattern is sound.
	for _, dir := range dirs {
		n := Node{CPUs: read(sys, dir, "cpulist"), Distances: []int{}}
		n.Index, _ = strconv.Atoi(strings.TrimPrefix(path.Base(dir), "node"))
		for word := range strings.FieldsSeq(read(sys, dir, "distance")) {
			distance, _ := strconv.Atoi(word)
			n.Distances = append(n.Distances, distance)
		}
		all = append(all, n)
	}
	slices.SortFunc(all, func(a, b Node) int { return a.Index - b.Index })
	return all
}

func link(sys fs.FS, bus string, peers []int) Link {
	dir := path.Join("bus/pci/devices", bus)
	l := Link{Bus: bus, Node: -1, Peers: append([]int{}, peers...)}
	if node, err := strconv.Atoi(read(sys, dir, "numa_node")); err == nil {
		l.Node = node
	}
	if speed := read(sys, dir, "max_link_speed"); strings.Contains(speed, "GT/s") {
		l.Speed = speed
		l.Lanes, _ = strconv.Atoi(read(sys, dir, "current_link_width"))
	}
	return l
}
