package cluster

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/executor/slurm"
)

const (
	// The pause between questions grows from the first to the last, to spare a busy controller.
	firstPause, lastPause = 250 * time.Millisecond, 15 * time.Second
	// outage is how long the controller may stay silent.
	outage = 10 * time.Minute
	// lag is how long a shared file system may take to show a report.
	lag = time.Minute
)

func allEnded(tasks []slurm.Task) bool {
	return !slices.ContainsFunc(tasks, func(t slurm.Task) bool { return !t.Ended() })
}

// follow waits until a job has ended, and gives what Slurm last said of its tasks. It shows the log of a single job,
// and the states of an array's tasks.
func (s *submitter) follow(ctx context.Context, job slurm.Job) ([]slurm.Task, error) {
	var shown string
	var relayed int64
	start := time.Now()
	lastAnswer, lastRunning := start, start
	for {
		tasks, err := job.Tasks(ctx)
		status := describe(tasks)
		switch {
		case err == nil:
			lastAnswer = time.Now()
		case time.Since(lastAnswer) > outage:
			return nil, fmt.Errorf("%w\nthe jobs go on, and the same command re-attaches to them", err)
		default:
			status = "no answer: " + err.Error()
		}
		if status != shown && ctx.Err() == nil && (err != nil || !allEnded(tasks)) {
			s.log.Printf("slurm: %s: %s", s.Step, status)
			shown = status
		}
		if job.Array == 0 {
			relayed += relay(job.Log(0), relayed, s.stderr)
		}
		if err != nil || !allEnded(tasks) {
			lastRunning = time.Now()
		} else if !slices.ContainsFunc(tasks, s.reportIsLate) || time.Since(lastRunning) > lag {
			return tasks, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(firstPause+time.Since(start)/20, lastPause)):
		}
	}
}

// reportIsLate reports whether a task has written a report that this machine does not see yet.
func (s *submitter) reportIsLate(t slurm.Task) bool {
	_, err := os.Stat(s.report(s.Step, t.Index))
	return t.State == "COMPLETED" && err != nil
}

// describe counts the tasks in each state, as in "1 pending (Resources), 2 running".
func describe(tasks []slurm.Task) string {
	counts := map[string]int{}
	for _, t := range tasks {
		state := strings.ToLower(t.State)
		if t.State == "PENDING" && t.Detail != "None" {
			state += " (" + t.Detail + ")"
		}
		counts[state]++
	}
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[state], " ", state))
	}
	return strings.Join(parts, ", ")
}

// relay copies what a log has after an offset, and gives its length. A job that waits has no log yet.
func relay(path string, offset int64, out io.Writer) int64 {
	f, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer f.Close()
	n, _ := io.Copy(out, io.NewSectionReader(f, offset, 1<<62))
	return n
}
