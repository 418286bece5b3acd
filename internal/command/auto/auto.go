// Package auto takes a program through record, the pipeline and try, and skips what is done already.
package auto

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/command/program"
	"gemmtune/internal/report"
	"gemmtune/internal/report/tried"
	"gemmtune/pipeline"
)

// The steps before and after the pipeline's stages, as --until and --redo name them.
const (
	RecordStep = "record"
	TryStep    = "try"
)

// Run is one run of `gemmtune auto`.
type Run struct {
	// Settings have an absolute WorkDir and no log. Their Until and Redo may name our steps too.
	Settings pipeline.Settings
	// Try has everything but its library.
	Try program.Try
	// Pipeline runs the stages.
	Pipeline func(context.Context, pipeline.Settings) error
	// Out takes what a dry run would do.
	Out io.Writer
}

// PipelineSettings are the settings without the names of our steps.
func PipelineSettings(s pipeline.Settings) pipeline.Settings {
	for _, name := range []*string{&s.Until, &s.Redo} {
		if strings.EqualFold(*name, RecordStep) || strings.EqualFold(*name, TryStep) {
			*name = ""
		}
	}
	return s
}

// Execute gives what try measured, or nil where the settings stop before it.
func (r Run) Execute(ctx context.Context) (*report.Program, error) {
	work, log := layout.Work(r.Settings.WorkDir), r.Try.Log
	until, redo := strings.ToLower(r.Settings.Until), strings.ToLower(r.Settings.Redo)
	settings := PipelineSettings(r.Settings)
	settings.LogPath = work.RecordedLog()
	settings.BackendFlags().PreferQuickMethod()
	why := staleRecording(work, r.Try.Command)
	if redo == RecordStep {
		why = "--redo asks for it"
	}
	if settings.DryRun {
		return nil, r.dryRun(ctx, settings, why)
	}

	log.Printf("auto: `%s` will run several times: once to record its GEMMs and, after tuning, with and without the library",
		shell.Join(r.Try.Command...))
	if why == "" {
		log.Printf("record: up to date")
	} else if err := r.record(ctx, work, why); err != nil {
		return nil, err
	}
	if until == RecordStep {
		return nil, nil
	}
	if err := r.Pipeline(ctx, settings); err != nil || settings.Until != "" {
		return nil, err
	}
	last := tried.Read(work)
	if last != nil && redo == "" && slices.Equal(last.Command, r.Try.Command) && last.Metric == r.Try.Metric {
		log.Printf("try: up to date")
		return last, nil
	}
	measured, err := Try(ctx, work.Path(), r.Try)
	return &measured, err
}

func (r Run) dryRun(ctx context.Context, settings pipeline.Settings, whyRecord string) error {
	if whyRecord != "" {
		_, err := fmt.Fprintf(r.Out, "%-10s would run: %s\n%10s the stages and try follow from its log\n", RecordStep, whyRecord, "")
		return err
	}
	fmt.Fprintf(r.Out, "%-10s done\n", RecordStep)
	return r.Pipeline(ctx, settings)
}

func (r Run) record(ctx context.Context, work layout.Work, why string) error {
	r.Try.Log.Printf("record: running, since %s", why)
	input, err := r.Try.Input.Rewound()
	if err != nil {
		return err
	}
	recording := program.Recording{
		Command: r.Try.Command, Output: work.RecordedLog(), Backend: r.Settings.Backend, Log: r.Try.Log,
		// Standard output is for our results.
		Streams: program.Streams{In: input, Out: os.Stderr},
	}
	// Neither holds for another recording, nor for one that is cut short.
	if err := errors.Join(os.RemoveAll(fingerprintPath(work)), os.RemoveAll(work.Tried())); err != nil {
		return err
	}
	before := fingerprintOf(r.Try.Command)
	err = recording.Run(ctx)
	if ended := new(program.Ended); ctx.Err() != nil {
		return fmt.Errorf("interrupted; the same command records the program again: %w", ctx.Err())
	} else if errors.As(err, &ended) {
		return fmt.Errorf("record: %s, so nothing is tuned; mend it, and run the same command again", ended.Error())
	} else if err != nil {
		return err
	}
	return saveRecording(work, r.Try.Command, before)
}
