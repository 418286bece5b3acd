package native

import (
	"maps"
	"testing"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

type namedPlan string

func (p namedPlan) String() string { return string(p) }

func TestEarlierWinnersFollowTheOutcomeOfTheirEntry(t *testing.T) {
	problem := func(m, batch int64) gemm.Problem { return gemm.Problem{M: m, N: 8, K: 8, Batch: batch} }
	winners := map[gemm.Problem]Winner[namedPlan]{
		problem(1, 1): {Plan: "earlier"}, problem(2, 1): {Plan: "earlier"}, problem(3, 1): {Plan: "earlier"}, problem(2, 4): {Plan: "new"},
	}
	outcomes := []backend.Outcome{
		{Job: gemm.Job{Problem: problem(1, 4)}, Status: gemm.Reference},
		{Job: gemm.Job{Problem: problem(2, 4)}, Status: gemm.Tuned},
		{Job: gemm.Job{Problem: problem(3, 4)}, Status: gemm.Skipped},
	}
	Logic[namedPlan]{{}: winners}.shareEntries(outcomes, func(p gemm.Problem) gemm.Problem { return problem(p.M, 0) })
	want := map[gemm.Problem]Winner[namedPlan]{problem(2, 1): {Plan: "new"}, problem(2, 4): {Plan: "new"}, problem(3, 1): {Plan: "earlier"}}
	if !maps.Equal(winners, want) {
		t.Errorf("got %v, want %v", winners, want)
	}
}
