// Package world is what a test tells the stand-in programs about the machine that they pretend to be.
package world

// Variable names the folder with File and Calls.
const (
	Variable = "STANDIN_WORLD"
	File     = "world.json"
	Calls    = "calls.log"
)

// World is a machine. Problems are known by their m.
type World struct {
	// GFX is empty on a machine without a GPU. CUs and MHz are 0 where rocminfo does not tell them.
	GFX      string
	CUs, MHz int
	// MoreCUs are the compute units of further GPUs.
	MoreCUs []int
	// NodeCUs are the compute units on each of Slurm's nodes. Where it is set, a machine that it lacks has no GPU.
	NodeCUs map[string]int
	// SMIMHz is the top clock that rocm-smi gives.
	SMIMHz int

	Version, RocBLASCommit, TensileCommit string
	// HipBLASLt and HipBLASLtGit are what hipblaslt-bench prints as its version.
	HipBLASLt    int
	HipBLASLtGit string
	// PassesOn has rocBLAS hand its GEMMs to hipBLASLt.
	PassesOn bool
	// Winner is the index of the fastest shipped solution where it is not 200. Tensile's count from 0.
	Winner map[int]int
	// OldOutput has rocblas-bench print as ROCm 3.10 did.
	OldOutput bool
	// SlowLaunches is the number of first launches that take 30 % longer.
	SlowLaunches int
	// Speedup is that of a search's winner where it is not 1.25.
	Speedup map[int]float64
	Faults  map[int]Fault
	// Modules are those that Python lacks.
	Modules []string
}

// Fault is what goes wrong with one problem.
type Fault string

// The faults of Tensile, then of TensileCreateLibrary, then of rocblas-bench.
const (
	Traceback  Fault = "traceback"
	Hangs      Fault = "hangs"
	Waits      Fault = "waits"
	NoKernel   Fault = "no kernel"
	ClientDies Fault = "client dies"

	Dropped Fault = "dropped from the library"

	Wrong        Fault = "wrong"
	NotANumber   Fault = "nan"
	WrongShipped Fault = "wrong only in the final library"
	Crashes      Fault = "crashes"
	AbovePeak    Fault = "above the peak"
	OtherAlpha   Fault = "other alpha"
)

// The faults that only a choice among shipped solutions meets.
const (
	SearchDies     Fault = "the search dies"
	DefaultIsBest  Fault = "the default is the fastest"
	SlowWithExtras Fault = "the winner is slow with a bias or a leading dimension of D"
	SlowShipped    Fault = "slow only in the final library"
)
