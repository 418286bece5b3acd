package backend

import (
	"context"

	"github.com/spf13/pflag"

	"gemmtune/internal/base/cc"
	"gemmtune/internal/gemm"
)

// Driver is a back end before it is opened: what commands can ask of it without a device or a work folder. Package
// registry lists the drivers. Each is also either a Preloaded or a VendorLoaded.
type Driver interface {
	// Name is the value of --backend. Logs, work folders and manifests store it.
	Name() string
	// Detect reports whether --backend auto may take this back end. The reason is for the user: why it does, or what
	// a device that is there lacks, or "".
	Detect(context.Context) (usable bool, reason string)
	// Open finds the device, the tools and the reference.
	Open(context.Context, Options) (Backend, error)
	// Survey lists what the back end finds and lacks on this machine. It may write in the scratch folder.
	Survey(ctx context.Context, scratch string) (Survey, error)
}

// FlagOwner is a Driver that has flags of its own in `run` and `auto`.
type FlagOwner interface {
	DefineFlags(*pflag.FlagSet, Flags)
	// NormalizeFlags checks the values, and gives words one spelling and paths their absolute form.
	NormalizeFlags(Flags) error
	// GivenFlags names a flag that selects this back end, and one that no other back end accepts. Either may be "".
	GivenFlags(Flags) (selecting, exclusive string)
}

// Preloaded is a Driver whose library is a libgemmtune.so that takes a program's calls through LD_PRELOAD.
type Preloaded interface {
	// RecorderHooks are the C units through which `record` takes the same calls.
	RecorderHooks() []cc.Unit
}

// VendorLoaded is a Driver whose vendor library loads the tuned library itself, and logs its own calls.
type VendorLoaded interface {
	// OpenLibrary reads a library's folder, or a copy of it, and needs no device. The error is fs.ErrNotExist where
	// the folder holds no library.
	OpenLibrary(dir string) (VendorLibrary, error)
	// CheckLibrary compares what a library was made for with this machine.
	CheckLibrary(ctx context.Context, dir string) []LibraryWarning
	// LogVariables, as NAME=VALUE, make the vendor library write a line for each call to a file. A bare NAME is unset.
	LogVariables(path string) []string
	// IsLoggedGEMM tells the lines of that file that are worth keeping.
	IsLoggedGEMM(line string) bool
	// CountedLog makes a log of those lines, given how often each was written.
	CountedLog(counts map[string]int64) []string
	// EmptyLogCause says why a program that uses the device may have logged no GEMM.
	EmptyLogCause() string
}

// VendorLibrary is a built library that the vendor's library loads.
type VendorLibrary struct {
	// Variables, as NAME=VALUE, make a program use it. Paths start with its folder. One without entries may have none.
	Variables []string
	// EntryKey is the same for jobs that one entry serves.
	EntryKey func(gemm.Job) gemm.Problem
}

// LibraryWarning is a reason to doubt that a library suits this machine.
type LibraryWarning struct {
	Text string
	// Variable is set where the file that it names is stale, and must not be used.
	Variable string
}

// EntryKeyer is a Backend whose library tells fewer problems apart than a log does. Problems with the same
// key share an entry.
type EntryKeyer interface {
	EntryKey(gemm.Problem) gemm.Problem
}

// DependencyFinder is a Driver whose reference library may load only as the recorded program loaded it.
type DependencyFinder interface {
	// Dependencies picks the files and the NAME=VALUE settings that a library needs from all that the program had.
	Dependencies(library string, loaded, variables []string) (files, settings []string)
}
