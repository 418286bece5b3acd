package tuner

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

const (
	// Up to maxFamilies, whose best has minFamilySpeed of the winner's, are compared at a range's smallest size.
	maxFamilies    = 3
	minFamilySpeed = 0.8
	// Another family must be this much better over both ends, since probes are short.
	minFamilyGain = 1.05
)

// probeSizes are where a range's winner is tested, largest first: all sizes of a short range, and otherwise an
// awkward size, the roundest one and the smallest.
func probeSizes(r gemm.Range) []int64 {
	high := r.High()
	sizes := []int64{high - 1, high - 2, high - 3}
	if r.Count() > 4 {
		// The roundest number keeps only the bits in which the two ends agree, and the first in which they differ.
		drop := bits.Len64(uint64((r.Low-1)^(high-1))) - 1
		sizes = []int64{high - 1, (high - 1) >> drop << drop, r.Low}
	}
	return slices.Compact(slices.DeleteFunc(sizes, func(size int64) bool { return size < r.Low }))
}

// UnsearchedSize is a size of a range that was not searched and, if the range has one, not probed either. It is 0 for a
// range of one size.
func UnsearchedSize(r gemm.Range) int64 {
	if r.Count() == 1 {
		return 0
	}
	for size := r.Low + r.Count()*2/5; size < r.High(); size++ {
		if !slices.Contains(probeSizes(r), size) {
			return size
		}
	}
	return r.Low
}

// probeRange ends a range at the smallest size where its winner is correct and clearly faster than the reference.
func (t *Tuner) probeRange(ctx context.Context, task *taskState) error {
	if task.Winner == nil || task.Winner.Low > 0 {
		return nil
	}
	if err := t.tryOtherFamilies(ctx, task); err != nil {
		return err
	}
	low := task.Range.High()
	for _, size := range probeSizes(*task.Range) {
		speedup, err := t.probe(ctx, task, size, task.Winner.Candidate)
		if failure, ok := errors.AsType[*search.Failure](err); ok {
			// A kernel that fails on one size is not trusted on any.
			task.Winner = nil
			task.Reason = "the best candidate, on " + task.Range.At(size).String() + ", " + failure.Error()
			return nil
		} else if err != nil {
			return err
		} else if !speedup.Wins() {
			break
		}
		low = size
	}
	task.Winner.Low = low
	return nil
}

// tryOtherFamilies gives a range to the best of another family, if that is better over both ends. What suits the largest
// size, such as vectors along the size that varies, can waste much on the smaller ones.
func (t *Tuner) tryOtherFamilies(ctx context.Context, task *taskState) error {
	s := search.New(task.Space, t.Device.Guide(task.Job), nil, task.Trials)
	ranking := slices.DeleteFunc(s.Ranking(), isBarred)
	at := slices.IndexFunc(ranking, task.Winner.is)
	if at < 0 || task.Range.Count() == 1 {
		return nil
	}
	trials := s.BestOfFamilies(ranking[at:], minFamilySpeed)
	if len(trials) < 2 {
		return nil
	}
	var best float64
	for i, trial := range trials[:min(len(trials), maxFamilies)] {
		candidate := task.Space.Candidate(trial.Point)
		speedup, err := t.probe(ctx, task, task.Range.Low, candidate)
		bothEnds := trial.Score * speedup.Median
		if i == 0 {
			best = bothEnds
		} else if err == nil && bothEnds > minFamilyGain*best {
			if speedup, err = t.probe(ctx, task, task.Range.High(), candidate); err == nil && speedup.Wins() {
				best = bothEnds
				task.Seconds *= task.Winner.Speedup.Median / speedup.Median
				task.Winner = &Winner{ID: trial.ID, Candidate: candidate, Speedup: speedup}
			}
		}
		if _, failed := errors.AsType[*search.Failure](err); err != nil && !failed {
			return err
		}
	}
	return nil
}

// probe is probeOn for one size of a range.
func (t *Tuner) probe(ctx context.Context, task *taskState, size int64, candidate search.Candidate) (none measure.Interval, err error) {
	job := task.Job
	job.Problem = task.Range.At(size)
	if _, fits := t.Device.Guide(job).Assess(candidate); !fits {
		return none, nil
	}
	bench, err := t.Device.Open(ctx, job)
	if err != nil {
		return none, err
	}
	defer bench.Close()
	// The largest size must pass the same tests as a logged problem.
	return probeOn(ctx, bench, candidate, measure.Precise(0.02, probeLimit), size == task.Range.High())
}
