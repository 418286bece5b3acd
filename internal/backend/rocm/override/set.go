// Package override writes the files that make rocBLAS and hipBLASLt run a chosen one of their shipped solutions.
//
// It knows how each library looks a call up in its file. Choosing the solutions is left to package selection.
package override

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
)

// Library is one of the two that have shipped solutions.
type Library string

// The libraries.
const (
	RocBLAS   Library = "rocBLAS"
	HipBLASLt Library = "hipBLASLt"
)

// Libraries lists them.
var Libraries = []Library{RocBLAS, HipBLASLt}

// Variable is the one that names the library's override file.
func (l Library) Variable() string {
	if l == RocBLAS {
		return "ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH"
	}
	return "HIPBLASLT_TUNING_OVERRIDE_FILE"
}

// File is the name of the library's override file in a folder.
func (l Library) File() string {
	if l == RocBLAS {
		return "rocblas_overrides.csv"
	}
	return "hipblaslt_overrides.txt"
}

// Target is what solution indices hold for: one build of each library, on one kind of GPU.
type Target struct {
	GFX string `json:"gfx"`
	CUs int    `json:"compute_units"`
	// RocBLAS is its version, which ends with a commit.
	RocBLAS   string         `json:"rocblas,omitempty"`
	HipBLASLt HipBLASLtBuild `json:"hipblaslt,omitzero"`
}

// Build names the build of a library, or is "" where there is none.
func (t Target) Build(l Library) string {
	if l == RocBLAS {
		return t.RocBLAS
	}
	return t.HipBLASLt.String()
}

// Key is the same for problems that a library's override file cannot tell apart.
func (t Target) Key(l Library, p gemm.Problem) gemm.Problem {
	if l == RocBLAS {
		return rocBLASKey(p)
	}
	return t.hipBLASLtKey(p)
}

// Solution is one of a library's kernels.
type Solution struct {
	// Index is as the library's own tuning program prints it.
	Index int32 `json:"index"`
	// Kernel is its name, where that program tells.
	Kernel string `json:"kernel,omitempty"`
}

// Entry gives a solution to jobs that have one Key. A job that calls rocBLAS is in an entry of hipBLASLt where rocBLAS
// passes it on.
type Entry struct {
	Library Library `json:"library"`
	Solution
	Jobs []gemm.Job `json:"problems"`
}

// Has reports whether the entry was confirmed on a problem.
func (e Entry) Has(p gemm.Problem) bool {
	return slices.ContainsFunc(e.Jobs, func(j gemm.Job) bool { return j.Problem == p })
}

// Set is the content of a folder of override files.
type Set struct {
	Target
	Entries []Entry `json:"entries"`
}

// SetFile holds the Set beside its override files, so that a copy of the folder stands alone.
const SetFile = "selection.json"

const setFormat = 1

type storedSet struct {
	Format int `json:"format"`
	Set
}

// Read reads the set in a folder. The error is fs.ErrNotExist where there is none.
func Read(dir string) (Set, error) {
	path := filepath.Join(dir, SetFile)
	stored, err := fileio.ReadJSON[storedSet](path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Set{}, err
	case err != nil:
		return Set{}, fault.Input("%w; run the pipeline again, which writes it anew", err)
	case stored.Format > setFormat:
		return Set{}, fault.Input("%s has format version %d, and this release reads up to %d; upgrade gemmtune", path, stored.Format, setFormat)
	}
	return stored.Set, nil
}

// Write writes the set and its override files to a folder, and gives their paths. A library without entries gets no
// file, since rocBLAS warns of an empty one.
func (s Set) Write(dir string) (paths []string, err error) {
	for _, l := range Libraries {
		path, entries := filepath.Join(dir, l.File()), s.entriesOf(l)
		if len(entries) == 0 {
			err = errors.Join(err, os.RemoveAll(path))
			continue
		}
		encode := rocBLASFile
		if l == HipBLASLt {
			encode = s.hipBLASLtFile
		}
		err = errors.Join(err, fileio.Write(path, []byte(encode(entries))))
		paths = append(paths, path)
	}
	path := filepath.Join(dir, SetFile)
	return append(paths, path), errors.Join(err, fileio.WriteJSON(path, storedSet{setFormat, s}))
}

func (s Set) entriesOf(l Library) []Entry {
	return slices.DeleteFunc(slices.Clone(s.Entries), func(e Entry) bool { return e.Library != l })
}

// Overridden lists the libraries that have entries.
func (s Set) Overridden() []Library {
	return slices.DeleteFunc(slices.Clone(Libraries), func(l Library) bool { return len(s.entriesOf(l)) == 0 })
}

// Variables gives those, as NAME=VALUE, that make a program use the set's files in a folder.
func (s Set) Variables(dir string) (variables []string) {
	for _, l := range s.Overridden() {
		variables = append(variables, l.Variable()+"="+filepath.Join(dir, l.File()))
	}
	return variables
}

// EntryKey gives a function from a logged job to the first problem of the entry that its calls reach. That is the zero
// Problem where they reach none.
func (s Set) EntryKey() func(gemm.Job) gemm.Problem {
	type route struct {
		called gemm.Callers
		served Library
		key    gemm.Problem
	}
	first := map[route]gemm.Problem{}
	for _, e := range s.Entries {
		for _, j := range e.Jobs {
			first[route{j.Callers, e.Library, s.Key(e.Library, j.Problem)}] = e.Jobs[0].Problem
		}
	}
	return func(j gemm.Job) gemm.Problem {
		for _, called := range []gemm.Callers{gemm.ViaHipBLASLt, gemm.ViaRocBLAS} {
			for _, served := range Libraries {
				if p, found := first[route{j.Callers & called, served, s.Key(served, j.Problem)}]; found {
					return p
				}
			}
		}
		return gemm.Problem{}
	}
}
