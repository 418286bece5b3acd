package tuner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// finalists is how many of the best may be tried against the reference.
const finalists = 4

func isBarred(t search.Trial) bool { return t.Barred != "" }

// confirm settles the winner on fresh samples, since the search's own favour whichever candidate was lucky.
// An earlier winner stays unless another proves better, so more search never makes a result worse.
func (p *pass) confirm(ctx context.Context, limit time.Duration) error {
	result := &p.result
	result.Seconds = cmp.Or(result.Seconds, p.referenceCall.Seconds())
	ranking := p.search.Ranking()
	if len(ranking) == 0 {
		result.Reason = "every candidate failed; the first " + p.search.Trials()[0].Failure.Error()
		return nil
	}
	var earlier *search.Trial
	if result.Winner == nil {
		result.Reason = "the best candidate " + ranking[0].Barred
	} else if i := slices.IndexFunc(ranking, result.Winner.is); i >= 0 {
		earlier = new(ranking[i])
		ranking = ranking[:i]
	}
	for _, trials := range p.byNeedOfThreads(ctx, slices.DeleteFunc(ranking, isBarred)) {
		again, err := p.confirmFinalists(ctx, trials, earlier, limit)
		if again {
			return p.confirm(ctx, limit)
		}
		if err != nil || result.Winner != nil {
			return err
		}
	}
	return nil
}

// confirmFinalists gives the first of some trials its verdict. The next takes the place of one that fails or is barred.
// again says that a rival failed, so the ranking is out of date.
func (p *pass) confirmFinalists(ctx context.Context, trials []search.Trial, earlier *search.Trial, limit time.Duration) (again bool, _ error) {
	for _, trial := range trials[:min(len(trials), finalists)] {
		again, err := p.chargeRival(ctx, trial.ID, p.confirmTrial(ctx, &trial, earlier, limit))
		switch {
		case again:
			return true, nil
		case err != nil:
			p.result.Reason = "the best candidate " + err.Error()
		case isBarred(trial):
			p.result.Reason = "the best candidate " + trial.Barred
		default:
			return false, nil
		}
		if err := p.record(trial, err); err != nil {
			return false, err
		}
	}
	return false, nil
}

// extendIfPromising takes more pairs for a clear but unproven gain: among the fewest, one disturbed pair spoils the interval.
func extendIfPromising(enough measure.Rule) measure.Rule {
	return func(p measure.Pairs, elapsed time.Duration) bool {
		return enough(p, elapsed) && (p.Len() >= 2*measure.MinPairs || p.Speedup().Median < clearGain || p.Speedup().Wins())
	}
}

// confirmTrial makes a trial the winner if it beats the earlier winner and the reference.
func (p *pass) confirmTrial(ctx context.Context, trial, earlier *search.Trial, limit time.Duration) error {
	kernel, err := p.kernel(ctx, *trial)
	if err != nil {
		return err
	}
	if err := p.check(ctx, trial.ID); err != nil {
		return err
	}
	if earlier != nil {
		pairs, err := p.compareWithRival(ctx, *earlier, kernel, confirmSample, measure.Precise(0.01, limit/2))
		if err != nil {
			return err
		}
		// Within a run a better median is enough. A winner that users already have gives way only to a sure gain.
		if s := pairs.Speedup(); s.Median <= 1 || p.result.Held != nil && s.Low <= 1 {
			return nil
		}
	}
	reference := p.bench.Reference()
	hot, err := measure.Compare(ctx, referenceTimer(reference.Hot(confirmSample)), kernel.Hot(confirmSample), extendIfPromising(measure.Precise(0.01, limit)))
	if err != nil {
		return err
	}
	s := hot.Speedup()
	if !s.Wins() {
		p.result.Reason = fmt.Sprintf("the best candidate ran at %.2fx (%.2f to %.2f), which is no sure gain", s.Median, s.Low, s.High)
		return nil
	}
	switch used, timed, err := speedupWithRewrites(ctx, reference, kernel, p.referenceCall, confirmSample, untilDecided); {
	case err != nil:
		return err
	case timed && used.Loses():
		trial.Barred = lossWithRewrites(used)
		return nil
	case timed && !used.Wins():
		p.result.Reason = fmt.Sprintf("the best candidate ran at %.2fx, but at %.2fx (%.2f to %.2f) where the caller rewrites the operands, which is no sure gain",
			s.Median, used.Median, used.Low, used.High)
		return nil
	}
	trial.Barred, err = coldOrHostLoss(ctx, reference, kernel, p.referenceCall, measure.Precise(0.05, limit/2))
	if err == nil && !isBarred(*trial) {
		p.result.setWinner(&Winner{ID: trial.ID, Candidate: p.space.Candidate(trial.Point), Speedup: s}, measure.Median(hot.New))
	}
	return err
}
