package program

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// Recording is one run of `gemmtune record`.
type Recording struct {
	Command []string
	// Output is the path of the log.
	Output string
	// Backend is the one whose calls are wanted, or auto for the one that does the most work.
	Backend string
	Log     *progress.Log
	Streams Streams
	// extraHooks let a test add calls to the recorder.
	extraHooks []cc.Unit
}

// Run runs the command and writes its log, however it ends. A command that fails gives an *Ended.
func (r Recording) Run(ctx context.Context) error {
	if err := registry.CheckChoice(r.Backend); err != nil {
		return err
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
	if r.vendor() == nil {
		if err := r.preloadRecorder(ctx, w); err != nil {
			return err
		}
	}
	for name, vendor := range registry.Implementing[backend.VendorLoaded]() {
		if r.Backend != name && r.Backend != registry.Auto {
			continue
		}
		if err := w.listen(name, vendor); err != nil {
			return err
		}
	}
	return run(r.Command, w.env, r.Streams, func(wall time.Duration, ended error) error {
		s, err := w.finish(ctx)
		if err != nil {
			return err
		}
		origin, err := r.origin(w, s, wall)
		if err != nil {
			return err
		}
		return r.writeResult(s, origin, ended)
	})
}

// vendor is nil unless the calls wanted are those of a vendor library that logs them itself.
func (r Recording) vendor() backend.VendorLoaded {
	driver, _ := registry.Find(r.Backend)
	vendor, _ := driver.(backend.VendorLoaded)
	return vendor
}

// preloadRecorder builds the recorder, with the hooks of every back end that has some, and has it loaded.
func (r Recording) preloadRecorder(ctx context.Context, w *watch) error {
	cache, err := os.UserCacheDir()
	cache = filepath.Join(cache, "gemmtune")
	if err != nil || checkWritable(filepath.Join(cache, "recorder")) != nil {
		cache = w.dir // Containers and batch jobs often have no home.
	}
	compiler, err := cc.Find(ctx, cache)
	if err != nil {
		return err
	}
	hooks := slices.Clone(r.extraHooks)
	for _, driver := range registry.Implementing[backend.Preloaded]() {
		hooks = append(hooks, driver.RecorderHooks()...)
	}
	recorder, err := shim.BuildRecorder(ctx, compiler, hooks)
	if err != nil {
		return err
	}
	if w.env, err = preload(recorder); err != nil {
		return err
	}
	return errors.Join(w.count(shim.RecordVariable), w.profile())
}

// origin describes the run, and scales its problems' times so that they add up to its wall time in GEMMs.
func (r Recording) origin(w *watch, s observed, wall time.Duration) (workload.Origin, error) {
	const longestCommand = 2000
	origin := workload.Origin{
		Backend: r.Backend, WallSeconds: wall.Seconds(), Program: fmt.Sprintf("%.*s", longestCommand, shell.Join(r.Command...)),
	}
	if r.Backend == registry.Auto {
		origin.Backend = s.busiest()
	}
	driver, _ := registry.Find(origin.Backend)
	if _, timed := driver.(backend.Preloaded); !timed {
		return origin, nil
	}
	profile, err := tally.ReadProfile(w.profilePath(), origin.Backend)
	if err != nil {
		return origin, err
	}
	origin.GEMMSeconds = min(profile.GEMMTime, wall).Seconds()
	jobs, sum := s.Calls[origin.Backend].Jobs, 0.0
	for _, j := range jobs {
		sum += j.RecordedSeconds
	}
	if sum > origin.GEMMSeconds {
		for i := range jobs {
			jobs[i].RecordedSeconds *= origin.GEMMSeconds / sum
		}
	}
	origin.Threads = usualThreads(jobs)
	if len(profile.Libraries) == 0 {
		return origin, nil
	}
	library := profile.Libraries[0]
	origin.BLAS, origin.Product = library.Path, library.Product
	if finder, ok := driver.(backend.DependencyFinder); ok {
		origin.Needs, origin.Variables = finder.Dependencies(library.Path, library.Loaded, library.Variables)
	}
	_ = origin.Vouch() // Without a cache, tuning asks for --reference instead.
	for _, other := range profile.Libraries[1:] {
		r.Log.Printf("gemmtune: the program also calls %s; the reference is %s, which took more time", other.Path, origin.BLAS)
	}
	return origin, nil
}

// usualThreads gives the threads with which the jobs spent most time, and leaves only other numbers in the jobs.
func usualThreads(jobs []gemm.Job) (usual int) {
	seconds := map[int]float64{}
	for _, j := range jobs {
		seconds[j.RecordedThreads] += j.RecordedSeconds
		if seconds[j.RecordedThreads] >= seconds[usual] {
			usual = j.RecordedThreads
		}
	}
	for i, j := range jobs {
		if j.RecordedThreads == usual {
			jobs[i].RecordedThreads = 0
		}
	}
	return usual
}

func (r Recording) writeResult(s observed, origin workload.Origin, ended error) error {
	backend := origin.Backend
	if err := s.writeLog(r.Output, origin); err != nil {
		return err
	}
	calls, found := s.Calls[backend]
	if found {
		r.Log.Printf("gemmtune: recorded %s on %s in %s", describe(calls.Jobs), backend, r.Output)
	} else {
		r.Log.Warnf("no GEMM call was seen, so %s has nothing to tune: %s", r.Output, r.likelyCause(s, ended))
	}
	s.printUntunable(r.Log, backend)
	for _, name := range slices.Sorted(maps.Keys(s.Calls)) {
		if name != backend {
			r.Log.Printf("gemmtune: %s on %s are in the log as comments; to tune those, record with --backend %[2]s", describe(s.Calls[name].Jobs), name)
		}
	}
	if found {
		r.Log.Printf("gemmtune: %s", describeGEMMShare(origin))
	}
	return nil
}

// describeGEMMShare says what share of a run was in GEMMs.
func describeGEMMShare(o workload.Origin) string {
	ran := fmt.Sprintf("the program ran for %.3g s", o.WallSeconds)
	switch share := o.GEMMShare(); {
	case share == nil:
		return ran + "; its calls were not timed, so the report estimates their share from the reference's timings"
	case *share > 0.99:
		return ran + ", over 99% of it in GEMMs"
	default:
		return fmt.Sprintf("%s, %.2g%% of it in GEMMs, so faster GEMMs can make it at most %.2fx as fast", ran, 100**share, 1/(1-*share))
	}
}

const notLoaded = "it is linked statically or set-user-ID, or it ran in a container or on another machine"

func (r Recording) likelyCause(s observed, ended error) string {
	switch {
	case ended != nil:
		return ended.Error() + ", perhaps before its first GEMM"
	case len(s.Calls) > 0:
		return "the program's GEMMs do not run on " + r.Backend
	case r.vendor() != nil:
		return r.vendor().EmptyLogCause()
	case s.Processes == 0:
		return "the program did not load the recorder; " + notLoaded
	}
	return "the program may have its BLAS linked in statically or look it up with dlsym, use other routines (trsm, herk) or other " +
		"libraries (oneDNN, Eigen, Triton), call LAPACK inside OpenBLAS or MKL, whose GEMMs stay in that library, " +
		"or start its workers without LD_PRELOAD. JAX is never seen: XLA compiles most GEMMs itself, and looks cuBLAS up with " +
		"dlsym for the rest. XLA_FLAGS=--xla_gpu_enable_triton_gemm=false with cuBLAS's own log lists their sizes (docs/cuda.md)"
}
