package verify

import (
	"context"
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
	"gemmtune/internal/gemm"
)

// library is the libgemmtune.so of a work folder or of a bundle.
type library struct {
	// work is where the back end finds it.
	work    layout.Work
	backend string
	digest  string
	// targets are a bundle's for that back end.
	targets []bundle.Target
}

// openLibrary may use scratch as a work folder. asked is the value of --backend.
func openLibrary(ctx context.Context, dir, asked string, scratch layout.Work, log *progress.Log) (l library, err error) {
	if bundle.Is(dir) {
		l, err = openBundle(ctx, dir, asked, scratch, log)
	} else {
		l, err = openWorkFolder(dir)
	}
	if err != nil {
		return l, err
	}
	if l.digest, err = fileio.Digest(filepath.Join(l.work.Library(), shim.LibraryFile)); err != nil {
		return l, fault.Input("%s holds no %s; make one with `gemmtune run %s LOG_PATH` on a back end that builds one", dir, shim.LibraryFile, shell.Path(dir))
	}
	return l, nil
}

func openWorkFolder(dir string) (library, error) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return library{}, err
	}
	work := layout.Work(path)
	manifest, err := backend.ReadManifest(work)
	if err != nil {
		return library{}, err
	}
	return library{work: work, backend: manifest.Backend}, manifest.CheckIntact(work)
}

func openBundle(ctx context.Context, dir, asked string, scratch layout.Work, log *progress.Log) (library, error) {
	b, err := bundle.Read(dir)
	if err == nil {
		err = b.Check()
	}
	if err != nil {
		return library{}, err
	}
	name, err := bundleBackend(ctx, b, asked)
	if err != nil {
		return library{}, err
	}
	if err := checkVerifiable(name); err != nil {
		log.Printf("verify: all %d files of the bundle are intact", len(b.Files))
		return library{}, err
	}
	if names := b.Backends(); len(names) > 1 && asked == registry.Auto {
		log.Printf("verify: the bundle has entries for %s; --backend chooses whose to check", strings.Join(names, ", "))
	}
	if err := os.MkdirAll(scratch.Library(), 0o777); err != nil {
		return library{}, err
	}
	err = os.Symlink(b.Path(shim.LibraryFile), filepath.Join(scratch.Library(), shim.LibraryFile))
	return library{work: scratch, backend: name, targets: b.TargetsOf(name)}, err
}

// bundleBackend is the one that was asked for, or else the preferred one that verify can check here.
func bundleBackend(ctx context.Context, b bundle.Bundle, asked string) (string, error) {
	names := b.Backends()
	if asked != registry.Auto {
		if !slices.Contains(names, asked) {
			return "", fault.Input("the bundle has no entries for --backend %s, only for %s", asked, strings.Join(names, ", "))
		}
		return asked, nil
	}
	for _, driver := range slices.Backward(registry.All()) {
		if len(names) == 1 || !slices.Contains(names, driver.Name()) || checkVerifiable(driver.Name()) != nil {
			continue
		}
		if usable, _ := driver.Detect(ctx); usable {
			return driver.Name(), nil
		}
	}
	return names[0], nil
}

// bundleVerifier checks the entries that a bundle's library uses on this machine.
type bundleVerifier struct {
	backend.Verifier
	targets []bundle.Target
}

// fits tells for each target whether it is used here.
func (v bundleVerifier) fits() []bool {
	var tuned []backend.Machine
	for _, t := range v.targets {
		tuned = append(tuned, t.Machine)
	}
	return v.Verifier.(backend.Fitter).Fits(tuned)
}

// LibraryContents implements backend.ContentsLister. Of several entries for one problem, the library takes the first.
func (v bundleVerifier) LibraryContents() (all backend.Contents, _ error) {
	for i, fits := range v.fits() {
		if t := v.targets[i]; fits {
			emulated := slices.DeleteFunc(slices.Clone(t.Emulated), func(p gemm.Problem) bool { return slices.Contains(all.Entries, p) })
			all.Emulated = append(all.Emulated, emulated...)
			all.Entries = append(all.Entries, t.Entries...)
			all.Regions = append(all.Regions, t.Regions...)
		}
	}
	return all, nil
}

func (v bundleVerifier) Entries() (problems []gemm.Problem, _ error) {
	fits := v.fits()
	if !slices.Contains(fits, true) {
		return nil, fault.Input("no entry of the bundle fits this machine; its %s lists the machines that they were tuned on", bundle.ManifestFile)
	}
	listed := map[gemm.Problem]bool{}
	for i, t := range v.targets {
		for _, p := range t.Problems() {
			if fits[i] && !listed[p] {
				listed[p] = true
				problems = append(problems, p)
			}
		}
	}
	return problems, nil
}
