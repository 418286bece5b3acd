package workload

import (
	"math"
	"slices"

	"gemmtune/internal/gemm"
)

// echo is a layer that says less about a call than others do, which one run may write beside it.
type echo struct {
	name  string
	layer layer
	of    []layer
	// view is as much of a problem as the layer shows.
	view func(gemm.Problem) gemm.Problem
}

var echoes = []echo{
	{"the rocBLAS trace", traceLayer, []layer{benchLayer, profileLayer}, func(p gemm.Problem) gemm.Problem { return p }},
	{"the hipBLASLt trace", ltLayer, []layer{benchLayer, profileLayer}, func(p gemm.Problem) gemm.Problem { return p }},
	{"the cuBLAS log", cuBLASLayer, []layer{ltLayer}, func(p gemm.Problem) gemm.Problem {
		p.BetaClass = ""
		return p
	}},
	{"the TunableOp file", tunableOpLayer, []layer{benchLayer, profileLayer, traceLayer, ltLayer, cuBLASLayer}, func(p gemm.Problem) gemm.Problem {
		p.BetaClass = ""
		return p.Packed()
	}},
}

// dropEcho keeps of a layer's calls only those past what the fuller layers have.
func (t *tally) dropEcho(e echo) {
	if !slices.ContainsFunc(t.layers, func(calls [numLayers]int64) bool { return calls[e.layer] > 0 }) {
		return
	}
	known := map[gemm.Problem]int64{}
	for id, j := range t.jobs {
		var most int64
		for _, l := range e.of {
			most = max(most, t.layers[id][l])
		}
		known[e.view(j.Problem)] = addCounts(known[e.view(j.Problem)], most)
	}
	var repeated int64
	for id, j := range t.jobs {
		n := min(t.layers[id][e.layer], known[e.view(j.Problem)])
		known[e.view(j.Problem)] -= n
		if repeated = addCounts(repeated, n); j.Calls < math.MaxInt64 {
			t.jobs[id].Calls -= n
		}
	}
	if repeated > 0 {
		t.note("%s repeats %s of another log; each counts once", e.name, plural(repeated, "call"))
	}
}
