package tuner

import (
	"context"
	"math/bits"
	"slices"
	"time"

	"gemmtune/internal/gemm"
)

const (
	// rangeShare is the most of the budget that is kept back for ranges, and searchShare the part of a range's time
	// that goes to the search of its largest size.
	rangeShare  = 1.0 / 3
	searchShare = 0.7
)

// probes are the sizes that a range's winner must hold on, largest first: all of a short range, and otherwise an
// awkward size, the roundest one and the smallest.
func probes(r gemm.Range) []int64 {
	high := r.High()
	sizes := []int64{high - 1, high - 2, high - 3}
	if r.Count() > 4 {
		// The roundest number keeps only the bits in which the two ends agree, and the first in which they differ.
		drop := bits.Len64(uint64((r.Low-1)^(high-1))) - 1
		sizes = []int64{high - 1, (high - 1) >> drop << drop, r.Low}
	}
	return slices.Compact(slices.DeleteFunc(sizes, func(size int64) bool { return size < r.Low }))
}

// Unseen is a size of a range that was not searched and, if the range has one, not probed either. It is 0 for a
// range of one size.
func Unseen(r gemm.Range) int64 {
	if r.Count() == 1 {
		return 0
	}
	for size := r.Low + r.Count()*2/5; size < r.High(); size++ {
		if !slices.Contains(probes(r), size) {
			return size
		}
	}
	return r.Low
}

// reserve is the time that the logged problems leave to the ranges. Ranges get none that those need for a first pass.
func (t *Tuner) reserve(logged, ranges []*unit) time.Duration {
	spare := t.Budget
	for _, u := range logged {
		spare -= 2 * (u.least() + overhead)
	}
	share := min(rangeShare, float64(len(ranges))/float64(max(1, len(ranges)+len(logged))))
	if slices.ContainsFunc(logged, isRecorded) {
		// A range has the time of the logged problem above it.
		share *= min(1, totalTime(ranges)/totalTime(logged))
	}
	return max(0, min(spare, time.Duration(share*float64(t.Budget))))
}

// rangePasses shares the time that is left equally. The winners of the logged sizes on both sides are the first guesses.
func (t *Tuner) rangePasses(ctx context.Context, open []*unit) error {
	for i, u := range open {
		least := 3 * (u.least() + overhead)
		// The probes cost about as much as the least, however short the search.
		share := t.left() / time.Duration(len(open)-i)
		allowance := t.capped(u, max(least/3, min(share-least, time.Duration(searchShare*float64(share)))))
		if least > t.left() {
			t.skip(u, ranOut, t.Budget)
		} else if err := t.passFor(ctx, u, allowance, least); err != nil {
			return err
		}
		if t.passes.Add(2); !u.searched() {
			continue
		}
		if err := t.probe(ctx, u); err != nil {
			return err
		}
		u.finish(t.Budget)
		if err := t.save(u); err != nil {
			return err
		}
		t.Log.Stepf("tune: range %d/%d %s: %s", i+1, len(open), u.Range, u.summary())
	}
	return nil
}
