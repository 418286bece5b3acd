package program

import (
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
	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/format/workload"
)

// Library is the built library of a work folder.
type Library struct {
	// env makes a program use every entry.
	env     Environment
	work    layout.Work
	backend string
	// vendor is nil for a library that is preloaded.
	vendor backend.VendorLoaded
}

// OpenLibrary goes by the library's manifest, so it needs no device, and works on a folder that was copied.
func OpenLibrary(dir string) (Library, error) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return Library{}, err
	}
	work := layout.Work(path)
	manifest, err := backend.ReadManifest(work)
	if err != nil {
		return Library{}, err
	}
	notBuilt := fault.Input("%s holds no built library; make one with `gemmtune %[1]s LOG_PATH`", dir)
	if manifest.Backend == "" {
		return Library{}, notBuilt
	}
	driver, err := registry.Find(manifest.Backend)
	if err != nil {
		return Library{}, err
	}
	l := Library{work: work, backend: manifest.Backend}
	l.vendor, _ = driver.(backend.VendorLoaded)
	files, _ := layout.Files(work.Library())
	shared := filepath.Join(work.Library(), shim.LibraryFile)
	switch {
	case l.vendor != nil && slices.ContainsFunc(files, catalog.IsMain):
		l.env = assignments(l.vendor.LibraryVariables(work.Library()))
	case l.vendor == nil && slices.Contains(files, shared):
		if l.env, err = preload(shared); err != nil {
			return l, err
		}
	default:
		return l, notBuilt
	}
	return l, l.checkResults()
}

// WorkDir is the absolute path of the library's work folder.
func (l Library) WorkDir() string { return l.work.Path() }

// checkResults refuses a library that validate found wrong.
func (l Library) checkResults() error {
	_, err := backend.LibraryVerdict(l.work)
	return err
}

// without makes a program use the library, less the entries with some names.
func (l Library) without(off []string) Environment {
	if len(off) == 0 {
		return l.env
	}
	return append(slices.Clone(l.env), Variable{Name: shim.OffVariable, Value: strings.Join(off, ","), Prepend: true})
}

// untuned takes away a tuned library that our own environment has, as after `exec --print`.
func (l Library) untuned() Environment {
	preloads := strings.FieldsFunc(os.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ' ' || r == ':' })
	preloads = slices.DeleteFunc(preloads, func(path string) bool { return filepath.Base(path) == shim.LibraryFile })
	env := Environment{{Name: "LD_PRELOAD", Value: strings.Join(preloads, ":"), Unset: len(preloads) == 0}, {Name: shim.OffVariable, Unset: true}}
	if l.vendor != nil && os.Getenv(l.env[0].Name) == l.env[0].Value {
		for _, v := range l.env {
			env = append(env, Variable{Name: v.Name, Unset: true})
		}
	}
	return env
}

// origin is what the folder's log said of its program.
func (l Library) origin() workload.Origin {
	problems, _ := fileio.ReadJSON[backend.Problems](l.work.Problems())
	return problems.Origin
}
