// Package library merges tuned logic into rocBLAS's, and checks the library that is built from the result.
package library

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend/rocm/checkout"
	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/format/tensile/logic"
)

// Where the logic is in rocBLAS, and rocBLAS in ROCm/rocm-libraries.
const (
	LogicFolder    = "library/src/blas3/Tensile/Logic/asm_full"
	MonorepoFolder = "projects/rocblas"
)

// RocBLAS is the top folder of rocBLAS in a checkout of its own or of the monorepo.
func RocBLAS(dir string) (string, error) {
	for _, root := range []string{dir, filepath.Join(dir, MonorepoFolder)} {
		if info, err := os.Stat(filepath.Join(root, LogicFolder)); err == nil && info.IsDir() {
			return root, nil
		}
	}
	return "", fault.Input("%s is no rocBLAS checkout: it has neither %s nor %s; name the top folder of one", dir, LogicFolder, MonorepoFolder)
}

// Base is the logic that a GPU's library is built from.
type Base struct {
	Dir string
	// Names are the files' paths below Dir.
	Names []string
}

// FindBase lists the files in a tree that TensileCreateLibrary takes for a GPU: its own and the source kernels'.
// The library replaces rocBLAS's, so a problem type that it lacked would have no kernel at all.
func FindBase(dir string, g gpu.GPU) (Base, error) {
	paths, err := logic.Find(dir)
	b := Base{Dir: dir}
	for _, path := range paths {
		name, _ := filepath.Rel(dir, path)
		if isLogicOf(name, g.Library) || isLogicOf(name, gpu.Source) {
			b.Names = append(b.Names, name)
		}
	}
	return b, err
}

// Need fails unless the base has files of a library. The source kernels, which every rocBLAS has, do not count for another.
func (b Base) Need(library string) error {
	if slices.ContainsFunc(b.Names, func(name string) bool { return isLogicOf(name, library) }) {
		return nil
	}
	return fault.Input("%s has no logic for %s; use the rocBLAS that is installed for this GPU or, if that runs it on source kernels, -l %s",
		b.Dir, library, gpu.Source)
}

// HasLogic reports whether a tree has files of a library.
func HasLogic(dir, library string) bool {
	paths, _ := logic.Find(dir) // A tree that cannot be read has none.
	return slices.ContainsFunc(paths, func(path string) bool { return isLogicOf(strings.TrimPrefix(path, dir), library) })
}

// isLogicOf goes by a file's name, as TensileCreateLibrary does.
func isLogicOf(name, library string) bool {
	return !strings.Contains("/"+name, "/experimental/") && strings.Contains(filepath.Base(name), library)
}

// Digest identifies the base's content.
func (b Base) Digest() (string, error) { return checkout.Digest(b.Dir, b.Names) }

type baseFile struct {
	name string
	logic.Header
}

func (b Base) readHeaders() ([]baseFile, error) {
	var files []baseFile
	for _, name := range b.Names {
		h, err := logic.ReadHeader(filepath.Join(b.Dir, name))
		if err != nil {
			return nil, err
		}
		files = append(files, baseFile{name, h})
	}
	return files, nil
}

// serves reports whether a GPU uses logic for a target. What is unknown about the GPU matches only generic logic.
func serves(t logic.Target, g gpu.GPU) bool {
	packaged := t.Package == logic.AnyPackage || g.APU != nil && *g.APU == (t.Package == logic.APU)
	return packaged && (t.CUCount == 0 || t.CUCount == g.CUs)
}

// lookupOrder orders targets as a library tries them. The first that has the problem type hides the rest.
func lookupOrder(a, b logic.Target) int {
	rank := map[logic.Package]int{logic.APU: 0, logic.Discrete: 1, logic.AnyPackage: 2}
	return cmp.Or(cmp.Compare(rank[a.Package], rank[b.Package]), cmp.Compare(b.CUCount, a.CUCount))
}

// destinations finds the files that decide a tuned problem type on a GPU. main takes all the new rows, and is nil where the
// type is new. The others would answer first for a size that they list, so they take the rows of those sizes.
func destinations(files []baseFile, tuned logic.Header, g gpu.GPU) (main *baseFile, others []baseFile) {
	files = slices.DeleteFunc(slices.Clone(files), func(p baseFile) bool {
		id := p.Identity
		id.Target, id.Matching = tuned.Target, tuned.Matching
		return id != tuned.Identity || p.Architecture != tuned.Architecture || !serves(p.Target, g) || p.Matching == "DecisionTree"
	})
	misplaced := func(p baseFile) int { return intmath.BoolToInt(filepath.Base(filepath.Dir(p.name)) != p.Schedule) }
	slices.SortStableFunc(files, func(a, b baseFile) int { return cmp.Or(lookupOrder(a.Target, b.Target), misplaced(a)-misplaced(b)) })
	if at := slices.IndexFunc(files, func(p baseFile) bool { return p.Matching != "Equality" }); at >= 0 {
		main = new(files[at])
		files = slices.Delete(files, at, at+1)
	}
	return main, slices.DeleteFunc(files, func(p baseFile) bool { return main != nil && lookupOrder(main.Target, p.Target) < 0 })
}
