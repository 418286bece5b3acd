package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/executor/slurm"
)

// step is the verdict on one stage.
type step struct {
	stage  Stage
	inputs parts
	ran    bool
	// why the stage must run; empty where it is done.
	why string
	// err is set where its inputs cannot be read.
	err error
}

func judge(run *Run, stage Stage) step {
	r, ran := readRecord(run.Work, stage)
	f := fingerprint(stage, run)
	if _, unseen := run.Backend.(elsewhere); unseen {
		f.parts.Values, f.reopened = r.Inputs.Values, ""
	}
	s := step{stage: stage, inputs: f.parts, ran: ran, err: f.err}
	switch {
	case s.err != nil:
		s.why = s.err.Error()
	case !ran:
		s.why = "it has not run yet"
	default:
		s.why = cmp.Or(r.Pending, s.inputs.changes(r.Inputs), r.damage(run.Work), f.reopened)
	}
	return s
}

// plan judges every stage before any runs. One that follows a stale stage counts as stale, though a run skips it
// if its inputs come out the same.
func plan(run *Run, stages []Stage) []step {
	var steps []step
	var waits string
	for _, stage := range stages {
		s := judge(run, stage)
		if stage.Name() == run.Settings.Redo {
			s.why, waits = redoReason, redoReason
		}
		s.why = cmp.Or(s.why, waits)
		if s.why != "" && waits == "" {
			waits = "it follows " + stage.Name()
		}
		steps = append(steps, s)
	}
	return steps
}

// upTo cuts the stages after the one of that name. No name is no cut.
func upTo(stages []Stage, name string) []Stage {
	if i := slices.IndexFunc(stages, func(s Stage) bool { return s.Name() == name }); i >= 0 {
		return stages[:i+1]
	}
	return stages
}

func dryRun(ctx context.Context, run *Run, stages []Stage, out io.Writer) error {
	for _, s := range plan(run, stages) {
		if s.err != nil {
			return s.err
		}
		if s.why == "" {
			fmt.Fprintf(out, "%-10s done\n", s.stage.Name())
			continue
		}
		fmt.Fprintf(out, "%-10s would run: %s\n", s.stage.Name(), s.why)
		if p, ok := s.stage.(previewer); ok {
			lines, err := p.Preview(ctx, run)
			if err != nil {
				return err
			}
			for _, line := range lines {
				fmt.Fprintf(out, "%10s %s\n", "", line)
			}
		}
		run.Waiting = true
	}
	return nil
}

// elsewhere is the back end of another machine, which status cannot ask. Stages are judged by their files alone.
type elsewhere struct{ backend.Backend }

func (elsewhere) Machine() backend.Machine { return backend.Machine{} }
func (elsewhere) Close() error             { return nil }

// Status prints whether each stage of a work folder is done, stale or still to do, under the settings of its last run.
func Status(ctx context.Context, workDir string, stages []Stage, stdout, stderr io.Writer) error {
	settings, err := Settings{WorkDir: workDir}.Normal(stages)
	if err != nil {
		return err
	}
	work := layout.Work(settings.WorkDir)
	f, err := readFolder(work)
	if err != nil {
		return err
	}
	if f.Format == 0 {
		return fault.Input("%s is not a work folder; make one with `gemmtune %[1]s LOG_PATH`", workDir)
	}
	f.Settings.WorkDir = settings.WorkDir
	run := &Run{Settings: f.Settings, Work: work, Backend: elsewhere{}, Log: progress.New(stderr)}
	if f.Settings.Executor == slurm.Name {
		run.Log.Printf("the last run was on Slurm, so a change in its nodes' devices or tools does not show here")
	} else if run, err = open(ctx, f.Settings, run.Log); err != nil {
		return err
	}
	defer run.Backend.Close()
	for _, s := range plan(run, stages) {
		state := "stale: " + s.why
		if !s.ran {
			state = "to do"
		} else if s.why == "" {
			state = "done"
		}
		fmt.Fprintf(stdout, "%-10s %s\n", s.stage.Name(), state)
	}
	return nil
}
