package cuda

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/tuner"
)

var (
	program = flag.String("gemmtune", "../../bin/gemmtune", "the program")
	each    = flag.Duration("each", 5*time.Second, "search time for one shape; validate takes up to half as long again")
	keep    = flag.String("keep", "", "keep the work folders here, and go on from them")
	cache   = flag.String("cache", testenv.Cache(), "the folder for compiled kernels")
	only    = flag.String("only", "", "tune only the lines of a log that match this regular expression")
	library = flag.Bool("library", true, "build and validate the library; false times each search's best candidate, win or lose")
	family  = flag.String("family", "", "search these families alone, as in wgmma or mma,fma; implies -library=false")
)

func folder(b *testing.B) string {
	if *keep != "" {
		return *keep
	}
	return b.TempDir()
}

// command runs a program with its progress in view, and gives its output.
func command(b *testing.B, name string, args ...string) string {
	cmd := exec.CommandContext(b.Context(), name, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	testenv.Must(b, err)
	return string(output)
}

// tune is verbose, so that each shape's result shows as it comes.
func tune(b *testing.B, work, log string, flags ...string) {
	command(b, *program, append([]string{
		"run", work, log, "--backend", "cuda", "--budget", "10h", "--problem-budget", each.String(), "--no-ranges", "--cache", *cache, "--verbose",
	}, flags...)...)
}

// tuning is how one log is tuned.
type tuning struct {
	name    string
	emulate bool
	// family replaces the configs' list, unless it is "".
	family string
}

// run tunes a log and prints its table.
func (t tuning) run(b *testing.B, log []byte) {
	start := time.Now()
	t.family = cmp.Or(*family, t.family)
	if t.family != "" { // A folder's results are then all of one space.
		t.name += "." + t.family
	}
	if t.emulate {
		t.name += ".emulated"
	}
	dir := folder(b)
	work, path := layout.Work(filepath.Join(dir, t.name+".work")), filepath.Join(dir, t.name+".shapes")
	testenv.Must(b, fileio.Write(path, wantedLines(b, log)))
	emulate := fmt.Sprint("--emulate-f32=", t.emulate)
	if t.family != "" {
		tune(b, work.Path(), path, emulate, "--until", "provision")
		setFamily(b, work, t.family)
	}
	if *library && t.family == "" {
		tune(b, work.Path(), path, emulate)
		printTable(b, libraryResults(b, t.open(b, work)))
	} else {
		tune(b, work.Path(), path, emulate, "--until", "tune")
		printTable(b, bestCandidates(b, t.open(b, work)))
	}
	longest := slices.MaxFunc(searches(b, work), func(x, y tuner.Result) int { return cmp.Compare(x.Spent, y.Spent) })
	fmt.Printf("%s took %s; the longest search of a shape, %s\n\n", t.name, time.Since(start).Round(time.Second), longest.Spent.Round(10*time.Millisecond))
}

func wantedLines(b *testing.B, log []byte) (kept []byte) {
	wanted, err := regexp.Compile(*only)
	testenv.Must(b, err)
	for line := range bytes.Lines(log) {
		if wanted.Match(line) {
			kept = append(kept, line...)
		}
	}
	if kept == nil {
		b.Skipf("no line matches %s", *only)
	}
	return kept
}

var familyList = regexp.MustCompile(`Family: \[.*?\]`)

func setFamily(b *testing.B, work layout.Work, family string) {
	paths, err := layout.YAMLFiles(work.Configs())
	testenv.Must(b, err)
	for _, path := range paths {
		config, err := os.ReadFile(path)
		testenv.Must(b, err)
		testenv.Must(b, fileio.Write(path, familyList.ReplaceAllLiteral(config, []byte("Family: ["+family+"]"))))
	}
}

func (t tuning) open(b *testing.B, work layout.Work) *cuda.Backend {
	device, err := cuda.Open(b.Context(), backend.Options{Work: work, Log: progress.New(io.Discard), Cache: *cache, EmulateF32: t.emulate})
	testenv.Must(b, err)
	m := device.Machine()
	fmt.Printf("\n%s against %s, with %s; %v\n", m.Device, m.Reference, m.Timing, m.Facts)
	return device
}

// searches are the folder's stored results.
func searches(b *testing.B, work layout.Work) (all []tuner.Result) {
	paths, err := layout.Files(work.Results())
	testenv.Must(b, err)
	for _, path := range paths {
		r, err := fileio.ReadJSON[tuner.Result](path)
		if testenv.Must(b, err); len(r.Trials) > 0 {
			all = append(all, r)
		}
	}
	if all == nil {
		b.Fatal("no shape was searched")
	}
	return all
}
