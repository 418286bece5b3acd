package tuner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/measure"
	"gemmtune/internal/search"
)

const (
	// finalists is how many of the best may be tried against the reference.
	finalists = 4
	// small is the longest call whose cold start counts: a program makes such calls now and then, between other work.
	small = time.Millisecond
)

// confirm settles the winner on fresh samples, since the search's own favour whichever candidate was lucky.
// A winner that the result has stays unless another proves better, so more search never makes a result worse.
func (c *contest) confirm(ctx context.Context, result *Result, limit time.Duration) error {
	if result.Seconds == 0 {
		result.Seconds = c.call.Seconds()
	}
	ranking := c.search.Ranking()
	if len(ranking) == 0 {
		result.Reason = "every candidate failed; the first " + c.search.Trials()[0].Failure.Error()
		return nil
	}
	var holder *search.Trial
	if result.Winner != nil {
		if i := slices.IndexFunc(ranking, func(t search.Trial) bool { return t.ID == result.Winner.ID }); i >= 0 {
			holder, ranking = &ranking[i], ranking[:i]
		}
	}
	for _, trial := range ranking[:min(len(ranking), finalists)] {
		final, err := c.prove(ctx, trial, holder, result, limit)
		if err != nil {
			result.Reason = "the best candidate " + err.Error()
			err = c.record(trial, err)
		}
		if err != nil || final {
			return err
		}
	}
	return nil
}

// prove makes the trial the result's winner if it earns that. It reports false where the next best should get a turn.
func (c *contest) prove(ctx context.Context, trial search.Trial, holder *search.Trial, result *Result, limit time.Duration) (bool, error) {
	if err := c.check(ctx, trial); err != nil {
		return false, err
	}
	challenger, reference := c.rivals[trial.ID], c.bench.Reference()
	if holder != nil {
		old, err := c.rival(ctx, *holder)
		if err != nil {
			return false, err
		}
		duel, err := measure.Compare(ctx, old.Hot(provingSample), challenger.Hot(provingSample), measure.Precise(0.01, limit/2))
		if err != nil || duel.Speedup().Median <= 1 {
			return err == nil, err
		}
	}
	hot, err := measure.Compare(ctx, reference.Hot(provingSample), challenger.Hot(provingSample), measure.Precise(0.015, limit))
	if err != nil {
		return false, err
	}
	speedup := hot.Speedup()
	if !speedup.Wins() {
		result.Reason = fmt.Sprintf("the best candidate ran at %.2fx (%.2f to %.2f), which is no sure gain", speedup.Median, speedup.Low, speedup.High)
		return true, nil
	}
	if c.call < small {
		cold, err := measure.Compare(ctx, reference.Cold, challenger.Cold, measure.Precise(0.1, limit/2))
		if err != nil {
			return false, err
		}
		if s := cold.Speedup(); s.Loses() {
			result.Reason = fmt.Sprintf("the best candidates win with warm caches but lose with cold ones (%.2fx)", s.Median)
			return false, nil
		}
	}
	result.Winner = &Winner{trial.ID, c.space.Candidate(trial.Point), speedup}
	result.Seconds, result.Reason = measure.Median(hot.New), ""
	return true, nil
}
