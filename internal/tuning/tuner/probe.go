package tuner

import (
	"context"
	"errors"
	"time"

	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

// probeLimit is about the longest that one probe is timed for.
const probeLimit = 150 * time.Millisecond

// probeOn times a candidate against the reference on a size that was not searched, and checks it where it wins. The
// speed-up is zero where it cannot run, or where coldToo is set and it loses with cold caches or in the host's time.
func probeOn(ctx context.Context, bench Bench, candidate search.Candidate, enough measure.Rule, coldToo bool) (none measure.Interval, err error) {
	var hot measure.Pairs
	kernel, err := bench.Prepare(ctx, candidate)
	if err == nil {
		hot, err = measure.Compare(ctx, bench.Reference().Hot(confirmSample), kernel.Hot(confirmSample), enough)
	}
	if failure, ok := errors.AsType[*search.Failure](err); ok && failure.Kind == search.Refused {
		return none, nil
	} else if err != nil {
		return none, err
	} else if !hot.Speedup().Wins() {
		return hot.Speedup(), nil
	}
	if err := kernel.Check(ctx); err != nil {
		return none, err
	}
	if coldToo {
		loss, err := coldOrHostLoss(ctx, bench.Reference(), kernel, duration(measure.Median(hot.Old)), measure.Precise(0.05, probeLimit))
		if err != nil || loss != "" {
			return none, err
		}
	}
	return hot.Speedup(), nil
}
