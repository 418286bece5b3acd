package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
)

const redoReason = "--redo asks for it"

// Execute runs the stages that are not done, in order. Results go to stdout, progress and warnings to stderr.
func Execute(ctx context.Context, settings Settings, stages []Stage, stdout, stderr io.Writer) error {
	settings, err := settings.Normal(stages)
	if err != nil {
		return err
	}
	if settings.WorkDir == "" || settings.LogPath == "" {
		return fault.Input("a run needs a work folder and a log")
	}
	if err := settings.checkGate(stages); err != nil {
		return err
	}
	work, log := layout.Work(settings.WorkDir), progress.New(stderr)
	log.SetVerbose(settings.Verbose)
	f, err := readFolder(work)
	if err != nil {
		return err
	}
	if _, err := os.Stat(settings.LogPath); err != nil {
		return fault.Input("cannot read the log: %w", err)
	}
	options := settings.BackendOptions(log)
	name, reason, err := registry.Choose(ctx, settings.Backend, f.Settings.Backend, options)
	if err != nil {
		return err
	}
	log.Printf("back end: %s (%s)", name, reason)
	settings.Backend = name
	run, err := open(ctx, settings, options)
	if err != nil {
		return err
	}
	defer run.Backend.Close()
	if settings.EmulateF32 && !backend.Emulating(run.Backend) {
		log.Warnf("--emulate-f32 has no effect on the %s; it needs the cuda back end and a Hopper GPU, such as the H100", run.Backend.Machine().Device)
	}
	if err := checkStages(ctx, run, upTo(stages, settings.Until)); err != nil {
		return err
	}
	if settings.DryRun {
		return dryRun(ctx, run, upTo(stages, settings.Until), stdout)
	}

	before := takeSnapshot(work, f, stages)
	held, err := lock(work)
	if err != nil {
		return err
	}
	defer held.Close()
	if settings.Redo != "" && settings.Redo != f.Redoing {
		if err := redo(run, stages); err != nil {
			return err
		}
	}
	f.Settings, f.Redoing = settings, settings.Redo
	if err := f.save(work); err != nil {
		return err
	}
	err = runStages(ctx, run, upTo(stages, settings.Until), stdout)
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted; the same command goes on from here: %w", ctx.Err())
	}
	if f.Redoing != "" {
		f.Redoing = ""
		err = errors.Join(err, f.save(work))
	}
	return errors.Join(err, before.undoIfRefused(err))
}

// checkStages asks the back end and the stages whether each can run.
func checkStages(ctx context.Context, run *Run, stages []Stage) error {
	for _, stage := range stages {
		if c, ok := run.Backend.(backend.Checker); ok {
			if err := c.Check(ctx, stage.Name()); err != nil {
				return err
			}
		}
		if c, ok := stage.(checker); ok {
			if err := c.Check(ctx, run); err != nil {
				return err
			}
		}
	}
	return nil
}

// open finds the machine. It writes nothing in the work folder, so it needs no lock.
func open(ctx context.Context, s Settings, options backend.Options) (*Run, error) {
	b, err := registry.Open(ctx, s.Backend, options)
	if err != nil {
		return nil, err
	}
	s.Budget = cmp.Or(s.Budget, b.DefaultBudget())
	return &Run{Settings: s, Work: layout.Work(s.WorkDir), Backend: b, Log: options.Log}, nil
}

// redo makes the stage that --redo names run again, and every later one.
func redo(run *Run, stages []Stage) error {
	first := slices.IndexFunc(stages, func(s Stage) bool { return s.Name() == run.Settings.Redo })
	reached := len(upTo(stages, run.Settings.Until))
	for i := first; i < len(stages); i++ {
		if err := markPending(run.Work, stages[i], redoReason); err != nil {
			return err
		}
		if d, ok := stages[i].(discarder); ok && i < reached {
			if err := d.Discard(run); err != nil {
				return err
			}
		}
	}
	return nil
}

// runStage runs one of the stages unless it is done.
func runStage(ctx context.Context, run *Run, stage Stage, stages []Stage) (Outputs, error) {
	s := planStage(run, stage)
	if err := cmp.Or(ctx.Err(), s.err); err != nil {
		return Outputs{}, err
	}
	if s.why == "" {
		run.Log.Printf("%s: up to date", stage.Name())
		return Outputs{}, nil
	}
	if s.ran {
		run.Log.Printf("%s: running, since %s", stage.Name(), s.why)
	} else {
		run.Log.Detailf("%s: running, since %s", stage.Name(), s.why)
	}
	start := time.Now()
	if err := markPending(run.Work, stage, "its last run did not finish"); err != nil {
		return Outputs{}, err
	}
	out, err := stage.Run(ctx, run)
	if err == nil && out.Rerun != "" {
		earlier := slices.IndexFunc(stages, func(s Stage) bool { return s.Name() == out.Rerun })
		if earlier < 0 {
			return out, fmt.Errorf("%s: the stage %s must run again, and is not among the stages", stage.Name(), out.Rerun)
		}
		if _, err := runStage(ctx, run, stages[earlier], stages); err != nil {
			return out, err
		}
		s = planStage(run, stage)
		out, err = out.Continue(ctx)
	}
	if err := cmp.Or(err, s.err); err != nil {
		return out, fmt.Errorf("%s: %w", stage.Name(), err)
	}
	if err := commit(run.Work, stage, s.inputs, out); err != nil {
		return out, err
	}
	run.Log.Printf("%s: done in %s", stage.Name(), time.Since(start).Round(100*time.Millisecond))
	return out, nil
}

func runStages(ctx context.Context, run *Run, stages []Stage, stdout io.Writer) error {
	if err := each(stages, func(p preparer) error { return p.Prepare(run) }); err != nil {
		return err
	}
	var unfinished error
	for i, stage := range stages {
		out, err := runStage(ctx, run, stage, stages)
		if err != nil {
			return err
		}
		if i == 0 {
			printForecast(run, stages[1:])
		}
		unfinished = errors.Join(out.Unfinished, unfinished)
	}
	if err := each(stages, func(c concluder) error { return c.Conclude(ctx, run) }); err != nil {
		return errors.Join(unfinished, err)
	}
	return errors.Join(unfinished, each(stages, func(p presenter) error { return p.Present(run, stdout) }))
}

// each calls the stages that have the methods of T, until one fails.
func each[T any](stages []Stage, call func(T) error) error {
	for _, stage := range stages {
		if t, ok := stage.(T); ok {
			if err := call(t); err != nil {
				return err
			}
		}
	}
	return nil
}
