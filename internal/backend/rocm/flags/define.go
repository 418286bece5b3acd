package flags

import (
	"github.com/spf13/pflag"

	"gemmtune/internal/base/flagfile"
)

// Define adds the flags to a set. Those that AMD's tuning script had keep their letters.
func Define(f *pflag.FlagSet, o *Options) {
	f.StringVar(&o.Method, "method", "", "rocm: generate new kernels with Tensile, or select among the shipped ones (default: the folder's, else generate; select for auto)")
	f.StringVarP(&o.Library, "library", "l", "", "rocm: the GPU's `name`, such as arcturus, vega20, mi210, gfx942 or hip (default: detected)")
	f.IntVar(&o.CUCount, "cu-count", 0, "rocm: the GPU's compute `units` (default: detected)")
	f.IntVarP(&o.SCLK, "sclk", "f", 0, "rocm: the GPU's top shader clock in `MHz`, for efficiency (default: detected)")
	f.StringVar(&o.TensilePath, "tensile-path", "", "rocm: use this Tensile `checkout` as it is, instead of a clone")
	f.StringVar(&o.TensileURL, "tensile-url", "", "rocm: clone Tensile from this `URL` (default: AMD's)")
	f.StringVar(&o.TensileRef, "tensile-ref", "", "rocm: Tensile's branch, tag or `commit` (default: the one that rocblas-bench was built from)")
	f.StringVar(&o.TensileClient, "tensile-client", "", "rocm: a tensile_client `program` that is built already")
	f.StringVar(&o.RocBLASPath, "rocblas-path", "", "rocm: use this rocBLAS `checkout` as it is, instead of a clone")
	f.StringVar(&o.RocBLASURL, "rocblas-url", "", "rocm: clone rocBLAS from this `URL` (default: AMD's)")
	f.StringVar(&o.RocBLASRef, "rocblas-ref", "", "rocm: rocBLAS's branch, tag or `commit` (default: the one that rocblas-bench was built from)")
	f.StringVar(&o.RocBLASBench, "rocblas-bench", "", "rocm: `path` of rocblas-bench (default: in the checkout, in ROCm or on PATH)")
	f.StringVar(&o.HipBLASLtBench, "hipblaslt-bench", "", "rocm, select: `path` of hipblaslt-bench (default: in ROCm or on PATH)")
	f.IntVar(&o.Workspace, "workspace", 0, "rocm, select: the `MiB` of workspace that the program gives hipBLASLt (default 76, as PyTorch does)")
	f.BoolVarP(&o.MFMA, "mfma", "m", false, "rocm: insist on a GPU with matrix instructions, which are used wherever they exist")
	f.BoolVarP(&o.RK, "rk", "r", false, "rocm: try replacement kernels (sgemm TN; Tensile before 4.38)")
	f.BoolVarP(&o.TileAware, "tile-aware", "t", false, "rocm: tile-aware selection (Tensile before 4.31)")
	f.StringVar(&o.Client, "client", "new", "rocm: Tensile's client: new, or before Tensile 4.30 old or both")
	f.IntVar(&o.ChunkSize, "chunk-size", 0, "rocm: the most `sizes` in one run of Tensile or rocblas-gemm-tune (default 8)")
	f.DurationVar(&o.TimeLimit, "time-limit", 0, "rocm: the longest that one run of Tensile or another of AMD's programs may take (default 4h)")
	f.StringVar(&o.CommitBranch, "commit-branch", "", "rocm: once validate has passed, commit the logic to this `branch` of the rocBLAS clone")
	f.BoolVarP(&o.Dependencies, "dependencies", "d", false, "rocm: install the packages that are missing")
	flagfile.MarkPaths(f, "tensile-path", "tensile-client", "rocblas-path", "rocblas-bench", "hipblaslt-bench")
}
