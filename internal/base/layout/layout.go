// Package layout names the files of a work folder. Stages talk to each other only through them.
package layout

import (
	"path/filepath"
	"regexp"
	"strings"
)

// SharedLibrary is the file in Work.Library that a program preloads.
const SharedLibrary = "libgemmtune.so"

// Work is the absolute path of a work folder.
type Work string

// Path joins names to the folder. They may be what Rel gave.
func (w Work) Path(names ...string) string { return filepath.Join(string(w), filepath.Join(names...)) }

// Rel is a path inside the folder as it is stored, so that the folder can move.
func (w Work) Rel(path string) string {
	return strings.TrimPrefix(path, string(w)+string(filepath.Separator))
}

// State holds what the pipeline knows about the folder.
func (w Work) State() string { return w.Path(".gemmtune") }

// Problems is what provision found in the log.
func (w Work) Problems() string { return w.Path("sizes", "problems.json") }

// Scripts holds the input for rocblas-bench.
func (w Work) Scripts() string { return w.Path("scripts") }

// Configs holds the tuning configs.
func (w Work) Configs() string { return w.Path("configs") }

// Build is where the config at a path is tuned.
func (w Work) Build(config string) string {
	return w.Path("make", "build-"+strings.TrimSuffix(filepath.Base(config), filepath.Ext(config)))
}

// Logic holds the logic that came of the config at a path.
func (w Work) Logic(config string) string { return filepath.Join(w.Build(config), "3_LibraryLogic") }

// Results holds one file for each unit of tuning.
func (w Work) Results() string { return w.Path("make", "results") }

// Result is the file of one unit of tuning. The name is for people; the key is a fileio.Key.
func (w Work) Result(name, key string) string {
	return filepath.Join(w.Results(), name+"-"+key+".json")
}

var resultName = regexp.MustCompile(`-[0-9a-f]{16}\.json$`)

// IsResult reports whether Result gives such a file name, so that the file is ours to delete.
func IsResult(name string) bool { return resultName.MatchString(name) }

// Tuning is what tune found for each problem.
func (w Work) Tuning() string { return w.Path("make", "tuning.json") }

// Cache holds compiled code, unless the user names another place.
func (w Work) Cache() string { return w.Path("make", "cache") }

// Exact holds this run's logic, gathered.
func (w Work) Exact() string { return w.Path("library", "exact") }

// Merged holds the logic that the library is built from.
func (w Work) Merged() string { return w.Path("library", "merge") }

// Massaged holds the merged logic after massage, where the device needs that. The library is then built from it.
func (w Work) Massaged() string { return w.Path("library", "massage") }

// Tensile is where Tensile is cloned.
func (w Work) Tensile() string { return w.Path("tensile", "Tensile") }

// RocBLAS is where rocBLAS is cloned.
func (w Work) RocBLAS() string { return w.Path("rocblas", "rocBLAS") }

// Library holds the built library.
func (w Work) Library() string { return w.Path("library", "tensile_library", "library") }

// Manifest says which back end built the library.
func (w Work) Manifest() string { return filepath.Join(w.Library(), "manifest.json") }

// ReferenceTimings is the untuned side of validate's samples.
func (w Work) ReferenceTimings() string { return w.Path("benchmarks", "reference", "timings.json") }

// TunedTimings is the tuned side of validate's samples.
func (w Work) TunedTimings() string { return w.Path("benchmarks", "tuned", "timings.json") }

// Withdrawn lists the winners that validate took out of the library.
func (w Work) Withdrawn() string { return w.Path("benchmarks", "withdrawn.json") }

// Verdict says whether validate found the library right.
func (w Work) Verdict() string { return w.Path("benchmarks", "verdict.json") }

// Baseline holds the library and the summary of the folder's last run, while a gate compares the next one with it.
func (w Work) Baseline() Work { return Work(w.Path("make", "baseline")) }

// Tried is what `gemmtune try` last measured.
func (w Work) Tried() string { return w.Path("benchmarks", "program.json") }

// RecordedLog is the log that `gemmtune auto` records.
func (w Work) RecordedLog() string { return w.Path("recorded.log") }

// Analysis holds the reports.
func (w Work) Analysis() string { return w.Path("analysis") }
