package tuner

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// programTime is how much of the program's time goes to a problem, in seconds: as recorded, or else by its calls.
func (u *unit) programTime() float64 {
	return cmp.Or(u.RecordedSeconds, float64(u.Calls)*cmp.Or(u.Seconds, u.estimate.Call.Seconds()))
}

func isRecorded(u *unit) bool { return u.RecordedSeconds > 0 }

func mostTimeFirst(a, b *unit) int { return cmp.Compare(b.programTime(), a.programTime()) }

func totalTime(units []*unit) (seconds float64) {
	for _, u := range units {
		seconds += u.programTime()
	}
	return seconds
}

// shareByTime divides a budget among problems in the order of their time. Two thirds go by time. The last third pays for
// the shortest pass of problems whose share would not, and the long passes get what is left of it. A problem that gets
// nothing has 0.
func shareByTime(queue []*unit, budget time.Duration) []time.Duration {
	total, shares, left := totalTime(queue), make([]time.Duration, len(queue)), budget
	for i, u := range queue {
		if share := time.Duration(float64(budget*2/3) * u.programTime() / total); share >= u.least()+overhead {
			shares[i] = share
			left -= share
		}
	}
	for i, u := range queue {
		if cost := u.least() + overhead; shares[i] == 0 && cost <= left {
			shares[i] = cost
			left -= cost
		}
	}
	return shares
}

// passesByTime is the first round where the log has times. Each problem takes all of its share before the next starts,
// so that a long tail of light ones cannot leave the heavy ones short. carried is what an interrupted run has spent.
func (t *Tuner) passesByTime(ctx context.Context, open []*unit, carried time.Duration) error {
	queue := slices.DeleteFunc(slices.Clone(open), (*unit).searched)
	slices.SortStableFunc(queue, mostTimeFirst)
	t.passes.Add(int64(len(open) - len(queue)))
	shares := shareByTime(queue, t.left()-carried)
	var promised time.Duration
	for _, share := range shares {
		promised += share
	}
	for i, u := range queue {
		promised -= shares[i]
		// What earlier passes left unused pays for problems that have no share.
		allowance := cmp.Or(shares[i], u.least()+overhead)
		room := t.left()
		if shares[i] == 0 {
			room -= promised
		}
		switch {
		case u.least() > t.Budget:
			t.skip(u, tooBig, t.Budget)
		case u.least() > room && i > 0:
			t.skip(u, ranOut, t.Budget)
		default:
			// Only a pass that runs late takes from the problems after it.
			allowance = max(u.least()+overhead, min(allowance, t.left()-promised))
			if err := t.passFor(ctx, u, t.capped(u, allowance), 2*(u.least()+overhead)); err != nil {
				return err
			}
			t.Log.Stepf("tune: %d/%d %s: %s", i+1, len(queue), u.Problem, u.summary())
		}
		t.passes.Add(1)
	}
	return nil
}

// passFor gives a problem its short pass, and a long one too where more than `least` of its allowance is left then.
func (t *Tuner) passFor(ctx context.Context, u *unit, allowance, least time.Duration) error {
	start := time.Now()
	if err := t.pass(ctx, u, allowance, true); err != nil {
		return err
	}
	if rest := allowance - time.Since(start); u.skipped == "" && !u.Settled && rest > least {
		return t.pass(ctx, u, rest, false)
	}
	return nil
}
