package tuner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// maxRewrittenCall is the longest call that is timed with rewrites. The operands of a longer one have left the caches, or
// moving them takes a small share of its time.
const maxRewrittenCall = 10 * time.Millisecond

// speedupWithRewrites is a threaded kernel's speed-up where the caller rewrites the operands between calls. call is the
// reference's time. It reports false where such a timing does not apply.
func speedupWithRewrites(ctx context.Context, rival, kernel Kernel, call, sample time.Duration, rule measure.Rule) (measure.Interval, bool, error) {
	threaded, ok := kernel.(ThreadedKernel)
	if !ok || call > maxRewrittenCall {
		return measure.Interval{}, false, nil
	}
	rivals, own := threaded.TimersWithRewrites(rival, sample)
	pairs, err := measure.Compare(ctx, referenceTimer(rivals), own, rule)
	if err != nil {
		return measure.Interval{}, false, err
	}
	return pairs.Speedup(), true, nil
}

func lossWithRewrites(s measure.Interval) string {
	return fmt.Sprintf("lost to the reference where the caller rewrites the operands (%.2fx)", s.Median)
}

// briefLossWithRewrites says how a kernel loses on a brief call, so that the search turns to fewer threads. Fewer cannot win
// a longer call, so there only a finalist is timed with rewrites.
func (p *pass) briefLossWithRewrites(ctx context.Context, kernel Kernel) (string, error) {
	if p.referenceCall > maxColdCall {
		return "", nil
	}
	s, timed, err := speedupWithRewrites(ctx, p.bench.Reference(), kernel, p.referenceCall, rankingSample, untilNoLoss)
	if !timed || !s.Loses() {
		return "", err
	}
	return lossWithRewrites(s), nil
}

// isThreaded is false for a candidate that fails to build. Confirming finds that again, and knows whom to charge.
func (p *pass) isThreaded(ctx context.Context, t search.Trial) bool {
	kernel, _ := p.kernel(ctx, t)
	_, threaded := kernel.(ThreadedKernel)
	return threaded
}

// byNeedOfThreads gives the groups of trials to confirm, in turn. Needless threads come last, since they may still beat the
// reference where one thread does not.
func (p *pass) byNeedOfThreads(ctx context.Context, trials []search.Trial) [][]search.Trial {
	if !p.threadsAreNeedless(ctx, trials) {
		return [][]search.Trial{trials}
	}
	var onOneThread, threaded []search.Trial
	for _, t := range trials {
		if p.isThreaded(ctx, t) {
			threaded = append(threaded, t)
		} else {
			onOneThread = append(onOneThread, t)
		}
	}
	return [][]search.Trial{onOneThread, threaded}
}

// threadsAreNeedless reports that the best of some trials is threaded, and with rewrites does not beat the best on one thread.
func (p *pass) threadsAreNeedless(ctx context.Context, trials []search.Trial) bool {
	if len(trials) == 0 || p.referenceCall > maxColdCall || !p.isThreaded(ctx, trials[0]) {
		return false
	}
	ranking := slices.DeleteFunc(p.search.Ranking(), isBarred)
	i := slices.IndexFunc(ranking, func(t search.Trial) bool { return !p.isThreaded(ctx, t) })
	if i < 0 || p.kernels[ranking[i].ID] == nil {
		return false
	}
	s, _, err := speedupWithRewrites(ctx, p.kernels[ranking[i].ID], p.kernels[trials[0].ID], p.referenceCall, confirmSample, untilDecided)
	return err == nil && !s.Wins()
}

// untilNoLoss ends as soon as a kernel is clearly ahead, as most are.
func untilNoLoss(p measure.Pairs, elapsed time.Duration) bool {
	return p.Len() >= 2 && p.Ahead() == 1 || measure.Precise(0.2, coldLimit)(p, elapsed)
}
