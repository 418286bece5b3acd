package workload

import (
	"regexp"
	"strings"
)

// otherLibrary is a GEMM in the log of a library that gemmtune cannot stand in for. It is listed as skipped.
var otherLibrary = format{find: findOtherLibrary, parse: parseOtherLibrary}

// otherLibraries have a marker that is quick to find, and a pattern for the text from the marker on.
var otherLibraries = []struct {
	name, marker string
	gemm         *regexp.Regexp
}{
	// onednn_verbose was once dnnl_verbose, and before that mkldnn_verbose.
	{"oneDNN", "_verbose,", regexp.MustCompile(`^_verbose,([\w.]+,){0,3}exec(:\w+)?,([cg]pu[:\d]*,|ukernel,){0,2}(matmul|inner_product|gemm\w*|brgemm),`)},
	{"ZenDNN", "zendnn_primitive_execute,", regexp.MustCompile(`,(matmul|inner_product),`)},
	{"NVBLAS", "[NVBLAS] ", regexp.MustCompile(`^\S+ \w?gemm\[`)},
	{"hipSPARSELt", "hipsparselt-bench ", regexp.MustCompile(` -m \d`)},
	{"MIOpen", "MIOpenDriver gemm", regexp.MustCompile(` -m \d`)},
	{"Composable Kernel", "ckProfiler ", regexp.MustCompile(`^\S+ \w*gemm\w* \d`)},
	{"CUTLASS", "cutlass_profiler ", regexp.MustCompile(` --k=\d`)},
}

func findOtherLibrary(text string) (start, markerEnd int) {
	for _, l := range otherLibraries {
		if i := strings.Index(text, l.marker); i >= 0 && l.gemm.MatchString(text[i:]) {
			return i, i + len(l.marker)
		}
	}
	return -1, -1
}

func parseOtherLibrary(text string) call {
	for _, l := range otherLibraries {
		if strings.HasPrefix(text, l.marker) {
			return call{reason: "the GEMM runs in " + l.name + ", whose calls gemmtune does not serve"}
		}
	}
	return call{}
}
