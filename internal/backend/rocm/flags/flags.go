// Package flags holds the flags of the rocm back end. It is apart from package rocm because a run's settings store them.
package flags

import (
	"os"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/base/fault"
)

// The values of --method.
const (
	// Generate has Tensile build and time new kernels.
	Generate = "generate"
	// Select chooses among the kernels that rocBLAS and hipBLASLt ship.
	Select = "select"
)

// Options are their values. Each is the flag of that name, and its zero value is the default.
type Options struct {
	Method string `json:"method,omitempty"`
	// PreferSelect is no flag. It makes Select the method where neither a flag nor the work folder names one.
	PreferSelect bool `json:"prefer_select,omitempty"`

	Library string `json:"library,omitempty"`
	CUCount int    `json:"cu_count,omitempty"`
	SCLK    int    `json:"sclk,omitempty"`

	TensilePath   string `json:"tensile_path,omitempty"`
	TensileURL    string `json:"tensile_url,omitempty"`
	TensileRef    string `json:"tensile_ref,omitempty"`
	TensileClient string `json:"tensile_client,omitempty"`
	RocBLASPath   string `json:"rocblas_path,omitempty"`
	RocBLASURL    string `json:"rocblas_url,omitempty"`
	RocBLASRef    string `json:"rocblas_ref,omitempty"`
	RocBLASBench  string `json:"rocblas_bench,omitempty"`

	HipBLASLtBench string `json:"hipblaslt_bench,omitempty"`
	Workspace      int    `json:"workspace_mib,omitempty"`

	MFMA      bool   `json:"mfma,omitempty"`
	RK        bool   `json:"rk,omitempty"`
	TileAware bool   `json:"tile_aware,omitempty"`
	Client    string `json:"client,omitempty"`

	ChunkSize    int           `json:"chunk_size,omitempty"`
	TimeLimit    time.Duration `json:"time_limit_ns,omitempty"`
	CommitBranch string        `json:"commit_branch,omitempty"`
	// Dependencies is not kept, so that only the run that asks for it installs anything.
	Dependencies bool `json:"-"`
}

// given pairs a flag with whether it was set.
type given struct {
	flag string
	set  bool
}

func first(flags ...given) string {
	for _, f := range flags {
		if f.set {
			return f.flag
		}
	}
	return ""
}

// Selector is a flag that was given and that selects the back end, or "".
func (o Options) Selector() string {
	return first(given{"-l", o.Library != ""}, given{"--tensile-path", o.TensilePath != ""}, given{"--rocblas-path", o.RocBLASPath != ""},
		given{"--tensile-url", o.TensileURL != ""}, given{"--tensile-ref", o.TensileRef != ""},
		given{"--rocblas-url", o.RocBLASURL != ""}, given{"--rocblas-ref", o.RocBLASRef != ""},
		given{"--rocblas-bench", o.RocBLASBench != ""}, given{"--hipblaslt-bench", o.HipBLASLtBench != ""},
		given{"--method select", o.Method == Select})
}

// OnlyFor is a flag that was given and that no other method than this one accepts, or "".
func (o Options) OnlyFor(method string) string {
	if method == Select {
		return first(given{"--hipblaslt-bench", o.HipBLASLtBench != ""}, given{"--workspace", o.Workspace != 0})
	}
	return first(given{"--tensile-path", o.TensilePath != ""}, given{"--rocblas-path", o.RocBLASPath != ""},
		given{"--tensile-url", o.TensileURL != ""}, given{"--tensile-ref", o.TensileRef != ""},
		given{"--rocblas-url", o.RocBLASURL != ""}, given{"--rocblas-ref", o.RocBLASRef != ""},
		given{"--tensile-client", o.TensileClient != ""}, given{"--client", o.Client != "" && o.Client != "new"},
		given{"--mfma", o.MFMA}, given{"--rk", o.RK}, given{"--tile-aware", o.TileAware},
		given{"--commit-branch", o.CommitBranch != ""}, given{"-l hip", strings.EqualFold(o.Library, "hip")})
}

// Exclusive is a flag that was given and that another back end could only ignore, or "".
func (o Options) Exclusive() string {
	return first(given{"--mfma", o.MFMA}, given{"--rk", o.RK}, given{"--tile-aware", o.TileAware},
		given{"--dependencies", o.Dependencies}, given{"--commit-branch", o.CommitBranch != ""},
		given{"--cu-count", o.CUCount != 0}, given{"--sclk", o.SCLK != 0}, given{"--tensile-client", o.TensileClient != ""},
		given{"--workspace", o.Workspace != 0})
}

// largestWorkspace is in MiB. hipBLASLt addresses its workspace with 32 bits.
const largestWorkspace = 4095

// Check refuses values that are wrong on any machine.
func (o Options) Check() error {
	if flag := first(given{"--cu-count", o.CUCount < 0}, given{"--sclk", o.SCLK < 0},
		given{"--chunk-size", o.ChunkSize < 0}, given{"--time-limit", o.TimeLimit < 0}); flag != "" {
		return fault.Input("%s is negative; use a positive value", flag)
	}
	switch {
	case !slices.Contains([]string{"", Generate, Select}, o.Method):
		return fault.Input("--method is %q; use generate or select", o.Method)
	case o.Workspace < 0 || o.Workspace > largestWorkspace:
		return fault.Input("--workspace is %d; give the MiB, from 1 to %d", o.Workspace, largestWorkspace)
	case !slices.Contains([]string{"", "new", "old", "both"}, strings.ToLower(o.Client)):
		return fault.Input("--client is %q; use one of new, old, both", o.Client)
	case o.TensilePath != "" && o.TensileURL+o.TensileRef != "":
		return fault.Input("--tensile-path is used as it is, so --tensile-url and --tensile-ref cannot apply; drop one or the other")
	case o.RocBLASPath != "" && o.RocBLASURL+o.RocBLASRef != "":
		return fault.Input("--rocblas-path is used as it is, so --rocblas-url and --rocblas-ref cannot apply; drop one or the other")
	case o.RocBLASPath != "" && o.CommitBranch != "":
		return fault.Input("--commit-branch commits in gemmtune's own clone, and the checkout in --rocblas-path is never changed; " +
			"name it with --rocblas-url instead, to have it cloned")
	}
	return nil
}

// Paths are the settings that name files. A URL is among them where it names a folder.
func (o *Options) Paths() []*string {
	paths := []*string{&o.TensilePath, &o.TensileClient, &o.RocBLASPath, &o.RocBLASBench, &o.HipBLASLtBench}
	for _, url := range []*string{&o.TensileURL, &o.RocBLASURL} {
		if _, err := os.Stat(*url); err == nil {
			paths = append(paths, url)
		}
	}
	return paths
}
