package analyze

import (
	"cmp"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/tuning/measure"
)

// defaultData is how operands are filled where the user does not say.
const defaultData = "hpl"

// outcomes accounts for every problem of the log and of the configs, heaviest first.
func outcomes(problems backend.Problems, tuning backend.Tuning) []backend.Outcome {
	var all []backend.Outcome
	index := map[gemm.Problem]int{}
	for _, o := range slices.Concat(tuning.Outcomes, problems.Refused) {
		if _, seen := index[o.Problem]; !seen {
			index[o.Problem] = len(all)
			all = append(all, o)
		}
	}
	for _, j := range problems.Jobs {
		if i, seen := index[j.Problem]; seen {
			all[i].Job = j
		} else {
			all = append(all, backend.Outcome{Job: j, Status: gemm.Skipped, Reason: "its size was taken out of the config"})
		}
	}
	slices.SortFunc(all, func(a, b backend.Outcome) int { return gemm.HeavierFirst(a.Job, b.Job) })
	return all
}

func byProblem(timings backend.Timings) map[gemm.Problem]backend.Samples {
	samples := map[gemm.Problem]backend.Samples{}
	for _, s := range timings.Problems {
		samples[s.Problem] = s
	}
	return samples
}

// speedupOf keeps noise out of the headline. Where the reference is kept, both sides run the same kernel, so only a
// sure loss is a difference: the cost of handing the call on.
func speedupOf(status gemm.Status, visits measure.Visits) measure.Interval {
	s := visits.Speedup()
	if status == gemm.Reference && s.High >= 1 {
		s.Median, s.Low = 1, min(s.Low, 1)
	}
	return s
}

// rows pairs the two sides' samples by problem.
func rows(outcomes []backend.Outcome, reference, tuned backend.Timings) []report.Row {
	before, after := byProblem(reference), byProblem(tuned)
	rows := make([]report.Row, len(outcomes))
	for i, o := range outcomes {
		b, a := before[o.Problem], after[o.Problem]
		row := report.Row{Job: o.Job, Status: o.Status, Reason: o.Reason, Solution: o.Solution, Search: o.Search}
		switch {
		case o.Status == gemm.Skipped:
		case a.Wrong != "":
			row.Reason = a.Wrong
		case a.Invalid != "" || len(a.Seconds) == 0 || len(a.Seconds) != len(b.Seconds):
			row.Status, row.Reason = gemm.Skipped, cmp.Or(a.Invalid, "validate has no paired samples of it")
		default:
			speedup := speedupOf(o.Status, measure.Pairs{Old: b.Seconds, New: a.Seconds}.Split(a.Visits))
			row.ReferenceUS = measure.Median(b.Seconds) * 1e6
			row.TunedUS = row.ReferenceUS / speedup.Median
			row.Speedup, row.SpeedupLow, row.SpeedupHigh = speedup.Median, speedup.Low, speedup.High
			row.Verified, row.AgainstDefault, row.PeakGFlops = true, a.AgainstDefault, a.PeakGFlops
			row.Emulation = a.Emulation
			row.ReferenceData = cmp.Or(reference.Initialization, defaultData)
			row.TunedData = cmp.Or(tuned.Initialization, defaultData)
		}
		rows[i] = row
	}
	return rows
}
