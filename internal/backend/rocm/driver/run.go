package driver

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/toolerror"
)

// Search is one run of Tensile.
type Search struct {
	Config, Log, GFX string
	// Out keeps the kernels, which a later search of the same space reuses.
	Out string
	// Cache keeps the client and what is known of the assembler, which all searches with these tools share.
	Cache string
	// Client is a tensile_client that is built already, or "".
	Client string
	Limit  time.Duration
}

// Result is the output of a search.
type Result struct {
	// Logic is the text of the logic file, or nil.
	Logic []byte
	// ClientFailed says that a kernel was wrong or that the client died, perhaps before it reached every size.
	ClientFailed bool
}

var shellSpecial = regexp.MustCompile("[\\s!\"#$&'()*;<>?\\[\\\\\\]^`{|}]")

// CheckPath refuses a path that Tensile would hand to a shell, since it quotes none.
func CheckPath(what, path string) error {
	if bad := shellSpecial.FindString(path); bad != "" {
		return fault.Input("%s, %s, has %q in its path, which Tensile passes to a shell unquoted; use a path without it", what, path, bad)
	}
	return nil
}

func (t *Tensile) command(name string, args ...string) child.Command {
	// The programs import an installed Tensile in preference to their own, and Python would write beside the source.
	path := strings.TrimSuffix(t.Root+string(os.PathListSeparator)+os.Getenv("PYTHONPATH"), string(os.PathListSeparator))
	// Tensile finds its compiler in the ROCm installation, and then starts it by its bare name.
	programs := strings.Join(append(child.Folders(), os.Getenv("PATH")), string(os.PathListSeparator))
	return child.Command{
		Args: append([]string{t.program(name)}, args...),
		Env:  []string{"PATH=" + programs, "PYTHONPATH=" + path, "PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1"},
	}
}

// Search runs Tensile on a config with one problem type.
func (t *Tensile) Search(ctx context.Context, s Search) (Result, error) {
	finishedMark := filepath.Join(s.Out, ".whole")
	if err := clean(s.Out, finishedMark); err != nil {
		return Result{}, err
	}
	if err := os.MkdirAll(s.Cache, 0o777); err != nil {
		return Result{}, err
	}
	c := t.command("Tensile", s.Config, s.Out)
	c.Dir, c.Limit = s.Out, s.Limit
	source := t.source("Tensile.py")
	capabilities := filepath.Join(s.Cache, "assembler.yaml")
	for _, option := range [][2]string{
		{"--arch", s.GFX}, {"--asm-cache", capabilities}, {"--client-build-path", filepath.Join(s.Cache, "client")},
	} {
		if strings.Contains(source, `"`+option[0]+`"`) {
			c.Args = append(c.Args, option[:]...)
		}
	}
	if s.Client != "" {
		c.Args = append(c.Args, "--prebuilt-client", s.Client)
	}
	// Tensile writes the capabilities anew at each start, so a kill can cut them short. It gets a copy.
	kept := capabilities + ".whole"
	if err := restore(kept, capabilities); err != nil {
		return Result{}, err
	}
	if err := c.Logged(ctx, s.Log); err != nil {
		return Result{}, withRemedy(err)
	}
	_ = os.Rename(capabilities, kept) // An older Tensile writes none.
	result, err := collect(s)
	return result, errors.Join(err, os.WriteFile(finishedMark, nil, 0o666))
}

// clean leaves only the kernels of a search that ran to its end. Tensile would take old timings for new ones.
func clean(out, finishedMark string) error {
	stale := []string{out}
	if os.Remove(finishedMark) == nil {
		stale = []string{filepath.Join(out, "2_BenchmarkData"), filepath.Join(out, "3_LibraryLogic")}
		timings, _ := fs.Glob(os.DirFS(out), "1_BenchmarkProblems/*/Data/*.csv")
		for _, name := range timings {
			stale = append(stale, filepath.Join(out, name))
		}
	}
	for _, path := range stale {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return os.MkdirAll(out, 0o777)
}

func restore(kept, path string) error {
	data, err := os.ReadFile(kept)
	if err != nil {
		return os.RemoveAll(path)
	}
	return os.WriteFile(path, data, 0o666)
}

func collect(s Search) (Result, error) {
	log, err := os.Open(s.Log)
	if err != nil {
		return Result{}, err
	}
	defer log.Close()
	result := Result{ClientFailed: clientFailure.MatchReader(bufio.NewReader(log))}
	paths, err := layout.YAMLFiles(filepath.Join(s.Out, "3_LibraryLogic"))
	if err == nil && len(paths) > 0 {
		result.Logic, err = os.ReadFile(paths[0])
	}
	return result, err
}

var clientFailure = regexp.MustCompile(`clientExit=\d+ \(ERROR\)`)

// CreateLibrary builds a library from a tree of logic, in a folder of its own that it empties first. It gives
// the folder for ROCBLAS_TENSILE_LIBPATH.
func (t *Tensile) CreateLibrary(ctx context.Context, logic, gfx, dir, log string) (string, error) {
	out := filepath.Join(dir, "out") // The program deletes a folder beside its output.
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err != nil {
		return "", err
	}
	// It skips every file with "experimental" in its path, so it is not told where the work folder is.
	relative, err := filepath.Rel(dir, logic)
	if err != nil {
		return "", err
	}
	c := t.command("TensileCreateLibrary", "--merge-files", "--architecture="+gfx, "--library-format=msgpack")
	if !strings.Contains(t.source("TensileCreateLibrary.py"), `"V2", "V3"`) { // Later versions fail without the flag.
		c.Args = append(c.Args, "--code-object-version=default")
	}
	c.Args = append(c.Args, relative, out, "HIP")
	c.Dir = dir
	if err := c.Logged(ctx, log); err != nil {
		return "", withRemedy(err)
	}
	library := filepath.Join(out, "library")
	if _, err := os.Stat(filepath.Join(library, Catalog)); err != nil {
		return "", toolerror.Log(ctx, errors.New("TensileCreateLibrary ended without writing "+Catalog), log)
	}
	return library, nil
}

// Catalog is the file in a library that rocBLAS picks kernels from.
const Catalog = "TensileLibrary.dat"

var missingDependency = regexp.MustCompile(`ModuleNotFoundError|FileNotFoundError|Could NOT find|not found or not executable|python3.*No such file`)

func withRemedy(err error) error {
	if missingDependency.MatchString(err.Error()) {
		return fmt.Errorf("%w\n    something that Tensile needs is not installed; run again with -d", err)
	}
	return err
}
