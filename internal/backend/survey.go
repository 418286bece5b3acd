package backend

// Survey is what a back end finds on a machine, for `gemmtune devices`. An unknown number is 0.
type Survey struct {
	// Ready says that the back end can run. It may still miss something optional.
	Ready   bool     `json:"ready"`
	Found   []Fact   `json:"found"`
	Missing []string `json:"missing"`
	// CPU is set by the back end that runs on the host.
	CPU  *CPU  `json:"-"`
	GPUs []GPU `json:"-"`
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

// GPU is one device. Index is what --device takes.
type GPU struct {
	Index          int    `json:"index"`
	Name           string `json:"name"`
	InstructionSet string `json:"instruction_set"`
	ComputeUnits   int    `json:"compute_units,omitempty"`
	MHz            int    `json:"mhz,omitempty"`
	L2             int    `json:"l2_bytes,omitempty"`
	Memory         int64  `json:"memory_bytes,omitempty"`
	// PCIAddress is "" where it is unknown. Peers are the GPUs whose memory this one reaches directly.
	PCIAddress string `json:"-"`
	Peers      []int  `json:"-"`
}
