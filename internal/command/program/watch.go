package program

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/native/tally"
)

// watch counts the calls of a program, in a temporary folder.
type watch struct {
	dir string
	env Environment
	// counted says that there is a tally.
	counted bool
	// vendorLogs are by the name of their back end.
	vendorLogs map[string]vendorLog
}

func newWatch() (*watch, error) {
	dir, err := os.MkdirTemp("", "gemmtune-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w; set TMPDIR to one that can be written", err)
	}
	return &watch{dir: dir, vendorLogs: map[string]vendorLog{}}, nil
}

func (w *watch) close() {
	for _, log := range w.vendorLogs {
		log.pipe.Close()
	}
	os.RemoveAll(w.dir)
}

func (w *watch) tallyPath() string { return filepath.Join(w.dir, "tally") }

// count has the library that reads a variable keep a tally.
func (w *watch) count(variable string) error {
	w.env = append(w.env, Variable{Name: variable, Value: w.tallyPath()})
	w.counted = true
	return tally.Create(w.tallyPath())
}

func (w *watch) profilePath() string { return filepath.Join(w.dir, "profile") }

// profile has the recorder time the calls, and note the libraries that get them.
func (w *watch) profile() error {
	w.env = append(w.env, Variable{Name: shim.ProfileVariable, Value: w.profilePath()})
	return tally.CreateProfile(w.profilePath())
}

// listen turns on the log of a back end's vendor library.
func (w *watch) listen(name string, vendor backend.VendorLoaded) error {
	path := filepath.Join(w.dir, "log-"+name)
	log, err := openVendorLog(path, vendor)
	if err != nil {
		return err
	}
	w.vendorLogs[name] = log
	w.env = append(w.env, assignments(vendor.LogVariables(path))...)
	return nil
}

// observed is the calls of one run.
type observed struct {
	tally.Tally
	// vendorLines are the lines of the vendors' logs, by back end. The tally has their jobs too.
	vendorLines map[string][]string
}

// finish is for when the program has ended.
func (w *watch) finish(ctx context.Context) (s observed, err error) {
	s.Calls = map[string]tally.Calls{}
	s.vendorLines = map[string][]string{}
	if w.counted {
		if s.Tally, err = tally.Read(w.tallyPath()); err != nil {
			return s, err
		}
	}
	for name, log := range w.vendorLogs {
		lines, jobs, err := log.finish(ctx)
		if err != nil {
			return s, err
		}
		if len(lines) > 0 {
			s.vendorLines[name] = lines
			s.Calls[name] = tally.Calls{Jobs: jobs}
		}
	}
	return s, nil
}
