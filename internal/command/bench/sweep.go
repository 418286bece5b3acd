// Package bench runs BLAS calls of many sizes on one or more libraries, checks them and times them side by side.
//
// A case that hangs, crashes or is wrong is a result like any other, and the sweep goes on.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/command/bench/plan"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm/blas"
)

// Run does all that the options ask for. Results go to out, and progress to errOut.
func Run(ctx context.Context, o Options, out, errOut io.Writer) error {
	s, err := o.settle()
	if err != nil {
		return err
	}
	s.log = progress.New(errOut)
	p, err := s.cases()
	if err != nil {
		return err
	}
	if s.EmitLog != "" {
		if err := s.emitLog(p.Cases); err != nil {
			return err
		}
	}
	if s.DryRun {
		return list(p, out)
	}
	file, err := s.openCSV()
	if err != nil {
		return err
	}
	m, err := s.open(ctx, p.Cases)
	if err != nil {
		return err
	}
	defer m.close()
	if s.old != nil {
		if err := s.old.match(s, m); err != nil {
			return err
		}
	}
	results, err := s.runAll(ctx, m, p.Cases, file, out)
	// What was measured before an interruption is still shown.
	if s.Peak {
		newTable(out, m, p.Cases).print(peaks(results))
	}
	fmt.Fprintln(out, tally(results, p))
	if s.Plot != "" {
		err = errors.Join(err, s.plot(m, results))
	}
	if err == nil && s.old != nil {
		fmt.Fprintln(out)
		err = s.old.judge(results, out)
	}
	return cmp.Or(err, verdict(results))
}

func (s settings) runAll(ctx context.Context, m *machine, cases []blas.Case, file *csvFile, out io.Writer) (all []result, err error) {
	var done atomic.Int64
	t := newTable(out, m, cases)
	if s.Peak {
		defer s.log.Bar("sweeping", func() float64 { return float64(done.Load()) / float64(len(cases)) })()
	}
	for i, c := range cases {
		if i > 0 {
			select {
			case <-time.After(s.SleepTime):
			case <-ctx.Done():
				return all, ctx.Err()
			}
		}
		results, err := s.runCase(ctx, m, c)
		for retry := 0; retry < retries && err == nil && s.old != nil && s.old.slower(results); retry++ {
			s.log.Printf("%s looks slower, and is timed again", c)
			m.close()
			results, err = s.runCase(ctx, m, c)
		}
		if err != nil {
			return all, fmt.Errorf("%s: %w", c, err)
		}
		all = append(all, results...)
		if err := file.add(m, results); err != nil {
			return all, err
		}
		done.Add(1)
		if !s.Peak {
			t.print(results)
		}
	}
	return all, nil
}

// cases are those of the lists, after those of the earlier sweep. That one alone needs no lists.
func (s settings) cases() (p plan.Plan, err error) {
	if s.old == nil {
		return s.sweep.Expand()
	}
	if s.Lists.Given() {
		p, err = s.sweep.Expand()
	}
	p.Cases = slices.Concat(s.old.cases, slices.DeleteFunc(p.Cases, func(c blas.Case) bool { return s.old.rows[c] != nil }))
	return p, err
}

func list(p plan.Plan, out io.Writer) error {
	var text strings.Builder
	for _, c := range p.Cases {
		text.WriteString(c.String() + "\n")
	}
	_, err := fmt.Fprintf(out, "%s%s%s\n", &text, english.Plural(len(p.Cases), "case", ""), skipped(p))
	return err
}

// emitLog writes the cases that the tuner takes.
func (s settings) emitLog(cases []blas.Case) error {
	var lines []string
	for _, c := range cases {
		if c.Routine == blas.GEMM {
			lines = append(lines, workload.BenchLine(c.Job())+"\n")
		}
	}
	if len(lines) == 0 {
		return fault.Input("--emit-log: only gemm can be tuned, and the sweep has none; add it to -f")
	} else if left := len(cases) - len(lines); left > 0 {
		s.log.Warnf("%s leaves out %s, since only gemm can be tuned", s.EmitLog, english.Plural(left, "case", ""))
	}
	return fileio.Write(s.EmitLog, []byte(strings.Join(lines, "")))
}

// verdict gives the exit status.
func verdict(results []result) error {
	has := func(statuses ...status) bool {
		return slices.ContainsFunc(results, func(r result) bool { return slices.Contains(statuses, r.status) })
	}
	switch {
	case has(wrong):
		return fault.Gate("a library gave a wrong result; --save-workspace incorrect keeps the operands")
	case has(hung, crashed):
		return errors.New("a case hung or crashed")
	case len(results) > 0 && !has(passed):
		return fmt.Errorf("no case could run: %s", results[0].reason)
	}
	return nil
}
