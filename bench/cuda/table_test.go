package cuda

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aclements/go-moremath/stats"

	"gemmtune/internal/backend/cuda"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
)

// result is one shape's. Gains are the other side's time over ours, and 0 without -details.
type result struct {
	report.Row
	overHeuristics, backToBack, host float64
	// roofline is in microseconds.
	roofline float64
}

func newResult(device *cuda.Backend, row report.Row) result {
	return result{Row: row, roofline: 1e6 * device.GPU.Roofline(row.Problem)}
}

func (r result) print() {
	fmt.Printf("%-36s %9.2f us %9.2f us %.3fx %4.0f TFLOP/s", r.Problem, r.ReferenceUS, r.TunedUS, r.Speedup, r.Flops()/r.TunedUS/1e6)
	if r.host > 0 {
		fmt.Printf(" heuristics %.3fx back to back %.3fx host %.2fx", r.overHeuristics, r.backToBack, r.host)
	}
	fmt.Println(" ", strings.TrimSpace(r.Solution+" "+r.Reason))
	if r.Emulation != nil {
		fmt.Printf("%36s error %s\n", "", r.Emulation)
	}
}

func geomean(results []result, of func(result) float64) float64 {
	values := make([]float64, len(results))
	for i, r := range results {
		values[i] = of(r)
	}
	return stats.GeoMean(values)
}

// group names a shape's line of the table.
func group(r result) string {
	switch {
	case r.AType != gemm.BF16:
		return string(r.AType)
	case r.N <= 16:
		return "bf16_r, n to 16"
	case r.N <= 256:
		return "bf16_r, n to 256"
	}
	return "bf16_r, n over 256"
}

func printTable(b *testing.B, all []result) {
	if len(all) == 0 {
		b.FailNow()
	}
	groups := map[string][]result{}
	for _, r := range all {
		groups[group(r)] = append(groups[group(r)], r)
	}
	titles := []string{"shapes", "speed-up", "range", "by summed time", "share of roofline"}
	if all[0].host > 0 {
		titles = append(titles, "over best heuristic", "back to back", "host's time")
	}
	fmt.Printf("\n| %s |\n%s|\n", strings.Join(titles, " | "), strings.Repeat("| --- ", len(titles)))
	if len(groups) > 1 {
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			printGroup(name, groups[name])
		}
	}
	printGroup("all", all)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(geomean(all, func(r result) float64 { return r.Speedup }), "geomean")
}

func printGroup(name string, rows []result) {
	var before, after float64
	low, high, dearest := math.Inf(1), 0.0, 0.0
	for _, r := range rows {
		before += r.ReferenceUS
		after += r.TunedUS
		low, high, dearest = min(low, r.Speedup), max(high, r.Speedup), max(dearest, 1/r.host)
	}
	fmt.Printf("| %s (%d) | %.3f | %.2f to %.2f | %.3f | %.2f to %.2f |", name, len(rows),
		geomean(rows, func(r result) float64 { return r.Speedup }), low, high, before/after,
		geomean(rows, func(r result) float64 { return r.roofline / r.ReferenceUS }), geomean(rows, func(r result) float64 { return r.roofline / r.TunedUS }))
	if rows[0].host > 0 {
		fmt.Printf(" %.3f | %.3f | %.2f, at most %.2f |",
			geomean(rows, func(r result) float64 { return r.overHeuristics }), geomean(rows, func(r result) float64 { return r.backToBack }),
			geomean(rows, func(r result) float64 { return 1 / r.host }), dearest)
	}
	fmt.Println()
}
