package selection

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/timing"
)

// Tune searches what is left, confirms the winners, and writes the entries of those that beat the default.
func (t *Tuner) Tune(ctx context.Context, request backend.TuneRequest) (result backend.Tuning, err error) {
	problems, err := t.plan(request)
	if err != nil {
		return result, err
	}
	failures, err := t.route(ctx, problems)
	if err != nil {
		return result, err
	}
	if err := t.checkPrograms(problems); err != nil {
		return result, err
	}
	groups := t.groups(problems)
	t.tellOfSharedEntries(groups)
	more, err := t.runChunks(ctx, t.chunks(groups), request.Budget)
	if err != nil {
		return result, err
	}
	if failures = append(failures, more...); len(failures) > 0 {
		result.Failed = fmt.Errorf("AMD's programs failed %s; the same command tries again:\n%w", english.Plural(len(failures), "time", ""), errors.Join(failures...))
		if !slices.ContainsFunc(problems, func(p *problem) bool { return p.ranking != nil }) {
			return result, result.Failed
		}
	}
	if result.Logic, err = t.writeEntries(request.Configs, groups); err != nil {
		return result, err
	}
	t.addOutcomes(problems, &result)
	return result, nil
}

// checkPrograms warns of the problems that are skipped for want of a program, and fails where that leaves a whole run none.
func (t *Tuner) checkPrograms(problems []*problem) error {
	var missing []error
	skipped := map[error]int{}
	for _, p := range problems {
		if p.missing != nil && skipped[p.missing] == 0 {
			missing = append(missing, p.missing)
		}
		skipped[p.missing]++
	}
	if len(missing) > 0 && t.Part == "" && !slices.ContainsFunc(problems, (*problem).open) {
		return errors.Join(missing...)
	}
	for _, err := range missing {
		t.Log.Warnf("%s cannot be tuned: %s", english.Plural(skipped[err], "problem", ""), err)
	}
	return nil
}

func (t *Tuner) tellOfSharedEntries(groups []*group) {
	for _, l := range override.Libraries {
		shared := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return g.library != l || len(g.problems) == 1 })
		if len(shared) == 0 {
			continue
		}
		t.Log.Printf("tune: %s's override file cannot tell apart the problems of %s, such as the %d of %s; a winner is kept only if it serves them all",
			l, english.Plural(len(shared), "size", ""), len(shared[0].problems), shared[0].problems[0].Problem)
	}
}

// chunks divides the groups that have work left among the turns in which they are searched and confirmed. rocBLAS's
// programs take many problems of a kind at once, and hipblaslt-bench takes one.
func (t *Tuner) chunks(groups []*group) (chunks [][]*group) {
	for _, g := range groups {
		t.loadTrials(g)
		if _, onTrial := g.next(); !onTrial && len(g.unsearched()) == 0 {
			continue
		}
		at := slices.IndexFunc(chunks, func(chunk []*group) bool {
			return g.library == override.RocBLAS && chunk[0].library == g.library && len(chunk) < t.ChunkSize &&
				chunk[0].problems[0].Kind == g.problems[0].Kind
		})
		if at < 0 {
			chunks = append(chunks, []*group{g})
		} else {
			chunks[at] = append(chunks[at], g)
		}
	}
	return chunks
}

// runChunks starts no chunk but the first once the budget is spent. One that fails does not stop the others.
func (t *Tuner) runChunks(ctx context.Context, chunks [][]*group, budget time.Duration) (failures []error, err error) {
	start := time.Now()
	var done atomic.Int64
	defer t.Log.Bar("tune", func() float64 { return float64(done.Load()) / float64(max(1, len(chunks))) })()
	for i, chunk := range chunks {
		if i > 0 && budget > 0 && time.Since(start) >= budget {
			for _, g := range chunk {
				g.unfinished, g.retry = "the budget ended before its turn", true
			}
			continue
		}
		var unsearched []*problem
		for _, g := range chunk {
			unsearched = append(unsearched, g.unsearched()...)
		}
		t.Log.Stepf("tune: chunk %d/%d (%s, from %s)", i+1, len(chunks), chunk[0].library, chunk[0].problems[0].Problem)
		failed, err := t.search(ctx, unsearched)
		if err == nil {
			err = t.confirm(ctx, chunk)
		}
		if errors.As(err, new(timing.NoAnswer)) { // The groups say so, and are left for the next run.
			failed, err = append(failed, fmt.Errorf("  %w", err)), nil
			markUnconfirmed(chunk)
		}
		if err != nil {
			return nil, err
		}
		failures = append(failures, failed...)
		done.Add(1)
	}
	return failures, ctx.Err()
}

// markUnconfirmed gives up on the groups whose trial was cut short.
func markUnconfirmed(chunk []*group) {
	for _, g := range chunk {
		if s, found := g.next(); found {
			g.unfinished, g.retry = fmt.Sprintf("the trial of solution %d failed", s.Index), true
		}
	}
}
