package tuner

import (
	"context"
	"errors"
	"time"

	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

const (
	// probeLimit is about the most that one probe is timed for.
	probeLimit = 150 * time.Millisecond
	// So many families, whose best has this share of the winner's speed, are compared at a range's other end.
	contenders     = 3
	contenderShare = 0.8
	// A contender must be this much better over both ends, since probes are short.
	contenderMargin = 1.05
)

// probe finds how far down its range a winner is right and beats the reference.
func (t *Tuner) probe(ctx context.Context, u *unit) error {
	if u.Winner == nil || u.Winner.Low > 0 {
		return nil
	}
	if err := t.reconsider(ctx, u); err != nil {
		return err
	}
	low := u.Range.High()
	for _, size := range probes(*u.Range) {
		speedup, err := t.sample(ctx, u, size, u.Winner.Candidate)
		if failure := new(search.Failure); errors.As(err, &failure) {
			// A kernel that fails on one size is not trusted on any.
			u.Winner, u.Reason = nil, "the best candidate, on "+u.Range.At(size).String()+", "+failure.Error()
			return nil
		} else if err != nil {
			return err
		} else if !speedup.Wins() {
			break
		}
		low = size
	}
	u.Winner.Low = low
	return nil
}

// reconsider lets the best of another family take a range over. What suits its largest size best, such as vectors along
// the size that varies, can waste much on the smaller ones.
func (t *Tuner) reconsider(ctx context.Context, u *unit) error {
	heads := t.familyHeads(u)
	if len(heads) < 2 || u.Range.Count() == 1 {
		return nil
	}
	var best float64
	for i, head := range heads {
		candidate := u.Space.Candidate(head.Point)
		speedup, err := t.sample(ctx, u, u.Range.Low, candidate)
		both := head.Score * speedup.Median
		if i == 0 {
			best = both
		} else if err == nil && both > contenderMargin*best {
			if speedup, err = t.sample(ctx, u, u.Range.High(), candidate); err == nil && speedup.Wins() {
				u.Seconds *= u.Winner.Speedup.Median / speedup.Median
				best, u.Winner = both, &Winner{ID: head.ID, Candidate: candidate, Speedup: speedup}
			}
		}
		if failure := new(search.Failure); err != nil && !errors.As(err, &failure) {
			return err
		}
	}
	return nil
}

// familyHeads gives the winner, and then the best trial of each other family that comes near it.
func (t *Tuner) familyHeads(u *unit) (heads []search.Trial) {
	guide, seen := t.Device.Guide(u.Problem), map[string]bool{}
	for _, trial := range search.New(u.Space, guide, nil, u.Trials).Ranking() {
		a, _ := guide.Assess(u.Space.Candidate(trial.Point))
		if len(heads) == 0 && trial.ID != u.Winner.ID || seen[a.Family] || trial.Barred != "" {
			continue
		}
		if len(heads) == contenders || len(heads) > 0 && trial.Score < contenderShare*heads[0].Score {
			break
		}
		seen[a.Family], heads = true, append(heads, trial)
	}
	return heads
}

// sample times a candidate against the reference on one size of a range, and checks it where it wins. The speed-up is
// zero where it cannot run or may not win.
func (t *Tuner) sample(ctx context.Context, u *unit, size int64, candidate search.Candidate) (none measure.Interval, err error) {
	job := u.Job
	job.Problem = u.Range.At(size)
	if _, fits := t.Device.Guide(job.Problem).Assess(candidate); !fits {
		return none, nil
	}
	bench, err := t.Device.Open(ctx, job)
	if err != nil {
		return none, err
	}
	defer bench.Close()
	rival, err := bench.Prepare(ctx, candidate)
	if err != nil {
		return none, err
	}
	hot, err := measure.Compare(ctx, bench.Reference().Hot(provingSample), rival.Hot(provingSample), measure.Precise(0.02, probeLimit))
	if failure := new(search.Failure); errors.As(err, &failure) && failure.Kind == search.Refused {
		return none, nil
	} else if err != nil {
		return none, err
	} else if !hot.Speedup().Wins() {
		return hot.Speedup(), nil
	}
	if err := rival.Check(ctx); err != nil {
		return none, err
	}
	// The largest size is held to all that a logged problem's winner is.
	if size == u.Range.High() {
		var trial search.Trial
		c := contest{bench: bench, call: time.Duration(measure.Median(hot.Old) * float64(time.Second))}
		if err := c.barIfLoser(ctx, &trial, rival, measure.Precise(0.05, probeLimit)); err != nil || trial.Barred != "" {
			return none, err
		}
	}
	return hot.Speedup(), nil
}
