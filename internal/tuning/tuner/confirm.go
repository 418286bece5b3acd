package tuner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// finalists is how many of the best may be tried against the reference.
const finalists = 4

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
			holder, ranking = new(ranking[i]), ranking[:i]
		}
	}
	if result.Winner == nil {
		result.Reason = "the best candidate " + ranking[0].Barred
	}
	ranking = slices.DeleteFunc(ranking, func(t search.Trial) bool { return t.Barred != "" })
	for _, trial := range ranking[:min(len(ranking), finalists)] {
		err := c.prove(ctx, &trial, holder, result, limit)
		if err == nil && trial.Barred == "" {
			return nil
		}
		if result.Reason = "the best candidate " + trial.Barred; err != nil {
			result.Reason += err.Error()
		}
		if err := c.record(trial, err); err != nil {
			return err
		}
	}
	return nil
}

// unlessPromising gives a clear but unproven gain some pairs more: among the fewest, one disturbed pair spoils the interval.
func unlessPromising(enough measure.Rule) measure.Rule {
	return func(p measure.Pairs, elapsed time.Duration) bool {
		return enough(p, elapsed) && (p.Len() >= 2*measure.MinPairs || p.Speedup().Median < 1.05 || p.Speedup().Wins())
	}
}

// prove makes the trial the result's winner if it earns that. Where it fails or is barred, the next best gets a turn.
func (c *contest) prove(ctx context.Context, trial, holder *search.Trial, result *Result, limit time.Duration) error {
	if err := c.check(ctx, *trial); err != nil {
		return err
	}
	challenger := c.rivals[trial.ID]
	if holder != nil {
		old, err := c.rival(ctx, *holder)
		if err != nil {
			return err
		}
		duel, err := measure.Compare(ctx, old.Hot(provingSample), challenger.Hot(provingSample), measure.Precise(0.01, limit/2))
		if err != nil {
			return err
		}
		// Within a run the likelier one will do; what users already have gives way only to a sure gain.
		if s := duel.Speedup(); s.Median <= 1 || result.Held != nil && s.Low <= 1 {
			return nil
		}
	}
	hot, err := measure.Compare(ctx, c.bench.Reference().Hot(provingSample), challenger.Hot(provingSample), unlessPromising(measure.Precise(0.01, limit)))
	if err != nil {
		return err
	}
	speedup := hot.Speedup()
	if !speedup.Wins() {
		result.Reason = fmt.Sprintf("the best candidate ran at %.2fx (%.2f to %.2f), which is no sure gain", speedup.Median, speedup.Low, speedup.High)
		return nil
	}
	if err := c.barIfLoser(ctx, trial, challenger, measure.Precise(0.05, limit/2)); err != nil || trial.Barred != "" {
		return err
	}
	result.Winner = &Winner{ID: trial.ID, Candidate: c.space.Candidate(trial.Point), Speedup: speedup}
	result.Seconds, result.Reason = measure.Median(hot.New), ""
	return nil
}
