package program

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/command/bundle"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
	"gemmtune/pipeline"
)

// Library is the built library of a work folder, or as much of a bundle as suits this machine.
type Library struct {
	// env makes a program use every entry.
	env Environment
	// work is "" for a bundle.
	work layout.Work
	// preloaded says that env has a libgemmtune.so. A bundle may have a vendor's library beside it.
	preloaded bool
	vendor    *vendorLibrary
	// stale says that a file is left out of env.
	stale bool
}

// vendorLibrary is one that a vendor's library loads.
type vendorLibrary struct {
	backend.VendorLibrary
	backend string
	driver  backend.VendorLoaded
	// tunedJobs gives those that it has entries for.
	tunedJobs func() ([]gemm.Job, error)
}

// OpenLibrary takes a work folder or a bundle. It goes by their manifests, so it needs no device and works on a copy.
func OpenLibrary(ctx context.Context, dir string, log *progress.Log) (Library, error) {
	if bundle.Is(dir) {
		return openBundle(ctx, dir, log)
	}
	path, err := filepath.Abs(dir)
	if err != nil {
		return Library{}, err
	}
	l := Library{work: layout.Work(path)}
	manifest, err := backend.ReadManifest(l.work)
	if err != nil {
		return l, err
	}
	notBuilt := fault.Input("%s holds no built library; make one with `gemmtune run %s LOG_PATH`", dir, shell.Path(dir))
	if manifest.Backend == "" {
		return l, notBuilt
	}
	driver, err := registry.Find(manifest.Backend)
	if err != nil {
		return l, err
	}
	if err := manifest.CheckIntact(l.work); err != nil {
		return l, err
	}
	if _, ok := driver.(backend.VendorLoaded); ok {
		err = l.addVendor(ctx, driver, l.work.Library(), func() ([]gemm.Job, error) { return backend.TunedJobs(l.work) }, log)
	} else {
		err = l.addPreloaded(l.work.Library())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return l, notBuilt
	} else if err != nil {
		return l, err
	}
	return l, l.checkResults(manifest, log)
}

// CheckEmulation refuses a library that was built under --emulate-f32, once the folder's last run no longer asks for that.
func CheckEmulation(work layout.Work, manifest backend.Manifest) error {
	if !manifest.EmulateF32 {
		return nil
	}
	// A copy of the library alone has no last run.
	if last, err := pipeline.LastSettings(work.Path()); err == nil && !last.EmulateF32 {
		return fault.Input("the library of %s was built with --emulate-f32, and the last run was without it; `%s` builds one that does not emulate",
			work, work.RunCommand())
	}
	return nil
}

// checkResults refuses a library that validate found wrong or that emulates unasked, and warns of one that is in doubt.
func (l Library) checkResults(manifest backend.Manifest, log *progress.Log) error {
	if err := CheckEmulation(l.work, manifest); err != nil {
		return err
	}
	checked, err := backend.LibraryVerdict(l.work)
	switch {
	case err != nil:
		return err
	case manifest.HasUnsafeThreads():
		log.Warnf("this library was built by gemmtune 44dbd11, whose threads can give wrong results; `%s` rebuilds it, and repeats no search",
			l.work.RunCommand())
	case !checked:
		log.Warnf("the library has not been validated; `%s` does that", l.work.RunCommand())
	}
	return nil
}

func (l *Library) addPreloaded(dir string) error {
	path := filepath.Join(dir, shim.LibraryFile)
	if _, err := os.Stat(path); err != nil {
		return err
	}
	env, err := preload(path)
	l.env, l.preloaded = append(l.env, env...), true
	return err
}

// addVendor leaves out the files that are stale on this machine.
func (l *Library) addVendor(ctx context.Context, driver backend.Driver, dir string, tunedJobs func() ([]gemm.Job, error), log *progress.Log) error {
	vendor := driver.(backend.VendorLoaded)
	opened, err := vendor.OpenLibrary(dir)
	if err != nil {
		return err
	}
	env := assignments(opened.Variables)
	for _, warning := range vendor.CheckLibrary(ctx, dir) {
		log.Warnf("%s", warning.Text)
		if warning.Variable != "" {
			env = slices.DeleteFunc(env, func(v Variable) bool { return v.Name == warning.Variable })
			l.stale = true
		}
	}
	l.env = append(l.env, env...)
	l.vendor = &vendorLibrary{VendorLibrary: opened, backend: driver.Name(), driver: vendor, tunedJobs: tunedJobs}
	return nil
}

// WorkDir is the absolute path of the library's work folder, or "" for a bundle.
func (l Library) WorkDir() string { return string(l.work) }

// without makes a program use the library, less the entries with some names.
func (l Library) without(off []string) Environment {
	if len(off) == 0 {
		return l.env
	}
	return append(slices.Clone(l.env), Variable{Name: shim.OffVariable, Value: strings.Join(off, ","), Prepend: true})
}

// untuned takes away a tuned library that our own environment has, as after `exec --print` or a bundle's env.sh.
func (l Library) untuned() Environment {
	preloads := strings.FieldsFunc(os.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ' ' || r == ':' })
	preloads = slices.DeleteFunc(preloads, func(path string) bool { return filepath.Base(path) == shim.LibraryFile })
	env := Environment{{Name: "LD_PRELOAD", Value: strings.Join(preloads, ":"), Unset: len(preloads) == 0}, {Name: shim.OffVariable, Unset: true}}
	if l.vendor == nil {
		return env
	}
	// Without a path into our folder, a setting is the user's own.
	ours := assignments(l.vendor.Variables)
	isSet := func(v Variable) bool { return os.Getenv(v.Name) == v.Value }
	if !slices.ContainsFunc(ours, func(v Variable) bool { return filepath.IsAbs(v.Value) && isSet(v) }) {
		return env
	}
	for _, v := range ours {
		if isSet(v) {
			env = append(env, Variable{Name: v.Name, Unset: true})
		}
	}
	return env
}

// origin is what the folder's log said of its program. A bundle does not keep that.
func (l Library) origin() workload.Origin {
	if l.work == "" {
		return workload.Origin{}
	}
	problems, _ := fileio.ReadJSON[backend.Problems](l.work.Problems())
	return problems.Origin
}
