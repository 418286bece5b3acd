package tuner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/tuning/budget"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

const (
	// A short pass ends after shortPassTrials, and any pass after maxTrialsWithoutGain.
	shortPassTrials      = 40
	maxTrialsWithoutGain = 60
	// rankingSample and confirmSample are the shortest lengths of one sample.
	rankingSample = 500 * time.Microsecond
	confirmSample = 2 * time.Millisecond
	// trialLimit is about the longest that one candidate is timed for, and coldLimit the same with cold caches.
	trialLimit = 400 * time.Millisecond
	coldLimit  = 50 * time.Millisecond
	// maxColdCall is the longest call that is timed with cold caches too.
	maxColdCall = time.Millisecond
	// A new leader needs this gain, and must be ahead in this share of the pairs, so that noise does not steer the search.
	minLeadGain  = 1.004
	minLeadPairs = 0.7
	// hostMargin allows for noise in the host's time.
	hostMargin = 1.01
)

// passLength tells a problem's first pass from those that go on with its search.
type passLength int

const (
	shortPass passLength = iota
	longPass
)

var errTooSlow = errors.New("the reference is too slow for the budget")

// unusableError says why a problem cannot be tuned, through no fault of a candidate or of the run.
type unusableError struct{ error }

// pass is one stretch of a problem's search, on one bench.
type pass struct {
	space  search.Space
	bench  Bench
	search *search.Search
	result Result
	// kernels are the candidates that were built, and checked those that were found correct, by ID.
	kernels       map[string]Kernel
	checked       map[string]bool
	referenceCall time.Duration
	// referenceFailed says that the reference has had its second chance, in a new process.
	referenceFailed bool
}

// search is one pass, and leaves the task's result as it is. A lack of memory leaves the task for the next run.
func (t *Tuner) search(ctx context.Context, task *taskState, deadline time.Time, length passLength) (Result, error) {
	result, err := t.searchAndConfirm(ctx, task, deadline, length)
	if errors.Is(err, fault.ErrNoMemory) {
		task.postponed = true
		return result, unusableError{fmt.Errorf("the machine ran %w", err)}
	}
	return result, err
}

// searchAndConfirm tries candidates until the deadline is near, then confirms the best.
func (t *Tuner) searchAndConfirm(ctx context.Context, task *taskState, deadline time.Time, length passLength) (Result, error) {
	bench, err := t.Device.Open(ctx, task.Job)
	if err != nil {
		return Result{}, err
	}
	defer bench.Close()
	var hints []search.Candidate
	if length == shortPass {
		hints = t.nearbyWinners(task)
	}
	guide := t.Device.Guide(task.Job)
	p := pass{
		space: task.Space, bench: bench, search: search.New(task.Space, guide, hints, task.Trials), result: task.Result,
		kernels: map[string]Kernel{}, checked: map[string]bool{},
	}
	if p.referenceCall, err = timeReferenceCall(ctx, bench, task.estimate.Call); err != nil {
		return Result{}, referenceError(err)
	}
	if p.referenceCall > budget.Overhead && budget.MinCalls/2*p.referenceCall > t.budgetLeft() {
		return Result{}, errTooSlow
	}
	// Confirming takes a sixth of the time, and at least its fewest pairs.
	confirmTime := min(time.Until(deadline)/6, time.Second+100*p.referenceCall)
	end := deadline.Add(-max(confirmTime, 2*measure.MinPairs*p.referenceCall))
	if screener, ok := bench.(Screener); ok {
		err = p.screen(ctx, screener, guide, hints, end)
	} else {
		err = p.tryOneByOne(ctx, length, end)
	}
	if err != nil {
		return Result{}, err
	}
	if len(p.search.Trials()) == 0 {
		return Result{}, unusableError{errors.New("no candidate of its search space can run it; widen the config's ForkParameters")}
	}
	err = p.confirm(ctx, confirmTime)
	p.result.Trials = p.search.Trials()
	return p.result, err
}

// timeReferenceCall gives the time of one call, which decides the checks that a winner gets. A new process's threads may share a
// core at first, so a call that is far slower than expected and as long as a few time slices is timed again.
func timeReferenceCall(ctx context.Context, bench Bench, expected time.Duration) (time.Duration, error) {
	const maxSamples, maxStall = 8, 30 * time.Millisecond
	for sample := 1; ; sample++ {
		seconds, err := bench.Reference().Hot(rankingSample)(ctx)
		call := duration(seconds)
		mayBeStall := call > max(maxColdCall, 10*expected) && call < maxStall
		if err != nil || !mayBeStall || sample == maxSamples {
			return call, err
		}
	}
}

