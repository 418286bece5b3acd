package pipeline

import (
	"gemmtune/internal/fileio"
	"gemmtune/internal/layout"
)

// Amend lets a command outside a run add a file to a finished stage's inputs. update writes the stage's outputs again
// from that file, and the stage still counts as done. Where the stage is not done, nothing happens: its next run reads
// the file. It needs no device.
func Amend(workDir string, stage Stage, input string, update func() error) error {
	work := layout.Work(workDir)
	held, err := lock(work)
	if err != nil {
		return err
	}
	defer held.Close()
	r, ran := readRecord(work, stage)
	if !ran || r.Pending != "" || r.damage(work) != "" {
		return nil
	}
	for name, recorded := range r.Inputs.Files {
		if digest, _ := fileio.Digest(work.Path(name)); digest != recorded && name != work.Rel(input) {
			return nil
		}
	}
	if err := update(); err != nil {
		return err
	}
	if r.Inputs.Files[work.Rel(input)], err = fileio.Digest(input); err != nil {
		return err
	}
	var out Outputs
	for name := range r.Outputs {
		out.Files = append(out.Files, work.Path(name))
	}
	for _, name := range r.Editable {
		out.Editable = append(out.Editable, work.Path(name))
	}
	return commit(work, stage, r.Inputs, out)
}
