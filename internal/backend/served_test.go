package backend

import (
	"slices"
	"testing"

	"gemmtune/internal/gemm"
)

func TestProblemsThatShareAnEntryAgree(t *testing.T) {
	problem := func(m, batch int64) gemm.Problem {
		return gemm.Problem{Kind: gemm.Kind{AType: gemm.F32}, M: m, N: 8, K: 8, Batch: batch}
	}
	// outcome keeps the reference where there is no solution.
	outcome := func(m, batch, calls int64, solution string) Outcome {
		o := Outcome{Job: gemm.Job{Problem: problem(m, batch), Calls: calls}, Status: gemm.Reference}
		if solution != "" {
			o.Status, o.Solution = gemm.Tuned, solution
		}
		return o
	}
	member := func(o Outcome, centre gemm.Problem) Outcome {
		o.Centre = &centre
		return o
	}
	withRegion := outcome(8, 4, 1, "a")
	withRegion.Regions = []Region{{Region: gemm.Region{Centre: withRegion.Problem}}}
	skipped := Outcome{Job: gemm.Job{Problem: problem(8, 4), Calls: 100}, Status: gemm.Skipped}
	for _, tc := range []struct {
		name      string
		outcomes  []Outcome
		want      []string
		withdrawn int
	}{
		{"the heavier keeps the reference", []Outcome{outcome(8, 1, 9, ""), outcome(8, 4, 2, "a")}, []string{"", ""}, 1},
		{"the heavier has a winner", []Outcome{outcome(8, 1, 7, ""), outcome(8, 4, 2, "a")}, []string{"a", "a"}, 0},
		{"two winners", []Outcome{outcome(8, 1, 1, "a"), outcome(8, 4, 1, "b")}, []string{"b", "b"}, 0},
		{"other sizes", []Outcome{outcome(9, 1, 9, ""), outcome(8, 4, 1, "a")}, []string{"", "a"}, 0},
		{"a skipped problem has no say", []Outcome{skipped, outcome(8, 1, 1, "a")}, []string{"", "a"}, 0},
		{"a search goes before a region", []Outcome{member(outcome(8, 4, 9, "region"), problem(9, 4)), outcome(8, 1, 1, "a")}, []string{"a", "a"}, 0},
		{"a winner takes its region along", []Outcome{
			outcome(8, 1, 9, ""), withRegion, member(outcome(9, 4, 9, "region"), withRegion.Problem), member(outcome(9, 1, 1, "other region"), problem(10, 1)),
		}, []string{"", "", "", ""}, 2},
	} {
		t.Run(tc.name, func(t *testing.T) {
			tuning := Tuning{Outcomes: tc.outcomes}
			tuning.shareEntries(func(p gemm.Problem) gemm.Problem { return problem(p.M, 0) })
			var got []string
			for _, o := range tuning.Outcomes {
				got = append(got, o.Solution)
				if (o.Status == gemm.Tuned) != (o.Solution != "") {
					t.Errorf("%s is %s with the solution %q", o.Problem, o.Status, o.Solution)
				}
			}
			if !slices.Equal(got, tc.want) || len(tuning.Withdrawn) != tc.withdrawn {
				t.Errorf("got %q with %d withdrawn, want %q with %d", got, len(tuning.Withdrawn), tc.want, tc.withdrawn)
			}
		})
	}
}
