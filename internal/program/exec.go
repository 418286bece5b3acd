package program

import (
	"context"
	"path/filepath"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/fault"
	"gemmtune/internal/fileio"
	"gemmtune/internal/layout"
	"gemmtune/internal/progress"
	"gemmtune/internal/shim"
	"gemmtune/internal/tensile/catalog"
	"gemmtune/internal/workload"
)

// Library is the built library of a work folder.
type Library struct {
	// Environment makes a program use it.
	Environment
	work layout.Work
	// tensile marks a library that rocBLAS loads. Any other is preloaded.
	tensile bool
}

// OpenLibrary goes by the library's files, so it needs no device, and works on a folder that was copied.
func OpenLibrary(dir string) (Library, error) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return Library{}, err
	}
	l := Library{work: layout.Work(path)}
	files, _ := layout.Files(l.work.Library())
	shared, header := filepath.Join(l.work.Library(), shim.LibraryFile), filepath.Join(l.work.Library(), shim.HeaderFile)
	switch {
	case slices.Contains(files, shared):
		if l.Environment, err = preload(shared); err != nil {
			return l, err
		}
	case slices.ContainsFunc(files, catalog.IsMain) && !slices.Contains(files, header):
		// On some GPUs rocBLAS would hand its GEMMs to hipBLASLt.
		l.tensile, l.Environment = true, Environment{{Name: "ROCBLAS_TENSILE_LIBPATH", Value: l.work.Library()}, {Name: "ROCBLAS_USE_HIPBLASLT", Value: "0"}}
	default:
		return l, fault.Input("%s holds no built library; make one with `gemmtune %[1]s LOG_PATH`", dir)
	}
	return l, l.checkResults()
}

// checkResults refuses a library that validate found wrong.
func (l Library) checkResults() error {
	timings, _ := fileio.ReadJSON[backend.Timings](l.work.TunedTimings())
	wrong := slices.IndexFunc(timings.Problems, func(s backend.Samples) bool { return s.Wrong != "" })
	if wrong < 0 {
		return nil
	}
	return fault.Gate("the library of %s gave a wrong result for %s, so it is not used; run the pipeline again with --redo=tune",
		l.work, timings.Problems[wrong].Problem)
}

// Execution is one run of `gemmtune exec`.
type Execution struct {
	Library
	Command []string
	// Stats asks for the hits and misses at the end, and Misses for a log of the misses at that path.
	Stats  bool
	Misses string
	Log    *progress.Log
}

// Run runs the command on the library. With nothing to count, the command takes the place of this process. Otherwise
// one that fails gives an *Ended.
func (e Execution) Run(ctx context.Context) error {
	if !e.Stats && e.Misses == "" {
		return become(e.Command, e.Environment)
	}
	if e.Misses != "" {
		if err := checkWritable(e.Misses); err != nil {
			return err
		}
	}
	w, err := newWatch()
	if err != nil {
		return err
	}
	defer w.close()
	if e.tensile {
		err = w.listen()
	} else {
		err = w.count(shim.StatsVariable)
	}
	if err != nil {
		return err
	}
	return run(e.Command, slices.Concat(e.Environment, w.env), func(error) error {
		s, err := w.finish(ctx)
		if err == nil && e.tensile {
			err = e.findHits(&s)
		}
		if err != nil {
			return err
		}
		return e.conclude(s)
	})
}

func (e Execution) conclude(s seen) error {
	name := s.busiest()
	if s.Processes == 0 && !e.tensile {
		e.Log.Warnf("the program did not load the library; %s", notLoaded)
	} else if e.Stats {
		e.Log.Printf("%s", statistics(s.Entries, s.Calls[name]))
		s.sayOthers(e.Log, name)
	}
	if e.Misses == "" {
		return nil
	}
	if err := s.writeLog(e.Misses, workload.Origin{Backend: name}); err != nil {
		return err
	}
	e.Log.Printf("gemmtune: the misses, %s, are in %s", describe(s.Calls[name].Jobs), e.Misses)
	return nil
}
