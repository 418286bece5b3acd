package pipeline

import (
	"errors"
	"os"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
)

// snapshot is a work folder's state before a run. A run that names an unusable log, which is often a slip, is undone
// with it.
type snapshot struct {
	work    layout.Work
	existed bool
	folder  folder
	// first is the stage that reads the log, with its record.
	first  Stage
	record record
	ran    bool
}

func takeSnapshot(work layout.Work, f folder, stages []Stage) snapshot {
	s := snapshot{work: work, existed: exists(work.Path()), folder: f}
	if len(stages) > 0 {
		s.first = stages[0]
		s.record, s.ran = readRecord(work, s.first)
	}
	return s
}

// undoIfRefused restores the folder where a run ended because its first stage refused the input.
func (s snapshot) undoIfRefused(err error) error {
	if fault.ExitStatus(err) != fault.ExitInput {
		return nil
	}
	if now, ran := readRecord(s.work, s.first); ran && now.Pending == "" {
		return nil
	}
	if s.folder.Format != 0 {
		return s.restore()
	}
	if err := errors.Join(os.Remove(folderPath(s.work)), os.Remove(lockPath(s.work))); err != nil {
		return err
	}
	// These fail for a folder that holds anything else, which then stays.
	_ = os.Remove(s.work.State())
	if !s.existed {
		_ = os.Remove(s.work.Path())
	}
	return nil
}

func (s snapshot) restore() error {
	if !s.ran {
		return s.folder.save(s.work)
	}
	return errors.Join(s.folder.save(s.work), fileio.WriteJSON(recordPath(s.work, s.first), s.record))
}
