package search

import (
	"math"
	"strconv"
	"testing"
)

// hill has a kernel for each size, which must be built, and launches that need no build. Its top is size 5, launch 3.
type hill struct{}

func (hill) Seeds() []Candidate { return nil }

func (hill) Assess(c Candidate) (Assessment, bool) {
	return Assessment{ID: c["size"] + "/" + c["launch"], Code: c["size"], Build: true, Cost: 1}, true
}

func TestSweepClimbsWithinItsBuilds(t *testing.T) {
	digits := []string{"0", "1", "2", "3", "4", "5", "6", "7"}
	space := Space{{Name: "size", Values: digits}, {Name: "launch", Values: digits}}
	s := NewSweep(space, hill{})
	s.AddSeeds([]Candidate{{"size": "0", "launch": "0"}})
	built, timed := map[string]bool{}, map[string]bool{}
	for round := 0; round < 40; round++ {
		before := len(built)
		for i, trial := range s.Next(1) {
			c := space.Candidate(trial.Point)
			ready := built[c["size"]]
			built[c["size"]] = true
			if timed[trial.ID] {
				t.Fatalf("%s came again after it was timed", trial.ID)
			}
			// A round has no time for all, and a new kernel is ready only in the next.
			if size, _ := strconv.Atoi(c["size"]); ready && i < 4 {
				trial.Score, timed[trial.ID] = 20-math.Abs(float64(size-5))-math.Abs(float64(trial.Point[1]-3)), true
				s.Record(trial)
			}
		}
		if len(built) > before+1 {
			t.Fatalf("round %d asked for %d builds", round, len(built)-before)
		}
	}
	if best := s.Best(); best[0].ID != "5/3" || s.Timed() != len(timed) {
		t.Errorf("the best of %d is %s", s.Timed(), best[0].ID)
	}
}

// families has a family for each value of its first axis.
type families struct{ hill }

func (families) Assess(c Candidate) (Assessment, bool) {
	return Assessment{ID: c["family"] + c["size"], Family: c["family"], Cost: 1}, true
}

func TestSweepGivesUpAFamilyThatOnlyCrashes(t *testing.T) {
	space := Space{{Name: "family", Values: []string{"broken", "flawed"}}, {Name: "size", Values: []string{"0", "1", "2", "3", "4"}}}
	s := NewSweep(space, families{})
	for _, family := range space[0].Values {
		for _, size := range space[1].Values {
			s.AddSeeds([]Candidate{{"family": family, "size": size}})
		}
	}
	tried := map[string]int{}
	for batch := s.Next(0); len(batch) > 0; batch = s.Next(0) {
		trial := batch[0]
		if trial.Score = 1; trial.ID != "flawed0" {
			trial.Score, trial.Failure = 0, &Failure{Kind: Crashed}
		}
		tried[space.Candidate(trial.Point)["family"]]++
		s.Record(trial)
	}
	if tried["broken"] != maxFatalFailures || tried["flawed"] != 5 {
		t.Errorf("it tried %v", tried)
	}
}
