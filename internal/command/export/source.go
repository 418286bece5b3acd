package export

import (
	"path/filepath"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/command/bundle"
	"gemmtune/internal/command/program"
	"gemmtune/internal/report/tried"
)

// source is a work folder whose library may be exported.
type source struct {
	work   layout.Work
	driver backend.Driver
	files  backend.Checksums
	target bundle.Target
}

func openSource(dir string) (s source, err error) {
	if bundle.Is(dir) {
		return s, fault.Input("%s is a bundle; name the work folders that it was exported from", dir)
	}
	path, err := filepath.Abs(dir)
	if err != nil {
		return s, err
	}
	s.work = layout.Work(path)
	manifest, err := backend.ReadManifest(s.work)
	if err != nil {
		return s, err
	}
	if manifest.Backend == "" {
		return s, fault.Input("%s holds no built library; make one with `gemmtune run %s LOG_PATH`", dir, shell.Path(dir))
	}
	if s.driver, err = registry.Find(manifest.Backend); err != nil {
		return s, err
	}
	if err := s.checkBuild(manifest); err != nil {
		return s, err
	}
	if err := program.CheckEmulation(s.work, manifest); err != nil {
		return s, err
	}
	if checked, err := backend.LibraryVerdict(s.work); err != nil {
		return s, err
	} else if !checked {
		return s, fault.Input("the library of %s has not been validated; run `%s` first", s.work, s.work.RunCommand())
	}
	timings, err := fileio.ReadJSON[backend.Timings](s.work.TunedTimings())
	if err != nil {
		return s, fault.Input("%w; `%s` writes it anew", err, s.work.RunCommand())
	}
	s.files = manifest.Files
	s.target = bundle.Target{Name: filepath.Base(path), Backend: manifest.Backend, Machine: timings.Machine}
	s.target.Doubts = nil // They name files of the tuning machine.
	for _, samples := range timings.Problems {
		if samples.Emulation != nil {
			s.target.EmulationErrors = s.target.EmulationErrors.Worse(*samples.Emulation)
		}
	}
	off, whole := tried.TurnedOff(s.work)
	if whole {
		return s, fault.Gate("the library of %s made the program of the last `gemmtune try` slower; try again, or delete %s", s.work, s.work.Tried())
	}
	s.target.EntriesOff = off
	return s, nil
}

// checkBuild refuses a damaged library, and kernels that this gemmtune's run time may not suit.
func (s source) checkBuild(manifest backend.Manifest) error {
	theirs, ours := manifest.BuiltBy, backend.ThisBuilder(s.driver)
	_, relinked := s.driver.(backend.Relinker)
	switch {
	case manifest.Files == nil || theirs.Sources != ours.Sources:
		return fault.Input("another gemmtune built the library of %s; run `%s` first, on the machine that it was tuned on, which repeats no search",
			s.work, s.work.RunCommand())
	case relinked && theirs.Architecture != ours.Architecture:
		return fault.Input("the library of %s is for %s, and this machine is %s; export a bundle for each architecture, on a machine that has it",
			s.work, theirs.Architecture, ours.Architecture)
	}
	return backend.Damaged(s.work, manifest.Files.Check(s.work.Library()))
}