func (p *pass) tryOneByOne(ctx context.Context, length passLength, end time.Time) error {
	for made := 0; !p.result.Settled && (length == longPass || made < shortPassTrials); made++ {
		// With nothing that works yet, a few candidates more are worth running late for.
		if time.Now().After(end) && (len(p.search.Ranking()) > 0 || made > 8) {
			break
		}
		trial, found := p.search.Next()
		if !found || min(made, p.search.SinceProgress()) >= maxTrialsWithoutGain {
			p.result.Settled = true
		} else if err := p.try(ctx, trial); err != nil {
			return err
		}
	}
	return nil
}

func referenceError(err error) error {
	if failure, ok := errors.AsType[*search.Failure](err); ok {
		return unusableError{errors.New("the reference " + failure.Error())}
	}
	return err
}

// try times a candidate against the leader, and records its score or its failure.
func (p *pass) try(ctx context.Context, trial search.Trial) error {
	again, err := p.chargeRival(ctx, trial.ID, p.score(ctx, &trial))
	if again {
		return p.try(ctx, trial)
	}
	return p.record(trial, err)
}

// record notes a trial. It returns only an error that is not the candidate's fault.
func (p *pass) record(trial search.Trial, err error) error {
	if failure, failed := errors.AsType[*search.Failure](err); failed {
		p.recordFailure(trial, failure)
		return nil
	} else if err != nil {
		return err
	}
	p.search.Record(trial)
	return nil
}

func (p *pass) score(ctx context.Context, trial *search.Trial) error {
	kernel, err := p.kernel(ctx, *trial)
	if err != nil {
		return err
	}
	trial.Score = 1
	if ranking := p.search.Ranking(); len(ranking) > 0 {
		pairs, err := p.compareWithRival(ctx, ranking[0], kernel, rankingSample, measure.UntilRanked(trialLimit))
		if err != nil {
			return err
		}
		gain := pairs.Speedup().Median
		if gain < minLeadGain || pairs.Ahead() < minLeadPairs {
			gain = min(gain, 1/minLeadGain)
		}
		trial.Score = ranking[0].Score * gain
		// Checks cost many calls, so only a candidate that would lead gets them.
		if gain < 1 && ranking[0].Barred == "" {
			return nil
		}
	}
	if err := p.check(ctx, trial.ID); err != nil {
		return err
	}
	if trial.Barred, err = p.briefLossWithRewrites(ctx, kernel); err != nil || isBarred(*trial) {
		return err
	}
	trial.Barred, err = coldOrHostLoss(ctx, p.bench.Reference(), kernel, p.referenceCall, measure.Precise(0.2, coldLimit))
	return err
}

// OverlappingKernel is a Kernel whose calls may overlap. Its Hot keeps them apart, as the other work of a program does.
type OverlappingKernel interface {
	// BackToBack times calls with nothing between them.
	BackToBack(context.Context) (float64, error)
}

// coldOrHostLoss says how a kernel loses to the reference in the host's time or, on a small problem, in the way of
// calling that Hot leaves out: alone with cold caches, or back to back. It gives "" where the kernel loses in neither.
func coldOrHostLoss(ctx context.Context, reference, kernel Kernel, call time.Duration, rule measure.Rule) (string, error) {
	if async, ok := reference.(AsyncKernel); ok {
		host, err := measure.Compare(ctx, referenceTimer(async.Host), kernel.(AsyncKernel).Host, rule)
		if err != nil {
			return "", err
		}
		// The host's times are noisy and a runner-up is nearly as fast, so doubt counts against the candidate.
		if s := host.Speedup(); s.Median < 1/hostMargin {
			return fmt.Sprintf("lost to the reference in the host's time (%.2fx)", s.Median), nil
		}
	}
	if call > maxColdCall {
		return "", nil
	}
	how, timeReference, timeKernel := "with cold caches", reference.Cold, kernel.Cold
	if overlapping, ok := reference.(OverlappingKernel); ok {
		how, timeReference, timeKernel = "with calls back to back", overlapping.BackToBack, kernel.(OverlappingKernel).BackToBack
	}
	pairs, err := measure.Compare(ctx, referenceTimer(timeReference), timeKernel, rule)
	if err != nil || !pairs.Speedup().Loses() {
		return "", err
	}
	return fmt.Sprintf("lost to the reference %s (%.2fx)", how, pairs.Speedup().Median), nil
}

// kernel builds a trial's candidate, once.
func (p *pass) kernel(ctx context.Context, trial search.Trial) (Kernel, error) {
	if kernel, built := p.kernels[trial.ID]; built {
		return kernel, nil
	}
	kernel, err := p.bench.Prepare(ctx, p.space.Candidate(trial.Point))
	if err == nil {
		p.kernels[trial.ID] = kernel
	}
	return kernel, err
}

// check checks the result of a kernel that is built, once.
func (p *pass) check(ctx context.Context, id string) error {
	if p.checked[id] {
		return nil
	}
	err := p.kernels[id].Check(ctx)
	p.checked[id] = err == nil
	return err
}
