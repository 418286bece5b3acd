package measure

import (
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

// noisyVisit has a bias of its own, as from where its buffers lie, and most of its samples meet other work.
func noisyVisit(random *rand.Rand, speed float64) (p Pairs) {
	sample := func(seconds float64) float64 {
		if random.Float64() < 0.6 {
			return seconds * (1 + 5*random.Float64())
		}
		return seconds
	}
	bias := math.Exp(0.04 * random.NormFloat64())
	for !GateVisit(p, 0) {
		p.Old, p.New = append(p.Old, sample(1)), append(p.New, sample(bias/speed))
	}
	time.Sleep(50 * time.Millisecond)
	return p
}

func TestGateErrorRates(t *testing.T) {
	for _, tc := range []struct {
		name                 string
		margin, firstSpeed   float64
		minAlarms, maxAlarms int
	}{
		{"a tenth is lost in one problem", 0.97, 0.9, 38, 40},
		{"nothing is lost", 0.97, 1, 0, 2},
		{"nothing is lost, and nothing may be", 1, 1, 0, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			random, alarms := rand.New(rand.NewPCG(1, 2)), 0
			for range 40 {
				speeds := []float64{tc.firstSpeed, 1, 1}
				changes, _ := Gate(len(speeds), tc.margin, func(problems []int) (visits []Visits, _ error) {
					for _, i := range problems {
						visits = append(visits, Visits{noisyVisit(random, speeds[i])})
					}
					return visits, nil
				})
				if min(changes[0].High, changes[1].High, changes[2].High) < tc.margin {
					alarms++
				}
			}
			if alarms < tc.minAlarms || alarms > tc.maxAlarms {
				t.Errorf("%s: %d alarms in 40 runs", tc.name, alarms)
			}
		})
	}
}

func TestGateLeavesOutAProblemWithoutVisits(t *testing.T) {
	changes, err := Gate(2, 0.97, func(problems []int) (visits []Visits, _ error) {
		for _, i := range problems {
			visits = append(visits, []Visits{nil, {{Old: []float64{2}, New: []float64{1}}}}[i])
		}
		return visits, nil
	})
	if err != nil || changes[0] != (Interval{}) || changes[1] != (Interval{2, 2, 2}) {
		t.Errorf("got %v, %v", changes, err)
	}
}
