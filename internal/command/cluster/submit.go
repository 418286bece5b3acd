package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/executor/slurm"
	"gemmtune/pipeline"
	"gemmtune/stages"
)

// submitter follows one run.
type submitter struct {
	state
	folder
	log    *progress.Log
	stderr io.Writer
}

// Execute is pipeline.Execute on a cluster. Where an earlier call with these settings died, it takes over its jobs.
func Execute(ctx context.Context, settings pipeline.Settings, stdout, stderr io.Writer) error {
	settings, err := settings.Normal(stages.All())
	if err != nil {
		return err
	}
	if _, err := os.Stat(settings.LogPath); err != nil {
		return fault.Input("cannot read the log: %w", err)
	}
	work := layout.Work(settings.WorkDir)
	s := &submitter{folder: folderOf(work), log: progress.New(stderr), stderr: stderr}
	s.state = state{Settings: settings, ID: strings.ToLower(rand.Text()[:10]), Step: prepare, Clusters: slurm.Clusters(settings.Slurm)}
	if settings.DryRun {
		_, err := fmt.Fprintf(stdout, "would submit three jobs, the second as an array, each like this:\n%s\n", shell.Join(s.job(0).Sbatch()...))
		return err
	}
	if _, err := s.job(0).Tasks(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(work.State(), 0o777); err != nil {
		return fmt.Errorf("cannot use the work folder: %w", err)
	}
	// The folder's own lock is for the jobs.
	lock := flock.New(string(s.folder) + ".lock")
	if held, err := lock.TryLock(); err != nil {
		return fmt.Errorf("cannot lock the work folder: %w", err)
	} else if !held {
		return fmt.Errorf("another gemmtune is following the jobs of %s; wait for it, or use another folder", work)
	}
	defer lock.Close()
	if err := s.attach(ctx); err != nil {
		return err
	}
	r, err := s.steps(ctx)
	if ctx.Err() != nil {
		return s.cancel(ctx)
	} else if err != nil {
		return err
	}
	if _, err := stdout.Write(r.Output); err != nil {
		return err
	}
	return errors.Join(r.err(), os.RemoveAll(string(s.folder)))
}

func (r report) err() error {
	switch r.Status {
	case 0:
		return nil
	case fault.ExitInput:
		return fault.Input("%s", r.Error)
	case fault.ExitGate:
		return fault.Gate("%s", r.Error)
	}
	return errors.New(r.Error)
}

// attach takes over the run that is under way, or begins one.
func (s *submitter) attach(ctx context.Context) error {
	old, err := load[state](s.folder.state())
	old.Settings.Verbose = s.Settings.Verbose // It changes no result.
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case old.Settings != s.Settings:
		if tasks, err := old.job(0).Tasks(ctx); err != nil {
			return err
		} else if !allEnded(tasks) {
			return fmt.Errorf("the job %s of a run with other settings has not ended; repeat that run's command, or run `%s`",
				old.name(), shell.Join(old.job(0).Scancel()...))
		}
	case s.succeeded(old): // That may be long ago, and the log may have changed since.
		s.Redone = true
	default:
		s.state = old
		s.log.Printf("slurm: re-attached to %s", s.name())
		return nil
	}
	// A copy in the work folder is within the nodes' reach, and no upgrade changes it during the run.
	program, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return err
	}
	return cmp.Or(os.RemoveAll(string(s.folder)), fileio.Write(s.program(), program), os.Chmod(s.program(), 0o755), s.save())
}

// succeeded reports whether a run's last job has left a report of success.
func (f folder) succeeded(s state) bool {
	r, err := load[report](f.report(s.Step, 0))
	return err == nil && s.Step != tuning && !r.Planned && r.Status == 0
}

func (s *submitter) save() error { return save(s.folder.state(), s.state) }

// steps goes through the jobs that are left, and gives the report of the last. After an error they can be taken over.
func (s *submitter) steps(ctx context.Context) (report, error) {
	for {
		tasks := 0
		if s.Step == tuning {
			p, err := load[plan](s.plan())
			if err != nil {
				return report{}, err
			}
			tasks = p.Parts
		}
		job := s.job(tasks)
		if err := s.submit(ctx, job); err != nil {
			return report{}, err
		}
		ends, err := s.follow(ctx, job)
		if err != nil {
			return report{}, err
		}
		next := finish
		s.Ends = ends
		if s.Step != tuning {
			r, err := load[report](s.report(s.Step, 0))
			if err != nil {
				r = report{Status: fault.ExitFailed, Error: "the job " + s.name() + " failed: " + unreported(ends, 0, job.Log(0)).Error()}
			}
			if !r.Planned {
				return r, nil
			}
			next = tuning
		}
		s.Step, s.Submitted = next, false
		if err := s.save(); err != nil {
			return report{}, err
		}
	}
}

// submit asks Slurm first, since the last submitter may have died between sbatch and its note of that.
func (s *submitter) submit(ctx context.Context, job slurm.Job) error {
	if s.Submitted {
		return nil
	}
	known, err := job.Tasks(ctx)
	if err != nil {
		return err
	}
	if len(known) == 0 {
		if err := os.MkdirAll(filepath.Dir(job.Logs), 0o777); err != nil {
			return err
		}
		id, err := job.Submit(context.WithoutCancel(ctx)) // A job that arrived after its scancel would run on.
		if err != nil {
			return err
		}
		s.log.Printf("slurm: submitted %s as job %s; its logs are in %s", job.Name, id, filepath.Dir(job.Logs))
	}
	s.Submitted = true
	return s.save()
}

// cancel ends the job at hand, and waits a little for it to let go of the folder.
func (s *submitter) cancel(interrupted context.Context) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(interrupted), time.Minute)
	defer stop()
	if err := s.job(0).Cancel(ctx); err != nil {
		return fmt.Errorf("%w, but %s may still run: %w", interrupted.Err(), s.name(), err)
	}
	for ; ctx.Err() == nil; time.Sleep(firstPause) {
		if tasks, err := s.job(0).Tasks(ctx); err != nil || allEnded(tasks) {
			break
		}
	}
	return errors.Join(fmt.Errorf("interrupted, and %s was stopped; the same command goes on from here: %w", s.name(), interrupted.Err()),
		os.RemoveAll(string(s.folder)))
}
