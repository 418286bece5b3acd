package export

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/cc"
)

// oldestGlibc is the minor version of the oldest glibc 2 that the library is tested under.
const oldestGlibc = 28

// addSharedLibrary links one libgemmtune.so for all the sources that have one, and notes what each adds to it.
func (e Export) addSharedLibrary(ctx context.Context, d *draft, sources []*source) error {
	if !slices.ContainsFunc(sources, func(s *source) bool { return s.files[shim.LibraryFile].Bytes > 0 }) {
		return nil
	}
	scratch, err := os.MkdirTemp("", "gemmtune-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	compiler, err := cc.Find(ctx, cmp.Or(e.Cache, workCache(sources), scratch))
	if err != nil {
		return err
	}
	var objects []string
	for _, driver := range registry.All() {
		more, err := relink(ctx, compiler, driver, sources)
		if err != nil {
			return err
		}
		objects = append(objects, more...)
	}
	path, err := shim.Link(ctx, compiler, objects)
	if err != nil {
		return err
	}
	library, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	d.made[shim.LibraryFile], d.made[shim.HeaderFile] = library, shim.Sources.File(shim.HeaderFile)
	minor, err := neededGlibc(library)
	d.Architecture, d.Glibc = runtime.GOARCH, fmt.Sprint("2.", minor)
	if minor > oldestGlibc {
		e.Log.Warnf("this machine's compiler makes the library need glibc %s; for older machines, tune and export with another in the variable CC", d.Glibc)
	}
	return err
}

// workCache gives a work folder's cache, where the run time is compiled already, or "" where none can be written.
func workCache(sources []*source) string {
	for _, s := range sources {
		if unix.Access(s.work.Cache(), unix.W_OK) == nil {
			return s.work.Cache()
		}
	}
	return ""
}

// relink gives the objects for one back end's sources.
func relink(ctx context.Context, compiler cc.Compiler, driver backend.Driver, sources []*source) ([]string, error) {
	sources = slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.driver.Name() != driver.Name() })
	relinker, ok := driver.(backend.Relinker)
	if !ok || len(sources) == 0 {
		return nil, nil
	}
	var libraries []backend.BuiltLibrary
	for _, s := range sources {
		libraries = append(libraries, backend.BuiltLibrary{Dir: s.work.Library(), Off: s.target.EntriesOff})
	}
	objects, contents, err := relinker.Relink(ctx, compiler, libraries)
	for i := range contents {
		sources[i].target.Contents = contents[i]
	}
	return objects, err
}

// abiTags are the minor versions of glibc that brought what a linker may ask for by name.
var abiTags = map[string]int{"GLIBC_ABI_DT_RELR": 36, "GLIBC_ABI_DT_X86_64_PLT": 42, "GLIBC_ABI_GNU2_TLS": 42}

// neededGlibc is the minor version of the oldest glibc 2 that a library is sure to load under.
func neededGlibc(library []byte) (int, error) {
	file, err := elf.NewFile(bytes.NewReader(library))
	if err != nil {
		return 0, err
	}
	needs, err := file.DynamicVersionNeeds()
	newest := oldestGlibc
	for _, need := range needs {
		for _, version := range need.Needs {
			minor := abiTags[version.Dep]
			_, _ = fmt.Sscanf(version.Dep, "GLIBC_2.%d", &minor)
			newest = max(newest, minor)
		}
	}
	return newest, err
}
