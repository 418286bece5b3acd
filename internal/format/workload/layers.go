package workload

import (
	"math"

	"gemmtune/internal/gemm"
)

// layer is one of the logs that a run may write side by side, each with every call of the run.
type layer struct {
	name string
	// repeats are the layers that say more about the same calls.
	repeats []*layer
	// A layer may not show beta, or the leading dimensions and strides.
	lacksBeta, lacksLayout bool
}

// view is as much of a problem as the layer shows.
func (l *layer) view(p gemm.Problem) gemm.Problem {
	p.Options = gemm.Options{} // Few layers show them all.
	if l.lacksBeta {
		p.BetaClass = ""
	}
	if l.lacksLayout {
		return p.Packed()
	}
	return p
}

// dropRepeats keeps of a layer's calls only those past what the fuller layers have.
func (t *tally) dropRepeats(l *layer) {
	if len(t.layers[l]) == 0 {
		return
	}
	known := map[gemm.Problem]int64{}
	for id, j := range t.jobs {
		var most int64
		for _, fuller := range l.repeats {
			most = max(most, t.layers[fuller][id])
		}
		view := l.view(j.Problem)
		known[view] = addCounts(known[view], most)
	}
	var repeated int64
	for id, j := range t.jobs {
		view := l.view(j.Problem)
		n := min(t.layers[l][id], known[view])
		known[view] -= n
		repeated = addCounts(repeated, n)
		if j.Calls < math.MaxInt64 {
			t.jobs[id].Calls -= n
		}
	}
	if repeated > 0 {
		t.note("%s repeats %s of another log; each counts once", l.name, plural(repeated, "call"))
	}
}
