package program

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"gemmtune/internal/cc"
	"gemmtune/internal/fault"
	"gemmtune/internal/progress"
	"gemmtune/internal/shim"
	"gemmtune/internal/workload"
)

// Back ends, as logs name them.
const (
	auto = "auto"
	rocm = "rocm"
)

// Recording is one run of `gemmtune record`.
type Recording struct {
	Command []string
	// Output is the path of the log.
	Output string
	// Backend is the one whose calls are wanted, or auto for the one that does the most work.
	Backend string
	// Hooks are the recorder's units.
	Hooks []cc.Unit
	Log   *progress.Log
}

// Run runs the command and writes its log, however it ends. A command that fails gives an *Ended.
func (r Recording) Run(ctx context.Context) error {
	if !slices.Contains([]string{auto, "cpu", "cuda", rocm}, r.Backend) {
		return fault.Input("--backend is %q; use auto, cpu, cuda or rocm", r.Backend)
	}
	if _, err := find(r.Command[0]); err != nil {
		return err
	}
	if err := checkWritable(r.Output); err != nil {
		return err
	}
	w, err := newWatch()
	if err != nil {
		return err
	}
	defer w.close()
	if r.Backend != rocm {
		if err := r.hook(ctx, w); err != nil {
			return err
		}
	}
	if r.Backend == rocm || r.Backend == auto {
		if err := w.listen(); err != nil {
			return err
		}
	}
	return run(r.Command, w.env, func(ended error) error {
		s, err := w.finish(ctx)
		if err != nil {
			return err
		}
		return r.conclude(s, ended)
	})
}

// hook builds the recorder and has it loaded.
func (r Recording) hook(ctx context.Context, w *watch) error {
	cache, err := os.UserCacheDir()
	if cache = filepath.Join(cache, "gemmtune"); err != nil || checkWritable(filepath.Join(cache, "recorder")) != nil {
		cache = w.dir // Containers and batch jobs often have no home.
	}
	compiler, err := cc.Find(ctx, cache)
	if err != nil {
		return err
	}
	recorder, err := shim.BuildRecorder(ctx, compiler, r.Hooks)
	if err != nil {
		return err
	}
	if w.env, err = preload(recorder); err != nil {
		return err
	}
	return w.count(shim.RecordVariable)
}

// blasName tells a BLAS from a large library that has one inside, which tuning could not load again and again.
var blasName = regexp.MustCompile(`blas|blis|mkl`)

func (r Recording) conclude(s seen, ended error) error {
	backend := r.Backend
	if backend == auto {
		backend = s.busiest()
	}
	origin := workload.Origin{Backend: backend}
	if backend == "cpu" && blasName.MatchString(filepath.Base(s.BLAS)) {
		origin.BLAS = s.BLAS
		_ = origin.Vouch() // Without a cache, tuning asks for --reference instead.
	}
	if err := s.writeLog(r.Output, origin); err != nil {
		return err
	}
	if calls, found := s.Calls[backend]; found {
		r.Log.Printf("gemmtune: recorded %s on %s in %s", describe(calls.Jobs), backend, r.Output)
	} else {
		r.Log.Warnf("no GEMM call was seen, so %s has nothing to tune: %s", r.Output, r.likelyCause(s, ended))
	}
	s.sayOthers(r.Log, backend)
	for _, name := range slices.Sorted(maps.Keys(s.Calls)) {
		if name != backend {
			r.Log.Printf("gemmtune: %s on %s are in the log as comments; to tune those, record with --backend %[2]s", describe(s.Calls[name].Jobs), name)
		}
	}
	return nil
}

const notLoaded = "it is linked statically or set-user-ID, or it ran in a container or on another machine"

func (r Recording) likelyCause(s seen, ended error) string {
	switch {
	case ended != nil:
		return ended.Error() + ", perhaps before its first GEMM"
	case len(s.Calls) > 0:
		return "the program's GEMMs do not run on " + r.Backend
	case r.Backend == rocm:
		return "the program may use hipBLASLt, not rocBLAS; for PyTorch set TORCH_BLAS_PREFER_HIPBLASLT=0"
	case s.Processes == 0:
		return "the program did not load the recorder; " + notLoaded
	}
	return "the program may have its BLAS linked in statically or look it up with dlsym, use other routines (gemv, syrk) or other " +
		"libraries (oneDNN, Eigen, hipBLASLt), or start its workers without LD_PRELOAD"
}
