package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/toolerror"
	"gemmtune/internal/executor"
	"gemmtune/internal/executor/slurm"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/pipeline"
	"gemmtune/stages"
	"gemmtune/stages/tune"
)

// Command is the hidden command that a job runs.
const Command = "slurm-task"

const defaultTasks = 4

// errPlanned stops the first job's pipeline at the tuning.
var errPlanned = errors.New("the tuning is left to the array")

// Task is the work of one job on its node. It leaves a report for the submitter, unless Slurm stops it.
func Task(ctx context.Context, dir, name string, index int, stderr io.Writer) error {
	f := folder(dir)
	s, err := load[state](f.state())
	if err != nil {
		return err
	}
	var r report
	if step(name) == tuning {
		log := progress.New(stderr)
		log.SetVerbose(true) // It goes to a file.
		r.Tuning, err = f.tunePart(ctx, index, log)
		if r.Tuning.Failed != nil {
			r.Failed, r.Tuning.Failed = r.Tuning.Failed.Error(), nil
		}
	} else {
		var out bytes.Buffer
		err = f.runStages(ctx, s, step(name), &out, stderr)
		r.Output = out.Bytes()
		r.Planned = errors.Is(err, errPlanned)
		if r.Planned {
			err = nil
		}
	}
	if ctx.Err() != nil {
		return errors.New("Slurm stopped the job") //nolint:staticcheck // It is a name.
	} else if err != nil {
		r.Status, r.Error = fault.ExitStatus(err), err.Error()
	}
	if unsaved := save(f.report(step(name), index), r); unsaved != nil || step(name) == tuning {
		return errors.Join(err, unsaved)
	}
	return nil // The submitter shows this job's log, and then its error.
}

// runStages runs the pipeline, with the step's own way to tune.
func (f folder) runStages(ctx context.Context, s state, at step, stdout, stderr io.Writer) error {
	all, settings := stages.All(), s.Settings
	tuner := slices.IndexFunc(all, func(stage pipeline.Stage) bool { return stage.Name() == tune.Stage{}.Name() })
	all[tuner] = tune.Stage{Search: f.writePlan}
	if s.Redone {
		settings.Redo = ""
	}
	if at == finish {
		p, err := load[plan](f.plan())
		if err != nil {
			return err
		}
		settings.Redo = ""
		settings.BackendFlags().SkipInstall()
		all[tuner] = gatherer{tune.Stage{Search: func(_ context.Context, run *pipeline.Run, request backend.TuneRequest) (backend.Tuning, error) {
			return f.gather(s, p, run, request)
		}}, p.Machine}
	}
	return pipeline.Execute(ctx, settings, all, stdout, stderr)
}

// gatherer is the tune stage of the last job.
type gatherer struct {
	tune.Stage
	machine backend.Machine
}

// Check keeps another kind of node from taking the folder for its own.
func (g gatherer) Check(_ context.Context, run *pipeline.Run) error {
	return sameNode(g.machine, run.Backend)
}

func sameNode(want backend.Machine, b backend.Backend) error {
	if err := executor.Alike(want, b.Machine()); err != nil {
		return fmt.Errorf("node %s: %w\nkeep the jobs on one kind of node, with --slurm-partition or a --constraint in --slurm-options",
			os.Getenv("SLURMD_NODENAME"), err)
	}
	return nil
}

func newPlan(run *pipeline.Run, request backend.TuneRequest) (plan, error) {
	p := plan{Settings: run.Settings, Machine: run.Backend.Machine(), Logged: request.Logged}
	p.Settings.BackendFlags().SkipInstall()
	p.Parts = len(executor.Split(request, cmp.Or(run.Settings.Slurm.Tasks, defaultTasks)))
	for _, c := range request.Configs {
		text, err := os.ReadFile(c.Path)
		if err != nil {
			return p, err
		}
		p.Configs = append(p.Configs, configText{c.Path, text})
	}
	return p, nil
}

func (f folder) writePlan(_ context.Context, run *pipeline.Run, request backend.TuneRequest) (backend.Tuning, error) {
	p, err := newPlan(run, request)
	if err != nil || p.Parts == 0 {
		return backend.Tuning{}, err
	}
	if _, err := run.Backend.Preview(request); err != nil { // A faulty config is told of once, not by every task.
		return backend.Tuning{}, err
	}
	return backend.Tuning{}, cmp.Or(save(f.plan(), p), errPlanned)
}

func (p plan) parts() ([]backend.TuneRequest, error) {
	request := backend.TuneRequest{Logged: p.Logged, Budget: p.Settings.Budget}
	for _, file := range p.Configs {
		c, err := tensile.ParseConfig(file.Path, file.Text)
		if err != nil {
			return nil, err
		}
		request.Configs = append(request.Configs, c)
	}
	return executor.Split(request, p.Parts), nil
}

func (f folder) tunePart(ctx context.Context, index int, log *progress.Log) (backend.Tuning, error) {
	p, err := load[plan](f.plan())
	if err != nil {
		return backend.Tuning{}, err
	}
	parts, err := p.parts()
	if err != nil {
		return backend.Tuning{}, err
	}
	b, err := registry.Open(ctx, p.Settings.Backend, p.Settings.BackendOptions(log))
	if err != nil {
		return backend.Tuning{}, err
	}
	defer b.Close()
	if err := sameNode(p.Machine, b); err != nil {
		return backend.Tuning{}, err
	}
	return b.Tune(ctx, parts[index])
}

func (f folder) gather(s state, p plan, run *pipeline.Run, request backend.TuneRequest) (backend.Tuning, error) {
	now, err := newPlan(run, request)
	if err != nil {
		return backend.Tuning{}, err
	}
	if !reflect.DeepEqual(now.Configs, p.Configs) || !slices.EqualFunc(now.Logged, p.Logged, func(a, b gemm.Job) bool { return a.Problem == b.Problem }) {
		return backend.Tuning{}, errors.New("the log or a config changed while the array ran; run the same command again, which keeps what was tuned")
	}
	parts := executor.Split(request, p.Parts)
	results := make([]executor.Result, len(parts))
	s.Step = tuning
	for i := range parts {
		r, err := load[report](f.report(tuning, i))
		results[i] = executor.Result{Name: fmt.Sprint("task ", i), Tuning: r.Tuning}
		if r.Failed != "" {
			results[i].Tuning.Failed = errors.New(r.Failed)
		}
		if log := s.job(p.Parts).Log(i); err != nil {
			results[i].Err = unreported(s.Ends, i, log)
		} else if r.Error != "" {
			results[i].Err = fmt.Errorf("%s\n    the whole log is %s", r.Error, log)
		}
	}
	return executor.Join(parts, results)
}

// unreported is the error of a task that left no report.
func unreported(ends []slurm.Task, index int, log string) error {
	how := "without a result"
	if at := slices.IndexFunc(ends, func(t slurm.Task) bool { return t.Index == index }); at >= 0 {
		how = fmt.Sprintf("as %s (%s)", ends[at].State, ends[at].Detail)
	}
	return toolerror.Log(context.Background(), fmt.Errorf("it ended %s; the same command goes on with its problems", how), log)
}
