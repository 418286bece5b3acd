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

	"gemmtune/internal/command/bench/blas"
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
	// The terms that a check sums: all of a 256³ product before timing, and all of a 1024³ one in the verify mode.
	profileTerms = 1 << 24
	verifyTerms  = 1 << 30
)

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

// absorb records a failure of the case, and gives any other error back.
func (r *result) absorb(err error) error {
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
		*r = result{Case: c, library: l.answering(c), status: passed, share: math.NaN()}
		if r.reason = m.refuse(c); r.reason != "" {
			r.status = unsupported
		} else if err := r.absorb(s.firstCall(ctx, r, i)); err != nil {
			return nil, err
		}
	}
	var err error
	if s.Mode == modeProfile {
		err = s.profile(ctx, results)
	}
	for _, r := range results {
		if r.status == wrong {
			r.library.runner.Close() // It may have damaged its memory.
		}
	}
	return results, err
}

var notInName = regexp.MustCompile(`[^\w.+-]+`)

// firstCall makes the operands, calls the routine once, and checks and saves what it gave.
func (s settings) firstCall(ctx context.Context, r *result, index int) error {
	run := r.library.runner
	if err := run.Load(ctx, r.Case, s.data); err != nil {
		return err
	}
	seconds, err := run.Once(ctx)
	if err != nil {
		return err
	}
	if s.Mode == modeSingle {
		r.samples, r.seconds = 1, measure.Summary([]float64{seconds})
	} else if share, err := run.Verify(ctx, map[string]float64{modeProfile: profileTerms, modeVerify: verifyTerms}[s.Mode]); err == nil {
		r.share = share
	} else if err := r.absorb(err); err != nil || r.status != wrong {
		return err
	}
	if s.SaveWorkspace == "never" || s.SaveWorkspace == "incorrect" && r.status != wrong {
		return nil
	}
	if err := os.MkdirAll(s.WorkspaceDir, 0o777); err != nil {
		return err
	}
	return run.Save(ctx, notInName.ReplaceAllString(fmt.Sprint(r.Case, " ", index+1), "_"))
}

// profile times each library in turns with the first that works. One that is alone takes turns with itself.
func (s settings) profile(ctx context.Context, results []result) error {
	samples := make([][]float64, len(results))
	timer := func(i int) measure.Timer {
		return func(ctx context.Context) (float64, error) {
			seconds, err := results[i].library.runner.Sample(ctx)
			if err == nil {
				samples[i] = append(samples[i], seconds)
			} else if results[i].absorb(err) == nil {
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
		if r := &results[i]; works(*r) {
			r.samples, r.seconds = len(samples[i]), measure.Summary(samples[i])
		}
	}
	return nil
}

// errFailed ends a comparison, one side of which has had its failure recorded.
var errFailed = errors.New("a library failed")
