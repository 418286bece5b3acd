package pipeline

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
)

// record is what a stage last read and wrote. Paths are relative to the work folder.
type record struct {
	Inputs   parts             `json:"inputs"`
	Outputs  map[string]string `json:"outputs"`
	Editable []string          `json:"editable,omitempty"`
	// Pending is why the stage must run, whatever its inputs are.
	Pending string `json:"pending,omitempty"`
}

func recordPath(work layout.Work, stage Stage) string {
	return filepath.Join(work.State(), stage.Name()+".json")
}

// readRecord reports whether the stage has ever finished. A damaged record only costs a run of the stage.
func readRecord(work layout.Work, stage Stage) (r record, ran bool) {
	r, err := fileio.ReadJSON[record](recordPath(work, stage))
	if err != nil {
		return record{Pending: "its record is damaged"}, !errors.Is(err, fs.ErrNotExist)
	}
	return r, true
}

// markPending makes sure that a stage runs, even if this run does not get that far.
func markPending(work layout.Work, stage Stage, why string) error {
	r, ran := readRecord(work, stage)
	if !ran {
		return nil
	}
	r.Pending = why
	return fileio.WriteJSON(recordPath(work, stage), r)
}

// damage names the first output that is not as the stage left it, or gives "".
func (r record) damage(work layout.Work) string {
	for _, name := range slices.Sorted(maps.Keys(r.Outputs)) {
		if digest, err := fileio.Digest(work.Path(name)); err != nil {
			return name + " is missing"
		} else if digest != r.Outputs[name] {
			return name + " was altered"
		}
	}
	for _, name := range r.Editable {
		if _, err := os.Stat(work.Path(name)); err != nil {
			return name + " is missing"
		}
	}
	return ""
}

// commit records a finished stage, and deletes what it wrote last time and no longer writes.
func commit(work layout.Work, stage Stage, inputs parts, out Outputs) error {
	r := record{Inputs: inputs, Outputs: map[string]string{}, Pending: out.Pending}
	if out.Unfinished != nil {
		r.Pending = "its last run failed in part"
	}
	for _, path := range out.Editable {
		r.Editable = append(r.Editable, work.Rel(path))
	}
	for _, path := range out.Files {
		digest, err := fileio.Digest(path)
		if err != nil {
			return err
		}
		r.Outputs[work.Rel(path)] = digest
	}
	old, _ := readRecord(work, stage)
	for name, written := range old.Outputs {
		if _, kept := r.Outputs[name]; kept || !filepath.IsLocal(name) {
			continue
		}
		// A file with other content is no longer ours.
		if digest, _ := fileio.Digest(work.Path(name)); digest == written {
			if err := os.Remove(work.Path(name)); err != nil {
				return err
			}
		}
	}
	return fileio.WriteJSON(recordPath(work, stage), r)
}
