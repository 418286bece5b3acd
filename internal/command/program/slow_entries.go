package program

import (
	"context"
	"slices"
	"time"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/report"
	"gemmtune/internal/tuning/measure"
)

// maxEntriesOff bounds the entries that are turned off one by one, since their names must fit in a variable.
const maxEntriesOff = 2000

// hitNames are the names of the entries that a run used, heaviest first.
func hitNames(counts observed) (names []string) {
	listed := map[string]bool{}
	for _, j := range counts.Entries {
		if name := shim.OffName(j.Problem); j.Calls > 0 && !listed[name] {
			listed[name] = true
			names = append(names, name)
		}
	}
	return names
}

// withoutSlowEntries looks for the entries that made the program slower, and measures afresh without them. Where no
// entries explain the loss, the first result stands. So it does where the vendor loads the library, since single entries
// cannot be turned off there.
func (t Try) withoutSlowEntries(ctx context.Context, slower report.Program, counts observed) (report.Program, error) {
	used := hitNames(counts)
	if t.vendor != nil || len(used) == 0 || len(used) > maxEntriesOff {
		return slower, nil
	}
	t.Log.Printf("try: the program ran slower (%.2fx); looking for the cause among the %s that it uses", slower.Speedup, count(int64(len(used)), "entry"))
	deadline := time.Now().Add(t.Time)
	off, err := bisect(used, nil, func(off, more []string) (bool, error) { return t.gainsWithout(ctx, off, more, deadline) })
	if err != nil {
		return slower, err
	}
	p, err := t.measureWithout(ctx, off)
	// Even a loss that is not yet sure is no reason to keep the other entries.
	if err == nil && p.Speedup < 1/measure.MinGain && len(off) < len(used) {
		p, err = t.measureWithout(ctx, used)
	}
	if err != nil || p.Verdict == report.Slower {
		return slower, err
	}
	p.SpeedupBefore = slower.Speedup
	return p, nil
}

func (t Try) measureWithout(ctx context.Context, off []string) (report.Program, error) {
	t.Log.Printf("try: measuring afresh with %s turned off", count(int64(len(off)), "entry"))
	counts, _, err := t.count(ctx, off)
	if err != nil {
		return report.Program{}, err
	}
	pairs, err := t.timePairs(ctx, off)
	if err != nil {
		return report.Program{}, err
	}
	return t.result(pairs, off, counts), nil
}

// gainsWithout reports whether turning more entries off makes the program faster. Past the deadline it asks nothing.
func (t Try) gainsWithout(ctx context.Context, off, more []string, deadline time.Time) (bool, error) {
	if time.Now().After(deadline) {
		return false, nil
	}
	with, without := t.timer(t.tuned(off), withLibrary), t.timer(t.tuned(slices.Concat(off, more)), withLibrary)
	pairs, err := measure.Compare(ctx, with, without, measure.UntilLikely(time.Until(deadline)))
	if err != nil {
		return false, err
	}
	gain := pairs.MeanSpeedup(measure.Confidence)
	t.Log.Detailf("try: without %s from %s on: %.2fx", count(int64(len(more)), "entry"), more[0], gain.Median)
	return gain.Wins(), nil
}

// bisect narrows a group of entries that is known to cost time down to those that do, and adds them to off. Where neither
// half costs time by itself, as when any entry wakes a pool of threads, the whole group is turned off.
func bisect(group, off []string, gainsWithout func(off, more []string) (bool, error)) ([]string, error) {
	if len(group) == 1 {
		return slices.Concat(off, group), nil
	}
	before := len(off)
	for half := range slices.Chunk(group, (len(group)+1)/2) {
		gains, err := gainsWithout(off, half)
		if err == nil && gains {
			off, err = bisect(half, off, gainsWithout)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(off) == before {
		return slices.Concat(off, group), nil
	}
	return off, nil
}
