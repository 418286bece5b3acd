package pipeline_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gemmtune/pipeline"
)

// userStage is a stage of another module. It names nothing internal, and uses what the released API lets it reach.
type userStage struct{ runs *int }

func (userStage) Name() string { return "count" }

func (userStage) Inputs(run *pipeline.Run, f *pipeline.Fingerprint) {
	f.Machine()
	f.Value("network", run.Settings.LogOptions().Network)
	f.File("log", run.Settings.LogPath)
}

func (s userStage) Run(_ context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	*s.runs++
	run.Log.Printf("on %s, after %d rows", run.Backend.Machine().Device, len(run.Earlier.Rows))
	if run.Settings.BackendOptions(run.Log).Origin.Threads != 1 {
		return pipeline.Outputs{}, errors.New("the options lack the log's origin")
	}
	path := run.Work.Path("count.txt")
	return pipeline.Outputs{Files: []string{path}}, os.WriteFile(path, nil, 0o666)
}

func TestAProgramWrittenAgainstTheReleasedAPI(t *testing.T) {
	dir := t.TempDir()
	s := pipeline.Settings{WorkDir: filepath.Join(dir, "work"), LogPath: filepath.Join(dir, "app.log"), Budget: time.Second, Threads: 1}
	s.Slurm.Tasks, s.ROCm.Client, s.Gate.Raw = 2, "NEW", false
	if err := os.WriteFile(s.LogPath, []byte("# gemmtune back end: cpu\n# gemmtune threads: 1\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if normal, err := s.Normal(nil); err != nil || normal == s || normal.ROCm.Client != "new" || normal.Backend != "auto" {
		t.Errorf("Normal gave %+v, %v", normal, err)
	}
	if err := errors.Join(s.Slurm.Check(), s.ROCm.Check(), s.Gate.Check()); err != nil {
		t.Error(err)
	}
	runs := 0
	for range 2 {
		if err := pipeline.Execute(t.Context(), s, []pipeline.Stage{userStage{&runs}}, io.Discard, io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	if runs != 1 {
		t.Errorf("the stage ran %d times, want once", runs)
	}
}
