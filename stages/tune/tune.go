// Package tune runs the back end's tuner on the configs of a work folder.
//
// The configs are the whole of its work: their parameters are the space and their sizes the problems.
package tune

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/executor"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/pipeline"
)

// Stage is the tune stage.
type Stage struct {
	// Search takes the place of the search on this machine, where it is set.
	Search func(context.Context, *pipeline.Run, backend.TuneRequest) (backend.Tuning, error)
}

// Name implements pipeline.Stage.
func (Stage) Name() string { return "tune" }

// Inputs implements pipeline.Stage.
func (Stage) Inputs(run *pipeline.Run, f *pipeline.Fingerprint) {
	f.Machine()
	f.Value("--initialization", run.Settings.Initialization)
	f.Value("--no-ranges", strconv.FormatBool(run.Settings.NoRanges))
	f.Value("--vary", run.Settings.Vary)
	// The budget is no part of the fingerprint, since a smaller one has nothing to add. Zero is no limit.
	budget := run.Settings.Budget
	if last, err := fileio.ReadJSON[backend.Tuning](run.Work.Tuning()); err == nil && last.Budget != 0 && (budget == 0 || budget > last.Budget) {
		f.Reopen(fmt.Sprintf("--budget is larger than the last one, %s", last.Budget))
	}
	paths, err := layout.YAMLFiles(run.Work.Configs())
	f.Fail(err)
	f.Files(paths...)
}

// Run implements pipeline.Stage.
func (s Stage) Run(ctx context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	work, err := request(run)
	if err != nil {
		return pipeline.Outputs{}, err
	}
	if s.Search == nil {
		s.Search = search
	}
	tuning, err := s.Search(ctx, run, work)
	if err != nil {
		return pipeline.Outputs{}, err
	}
	tuning.Budget = run.Settings.Budget
	slices.SortFunc(tuning.Outcomes, func(a, b backend.Outcome) int { return gemm.HeavierFirst(a.Job, b.Job) })
	out := pipeline.Outputs{Files: []string{run.Work.Tuning()}, Unfinished: tuning.Failed, Pending: tuning.Pending}
	for _, name := range tuning.Logic {
		out.Files = append(out.Files, run.Work.Path(name))
	}
	return out, fileio.WriteJSON(run.Work.Tuning(), tuning)
}

func search(ctx context.Context, run *pipeline.Run, work backend.TuneRequest) (backend.Tuning, error) {
	if run.Settings.Devices == "" {
		return run.Backend.Tune(ctx, work)
	}
	devices, err := openDevices(ctx, run)
	if err != nil {
		return backend.Tuning{}, err
	}
	defer devices.Close()
	return devices.Tune(ctx, work)
}

func openDevices(ctx context.Context, run *pipeline.Run) (*executor.Devices, error) {
	s := run.Settings
	return executor.OpenDevices(ctx, s.Backend, s.BackendOptions(run.Log), s.Devices, run.Backend.Machine())
}

// Check refuses --devices that are absent or unlike, before anything is fetched.
func (Stage) Check(ctx context.Context, run *pipeline.Run) error {
	devices, err := openDevices(ctx, run)
	if err == nil {
		devices.Close()
	}
	return err
}

// Preview says what the configs, as they stand, leave to tune. After a change in the log, provision says it.
func (Stage) Preview(_ context.Context, run *pipeline.Run) ([]string, error) {
	if run.Waiting {
		return nil, nil
	}
	work, err := request(run)
	if err != nil {
		return nil, err
	}
	return run.Backend.Preview(work)
}

func request(run *pipeline.Run) (backend.TuneRequest, error) {
	configs, err := readConfigs(run.Work)
	if err != nil {
		return backend.TuneRequest{}, err
	}
	problems, err := fileio.ReadJSON[backend.Problems](run.Work.Problems())
	return backend.TuneRequest{Configs: configs, Logged: problems.Accepted(), Budget: run.Settings.Budget}, err
}

// Discard forgets the results, so that every problem is tuned anew.
func (Stage) Discard(run *pipeline.Run) error {
	paths, err := layout.Files(run.Work.Results())
	if err != nil {
		return err
	}
	for _, path := range append(paths, run.Work.Tuning()) {
		if path != run.Work.Tuning() && !layout.IsResult(filepath.Base(path)) {
			continue
		}
		if err := os.Remove(path); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return nil
}

// readConfigs reads the configs that have sizes.
func readConfigs(work layout.Work) ([]tensile.Config, error) {
	paths, err := layout.YAMLFiles(work.Configs())
	if err != nil {
		return nil, err
	}
	var configs []tensile.Config
	configOf := map[gemm.Problem]string{}
	for _, path := range paths {
		c, err := tensile.ReadConfig(path)
		if err != nil {
			return nil, err
		}
		jobs := c.Jobs()
		for _, j := range jobs {
			if other, twice := configOf[j.Problem]; twice {
				return nil, fault.Input("%s: %s is listed a second time, after %s; keep one of the two", path, j.Problem, other)
			}
			configOf[j.Problem] = path
		}
		if len(jobs) > 0 {
			configs = append(configs, c)
		}
	}
	return configs, nil
}
