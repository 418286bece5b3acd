package pipeline

import (
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
)

// Amend lets a command outside a run change one input of a stage that has run. update writes the stage's outputs again
// from that file. A stage that was done still counts as done. It needs no device.
func Amend(workDir string, stage Stage, input string, update func() error) error {
	work := layout.Work(workDir)
	held, err := lock(work)
	if err != nil {
		return err
	}
	defer held.Close()
	r, ran := readRecord(work, stage)
	if !ran {
		return nil
	}
	intact := r.Pending == "" && r.damage(work) == "" && r.Inputs.Files != nil
	if err := update(); err != nil || !intact {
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
