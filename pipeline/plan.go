package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/executor"
)

// step says whether one stage must run.
type step struct {
	stage  Stage
	inputs parts
	ran    bool
	// why the stage must run; empty where it is done.
	why string
	// err is set where its inputs cannot be read.
	err error
}

func planStage(run *Run, stage Stage) step {
	r, ran := readRecord(run.Work, stage)
	f := fingerprint(stage, run)
	if _, remote := run.Backend.(remoteBackend); remote {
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

// plan looks at every stage before any runs. One that follows a stale stage counts as stale, though a run skips it
// if its inputs come out the same.
func plan(run *Run, stages []Stage) []step {
	var steps []step
	var inherited string
	for _, stage := range stages {
		s := planStage(run, stage)
		if stage.Name() == run.Settings.Redo {
			s.why, inherited = redoReason, redoReason
		}
		s.why = cmp.Or(s.why, inherited)
		if s.why != "" && inherited == "" {
			inherited = "it follows " + stage.Name()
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

// remoteBackend is the back end of another machine, which status cannot ask. Stages are judged by their files alone.
type remoteBackend struct{ backend.Backend }

func (remoteBackend) Machine() backend.Machine { return backend.Machine{} }
func (remoteBackend) Close() error             { return nil }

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
		return notAWorkFolder(workDir)
	}
	f.Settings.WorkDir = settings.WorkDir
	run := &Run{Settings: f.Settings, Work: work, Backend: remoteBackend{}, Log: progress.New(stderr)}
	if cluster := executor.Cluster(f.Settings.Executor); cluster != "" {
		run.Log.Printf("the last run was on %s, so a change in its nodes' devices or tools does not show here", cluster)
	} else if run, err = open(ctx, f.Settings, f.Settings.BackendOptions(run.Log)); err != nil {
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
