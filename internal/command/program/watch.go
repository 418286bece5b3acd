package program

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/format/workload"
)

// watch counts the calls of a program, in a temporary folder.
type watch struct {
	dir string
	env Environment
	// counted says that there is a tally.
	counted bool
	// rocBLAS is the pipe that rocBLAS logs into, and logged gets its GEMM lines with their counts.
	rocBLAS *os.File
	logged  chan map[string]int64
}

func newWatch() (*watch, error) {
	dir, err := os.MkdirTemp("", "gemmtune-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w; set TMPDIR to one that can be written", err)
	}
	return &watch{dir: dir}, nil
}

func (w *watch) close() {
	w.rocBLAS.Close()
	os.RemoveAll(w.dir)
}

func (w *watch) tallyPath() string { return filepath.Join(w.dir, "tally") }

// count has the library that reads a variable keep a tally.
func (w *watch) count(variable string) error {
	w.env, w.counted = append(w.env, Variable{Name: variable, Value: w.tallyPath()}), true
	return tally.Create(w.tallyPath())
}

func (w *watch) profilePath() string { return filepath.Join(w.dir, "profile") }

// profile has the recorder time the calls, and note the libraries that get them.
func (w *watch) profile() error {
	w.env = append(w.env, Variable{Name: shim.ProfileVariable, Value: w.profilePath()})
	return tally.CreateProfile(w.profilePath())
}

// endOfLog is our own last line. A process that outlives the program would keep the pipe from ending.
const endOfLog = "gemmtune: end of log"

// listen turns rocBLAS's log on. Each process would empty a file on opening it, so it goes to a pipe.
func (w *watch) listen() (err error) {
	path := filepath.Join(w.dir, "rocblas")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return fmt.Errorf("cannot make the pipe %s: %w; set TMPDIR to a local folder", path, err)
	}
	if w.rocBLAS, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return err
	}
	w.env = append(w.env, Variable{Name: "ROCBLAS_LAYER", Value: "2"}, Variable{Name: "ROCBLAS_LOG_BENCH_PATH", Value: path})
	w.logged = make(chan map[string]int64, 1)
	go func() {
		counts, in := map[string]int64{}, bufio.NewReader(w.rocBLAS)
		for line, err := in.ReadString('\n'); err == nil && line != endOfLog+"\n"; line, err = in.ReadString('\n') {
			if strings.Contains(line, "gemm") {
				counts[strings.TrimSpace(line)]++
			}
		}
		w.logged <- counts
	}()
	return nil
}

// seen is what a watch saw.
type seen struct {
	tally.Tally
	// rocBLAS are its GEMM lines as it wrote them, with their counts. The tally has them too, as read.
	rocBLAS []string
}

// finish is for when the program has ended.
func (w *watch) finish(ctx context.Context) (s seen, err error) {
	s.Calls = map[string]tally.Calls{}
	if w.counted {
		if s.Tally, err = tally.Read(w.tallyPath()); err != nil {
			return s, err
		}
	}
	if w.rocBLAS == nil {
		return s, nil
	}
	if _, err := io.WriteString(w.rocBLAS, "\n"+endOfLog+"\n"); err != nil {
		return s, err
	}
	counts := <-w.logged
	if len(counts) == 0 {
		return s, nil
	}
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		s.rocBLAS = append(s.rocBLAS, fmt.Sprintf("%s -i %d", line, counts[line]))
	}
	path := filepath.Join(w.dir, "rocblas.log")
	if err := os.WriteFile(path, []byte(strings.Join(s.rocBLAS, "\n")+"\n"), 0o600); err != nil {
		return s, err
	}
	// A Ctrl-C that ended the program must not end this. What is wrong with the lines is said when the log is used.
	read, _ := workload.Read(context.WithoutCancel(ctx), path, workload.Options{})
	s.Calls[rocm] = tally.Calls{Jobs: read.Problems}
	return s, nil
}
