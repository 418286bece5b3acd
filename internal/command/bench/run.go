package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"time"

	"gemmtune/internal/gemm/blas"
	"gemmtune/internal/tuning/measure"
	"gemmtune/internal/tuning/search"
)

type status string

const (
	passed      status = "ok"
	wrong       status = "wrong"
	hung        status = "hung"
	crashed     status = "crashed"
	unsupported status = "unsupported"
)

var statuses = map[search.FailureKind]status{search.Wrong: wrong, search.Hung: hung, search.Crashed: crashed, search.Refused: unsupported}

const (
	// A case is timed until its interval is within precision of the median, or for caseTime.
	precision = 0.01
	caseTime  = 500 * time.Millisecond
)

// checkTerms are those that a check sums, by mode: all of a 256³ product before timing, or all of a 1024³ one.
var checkTerms = map[string]float64{modeProfile: 1 << 24, modeVerify: 1 << 30}

// result is one case on one library.
type result struct {
	blas.Case
	library *library
	status  status
	reason  string
	// share is the largest error as a share of its bound, or NaN where there was no check.
	share float64
	// seconds and speedup are zero where they were not measured. The speed-up is over the first library.
	samples          int
	seconds, speedup measure.Interval
}

func (r result) gflops() float64 { return r.Flops() / r.seconds.Median / 1e9 }

func (r *result) setSamples(seconds []float64) {
	r.samples = len(seconds)
	r.seconds = measure.Summary(seconds)
}

// recordFailure records a failure of the case, and gives any other error back.
func (r *result) recordFailure(err error) error {
	if failure := new(search.Failure); errors.As(err, &failure) {
		r.status, r.reason = statuses[failure.Kind], failure.Reason
		return nil
	}
	return err
}

func (s settings) runCase(ctx context.Context, m *machine, c blas.Case) ([]result, error) {
	results := make([]result, len(m.libraries))
	for i, l := range m.libraries {
		r := &results[i]
		*r = result{Case: c, library: l, status: passed, share: math.NaN()}
		r.reason = m.Refuse(c)
		if r.reason != "" {
			r.status = unsupported
		} else if err := r.recordFailure(s.firstCall(ctx, r, i)); err != nil {
			return nil, err
		}
	}
	if s.Mode != modeProfile {
		return results, nil
	}
	return results, s.profile(ctx, results)
}

var notInName = regexp.MustCompile(`[^\w.+-]+`)

// firstCall makes the operands, calls the routine once, and checks and saves what it gave.
func (s settings) firstCall(ctx context.Context, r *result, index int) error {
	seconds, err := r.library.Run(ctx, r.Case)
	if err != nil {
		return err
	}
	if s.Mode == modeSingle {
		r.setSamples([]float64{seconds})
	} else {
		share, err := r.library.Check(ctx)
		if err == nil {
			r.share = share
		}
		if err := r.recordFailure(err); err != nil || r.status != passed && r.status != wrong {
			return err
		}
	}
	if s.SaveWorkspace == "never" || s.SaveWorkspace == "incorrect" && r.status != wrong {
		return nil
	}
	if err := os.MkdirAll(s.WorkspaceDir, 0o777); err != nil {
		return err
	}
	return r.library.Save(ctx, notInName.ReplaceAllString(fmt.Sprint(r.Case, " ", index+1), "_"))
}

// profile times each library in turns with the first that works. One that is alone takes turns with itself.
func (s settings) profile(ctx context.Context, results []result) error {
	samples := make([][]float64, len(results))
	timer := func(i int) measure.Timer {
		return func(ctx context.Context) (float64, error) {
			seconds, err := results[i].library.Sample(ctx)
			if err == nil {
				samples[i] = append(samples[i], seconds)
			} else if results[i].recordFailure(err) == nil {
				err = errFailed
			}
			return seconds, err
		}
	}
	works := func(r result) bool { return r.status == passed }
	// The first library comes last, since by then it has mostly been timed.
	for i := range slices.Backward(results) {
		for works(results[i]) && samples[i] == nil {
			base := slices.IndexFunc(results, works)
			enough := measure.Precise(precision, caseTime)
			if s.Iterations > 0 {
				enough = func(measure.Pairs, time.Duration) bool { return len(samples[i]) >= s.Iterations }
			}
			pairs, err := measure.Compare(ctx, timer(base), timer(i), enough)
			switch {
			case errors.Is(err, errFailed):
				samples[i] = nil
			case err != nil:
				return err
			case base == 0 && i != 0:
				results[i].speedup = pairs.Speedup()
			case base == i && s.Iterations > 0:
				samples[i] = samples[i][:s.Iterations]
			}
		}
	}
	for i := range results {
		if works(results[i]) {
			results[i].setSamples(samples[i])
		}
	}
	return nil
}

// errFailed ends a comparison, one side of which has had its failure recorded.
var errFailed = errors.New("a library failed")
