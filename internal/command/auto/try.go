package auto

import (
	"context"
	"fmt"
	"path/filepath"

	"gemmtune/internal/base/layout"
	"gemmtune/internal/command/program"
	"gemmtune/internal/report"
	"gemmtune/pipeline"
	"gemmtune/stages/analyze"
)

// Try runs a try on a bundle or on a work folder's library. It puts the result at the head of a work folder's reports.
func Try(ctx context.Context, dir string, t program.Try) (measured report.Program, err error) {
	if t.Library, err = program.OpenLibrary(ctx, dir, t.Log); err != nil {
		return measured, err
	}
	measured, err = t.Run(ctx)
	if err != nil && ctx.Err() != nil {
		return measured, fmt.Errorf("interrupted; the same command measures the program from the start: %w", ctx.Err())
	} else if err != nil || t.WorkDir() == "" {
		return measured, err
	}
	work := layout.Work(t.WorkDir())
	err = pipeline.Amend(work.Path(), analyze.Stage{}, work.Tried(), func() error {
		r, err := report.ReadSummary(filepath.Join(work.Analysis(), report.SummaryFile))
		if err != nil {
			return err
		}
		r.Program = &measured
		_, err = r.Write(work.Analysis())
		return err
	})
	if err != nil {
		t.Log.Warnf("the reports get this result in the pipeline's next run, and not now: %v", err)
	}
	return measured, nil
}
