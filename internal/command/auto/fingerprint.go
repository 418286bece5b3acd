package auto

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/workload"
)

// blasVariable matches the settings that choose a program's BLAS, its kernels or its threads.
var blasVariable = regexp.MustCompile(`^(OPENBLAS_|GOTO_|MKL_|BLIS_|FLEXIBLAS|ROCBLAS_USE_HIPBLASLT=|TORCH_BLAS_PREFER_|OMP_NUM_THREADS=|LD_LIBRARY_PATH=)`)

// fingerprint is what a recording depends on, as far as can be told from outside the program.
type fingerprint struct {
	Command   []string `json:"command"`
	Variables []string `json:"variables"`
	// Files are the digests of the program, and of the files among its arguments.
	Files map[string]string `json:"files"`
}

func fingerprintPath(work layout.Work) string { return filepath.Join(work.State(), "recording.json") }

func fingerprintOf(command []string) fingerprint {
	f := fingerprint{Command: command, Files: map[string]string{}}
	f.Variables = slices.DeleteFunc(os.Environ(), func(v string) bool { return !blasVariable.MatchString(v) })
	slices.Sort(f.Variables)
	for i, word := range command {
		path := word
		if i == 0 {
			path, _ = exec.LookPath(word)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			f.Files[word], _ = fileio.Digest(path)
		}
	}
	return f
}

// saveRecording notes a recording as done, unless it saw no GEMM. A file that changed during the run is the program's
// output, and is left out.
func saveRecording(work layout.Work, command []string, before fingerprint) error {
	if workload.ReadOrigin(work.RecordedLog(), "").Backend == "" {
		return nil
	}
	after := fingerprintOf(command)
	maps.DeleteFunc(after.Files, func(word, digest string) bool { return before.Files[word] != digest })
	return fileio.WriteJSON(fingerprintPath(work), after)
}

// staleRecording says why a command must be recorded, or gives "".
func staleRecording(work layout.Work, command []string) string {
	last, err := fileio.ReadJSON[fingerprint](fingerprintPath(work))
	if _, errLog := os.Stat(work.RecordedLog()); errors.Is(err, fs.ErrNotExist) || errLog != nil {
		return "it has not run yet"
	} else if err != nil {
		return "its record is damaged"
	}
	now := fingerprintOf(command)
	switch {
	case !slices.Equal(last.Command, now.Command):
		return "the command changed"
	case !slices.Equal(last.Variables, now.Variables):
		return "a variable for the BLAS changed"
	}
	for _, word := range slices.Sorted(maps.Keys(last.Files)) {
		if now.Files[word] != last.Files[word] {
			return word + " changed"
		}
	}
	return ""
}
