package main

import (
	"cmp"

	"gemmtune/internal/backend/rocm/testdata/world"
)

// Each library ships these solutions for every problem, and a winner.
const (
	defaultSolution = 100
	runnerUp        = 300
	slowSolution    = 400
)

func winner(m int) int {
	if index, set := w.Winner[m]; set {
		return index
	}
	return 200
}

// searchedSpeedup is what a search sees, which may flatter the winner.
func searchedSpeedup(m, solution int) float64 {
	switch {
	case solution == defaultSolution:
		return 1
	case solution == slowSolution:
		return 0.3
	case w.Faults[m] == world.DefaultIsBest:
		return 0.9
	case solution == runnerUp:
		return 1.1
	}
	return 1.25
}

// speedup is what a comparison sees. extras marks a call with a bias, or with a D that lies otherwise than C.
func speedup(m, solution int, extras, shipped bool) float64 {
	switch fault := w.Faults[m]; {
	case solution == defaultSolution:
		return 1
	case solution == winner(m) && (fault == world.SlowWithExtras && extras || fault == world.SlowShipped && shipped):
		return 0.7
	}
	return cmp.Or(w.Speedup[m], searchedSpeedup(m, solution))
}
