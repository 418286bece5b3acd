// Package library merges tuned logic into rocBLAS's, and checks the library that is built from the result.
package library

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/format/tensile/logic"
)

// Where the logic is in rocBLAS, and rocBLAS in ROCm/rocm-libraries.
const (
	LogicFolder    = "library/src/blas3/Tensile/Logic/asm_full"
	MonorepoFolder = "projects/rocblas"
)

// RocBLAS is the top folder of rocBLAS in a checkout of its own or of the monorepo.
func RocBLAS(checkout string) (string, error) {
	for _, root := range []string{checkout, filepath.Join(checkout, MonorepoFolder)} {
		if info, err := os.Stat(filepath.Join(root, LogicFolder)); err == nil && info.IsDir() {
			return root, nil
		}
	}
	return "", fault.Input("%s is no rocBLAS checkout: it has neither %s nor %s; name the top folder of one", checkout, LogicFolder, MonorepoFolder)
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
		file := filepath.Base(name)
		if !strings.Contains("/"+name, "/experimental/") && (strings.Contains(file, g.Library) || strings.Contains(file, gpu.Source)) {
			b.Names = append(b.Names, name)
		}
	}
	if err == nil && len(b.Names) == 0 {
		return b, fault.Input("%s has no logic for %s (%s); use the rocBLAS that is installed for this GPU", dir, g.GFX, g.Library)
	}
	return b, err
}

// Digest identifies the base's content.
func (b Base) Digest() (string, error) {
	var parts []string
	for _, name := range b.Names {
		digest, err := fileio.Digest(filepath.Join(b.Dir, name))
		if err != nil {
			return "", err
		}
		parts = append(parts, name, digest)
	}
	return fileio.Key(parts...), nil
}

// part is a file of the base.
type part struct {
	name string
	logic.Header
}

func (b Base) parts() ([]part, error) {
	var parts []part
	for _, name := range b.Names {
		h, err := logic.ReadHeader(filepath.Join(b.Dir, name))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{name, h})
	}
	return parts, nil
}

// serves reports whether a GPU uses logic for a target. What is unknown about the GPU matches only generic logic.
func serves(t logic.Target, g gpu.GPU) bool {
	packaged := t.Package == logic.AnyPackage || g.APU != nil && *g.APU == (t.Package == logic.APU)
	return packaged && (t.CUCount == 0 || t.CUCount == g.CUs)
}

// before orders targets as a library tries them. The first that has the problem type hides the rest.
func before(a, b logic.Target) int {
	rank := map[logic.Package]int{logic.APU: 0, logic.Discrete: 1, logic.AnyPackage: 2}
	return cmp.Or(cmp.Compare(rank[a.Package], rank[b.Package]), cmp.Compare(b.CUCount, a.CUCount))
}

// homes finds the files that decide a tuned problem type on a GPU. main takes all the new rows, and is nil where the
// type is new. The others would answer first for a size that they list, so they take the rows of those sizes.
func homes(parts []part, tuned logic.Header, g gpu.GPU) (main *part, others []part) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool {
		id := p.Identity
		id.Target, id.Matching = tuned.Target, tuned.Matching
		return id != tuned.Identity || p.Architecture != tuned.Architecture || !serves(p.Target, g) || p.Matching == "DecisionTree"
	})
	stray := func(p part) int {
		if filepath.Base(filepath.Dir(p.name)) == p.Schedule {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Or(before(a.Target, b.Target), stray(a)-stray(b)) })
	if at := slices.IndexFunc(parts, func(p part) bool { return p.Matching != "Equality" }); at >= 0 {
		main = new(parts[at])
		parts = slices.Delete(parts, at, at+1)
	}
	return main, slices.DeleteFunc(parts, func(p part) bool { return main != nil && before(main.Target, p.Target) < 0 })
}
