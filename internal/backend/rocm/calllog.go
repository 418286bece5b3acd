package rocm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const hipBLASLtCommand = "hipblaslt-bench"

// LogVariables implements backend.VendorLoaded. hipBLASLt ignores its mask where a level is set.
func (Driver) LogVariables(path string) []string {
	return []string{
		"ROCBLAS_LAYER=2", "ROCBLAS_LOG_BENCH_PATH=" + path,
		"HIPBLASLT_LOG_MASK=32", "HIPBLASLT_LOG_FILE=" + path, "HIPBLASLT_LOG_LEVEL",
	}
}

// IsLoggedGEMM implements backend.VendorLoaded.
func (Driver) IsLoggedGEMM(line string) bool {
	return strings.Contains(line, "gemm") || strings.Contains(line, hipBLASLtCommand)
}

// CountedLog implements backend.VendorLoaded. A call that rocBLAS passes on is logged by both libraries, and counts as
// rocBLAS's. It comes to hipBLASLt through the C++ interface, which frameworks do not use.
func (Driver) CountedLog(counts map[string]int64) (log []string) {
	lines := slices.Sorted(maps.Keys(counts))
	rocBLASCalls := map[string]int64{}
	for _, line := range lines {
		if !strings.Contains(line, hipBLASLtCommand) {
			log = append(log, fmt.Sprintf("%s -i %d", line, counts[line]))
			rocBLASCalls[loggedSize(line)] += counts[line]
		}
	}
	for _, line := range lines {
		calls := counts[line]
		if strings.Contains(line, "--api_method cpp") {
			passedOn := min(calls, rocBLASCalls[loggedSize(line)])
			rocBLASCalls[loggedSize(line)] -= passedOn
			calls -= passedOn
		}
		if strings.Contains(line, hipBLASLtCommand) && calls > 0 {
			log = append(log, fmt.Sprintf("%d %s", calls, line)) // Its own --iters is no count of calls.
		}
	}
	return log
}

// loggedSize is the m, n and k of a line of either library.
func loggedSize(line string) (size string) {
	for _, flag := range []string{" -m ", " -n ", " -k "} {
		_, rest, _ := strings.Cut(line, flag)
		value, _, _ := strings.Cut(rest, " ")
		size += flag + value
	}
	return size
}

// EmptyLogCause implements backend.VendorLoaded.
func (Driver) EmptyLogCause() string {
	return "neither rocBLAS nor hipBLASLt logged one; the program may run kernels of its own (Triton, Composable Kernel), " +
		"or start its workers without our variables"
}
