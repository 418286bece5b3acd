// Package cluster runs the pipeline on Slurm, over a work folder that the nodes share.
//
// A first job runs the stages until there is something to tune, an array tunes the parts, and a last job gathers them
// and runs the other stages. The submitter only follows the jobs, so it needs no device, and may die and come back.
package cluster

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/executor/slurm"
	"gemmtune/internal/gemm"
	"gemmtune/pipeline"
)

// step is one of the three jobs.
type step string

const (
	prepare step = "prepare"
	tuning  step = "tune"
	finish  step = "finish"
)

// folder holds what the submitter and the jobs tell each other. It lasts for one run, and so does the copy of the
// program that reads it: its files are no stored format.
type folder string

func folderOf(work layout.Work) folder { return folder(filepath.Join(work.State(), "slurm")) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }
func (f folder) program() string         { return f.path("gemmtune") }
func (f folder) state() string           { return f.path("state") }
func (f folder) plan() string            { return f.path("plan") }

func (f folder) report(s step, task int) string { return f.path(fmt.Sprint(s, "-", task)) }

// state is written by the submitter.
type state struct {
	Settings pipeline.Settings
	// ID tells this run's jobs from all others.
	ID   string
	Step step
	// Clusters are where the jobs go, or "" for the local cluster.
	Clusters string
	// Submitted says that Slurm has taken the step's job.
	Submitted bool
	// Redone says that --redo has had its effect in a run that nobody saw to its end.
	Redone bool
	// Ends are what Slurm last said of each task of the array.
	Ends []slurm.Task
}

func (s state) name() string { return "gemmtune-" + s.ID + "-" + string(s.Step) }

// job is the job of a step, with so many tasks if it is the array.
func (s state) job(tasks int) slurm.Job {
	work := layout.Work(s.Settings.WorkDir)
	f := folderOf(work)
	return slurm.Job{
		Options: s.Settings.Slurm, Clusters: s.Clusters, Name: s.name(), Array: tasks, Logs: work.Path("logs", "slurm", s.ID, string(s.Step)+"-"),
		Command: []string{f.program(), Command, string(f), string(s.Step)},
	}
}

// plan is the tuning that the first job found to do. It has the configs' text, so an edit cannot reach only some tasks.
type plan struct {
	// Settings have the back end and the budget settled.
	Settings pipeline.Settings
	Machine  backend.Machine
	Configs  []configText
	Logged   []gemm.Job
	Parts    int
}

type configText struct {
	Path string
	Text []byte
}

// report is how a task ended.
type report struct {
	// Status and Error are as for the program.
	Status int
	Error  string
	// Output is what the stages printed as their result.
	Output []byte
	// Planned says that the first job has left a plan.
	Planned bool
	// Tuning is a part's result, without its Failed.
	Tuning backend.Tuning
	Failed string
}

// save and load keep every field, also those that the stored formats leave out.
func save[T any](path string, value T) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return fileio.Write(path, data.Bytes())
}

func load[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is damaged (%w); cancel gemmtune's jobs with scancel and delete %s, which loses no result", path, err, filepath.Dir(path))
	}
	return value, err
}
