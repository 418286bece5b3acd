package workload

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/fileio"
)

// The head of a recorded log has lines of the form "# gemmtune KEY: VALUE".
const (
	notePrefix  = "# gemmtune "
	backendKey  = "back end"
	programKey  = "program"
	wallKey     = "wall seconds"
	gemmKey     = "GEMM seconds"
	threadsKey  = "threads"
	blasKey     = "BLAS"
	productKey  = "BLAS product"
	needsKey    = "BLAS needs"
	variableKey = "BLAS variable"
	// headLines is how far into a log they are looked for.
	headLines = 200
)

// hostBackend is how logs name the CPU. A program that uses a GPU makes small products there too, so its log gives way.
const hostBackend = "cpu"

// Origin is what the head of a recorded log says about the program. What it does not say is zero.
type Origin struct {
	// Backend is the one whose vendor library got the calls.
	Backend string `json:"backend,omitempty"`
	// Program is the command, for people.
	Program string `json:"program,omitempty"`
	// WallSeconds is the length of the run, and GEMMSeconds the part of it in the log's calls.
	WallSeconds float64 `json:"wall_seconds,omitempty"`
	GEMMSeconds float64 `json:"gemm_seconds,omitempty"`
	// Threads are those that the BLAS was allowed.
	Threads int `json:"threads,omitempty"`
	// BLAS is the path of the program's own vendor library, and Product its name.
	BLAS    string `json:"blas,omitempty"`
	Product string `json:"blas_product,omitempty"`
	// Needs are the other files that the program had loaded for it, and Variables its settings, as NAME=VALUE.
	Needs     []string `json:"blas_needs,omitempty"`
	Variables []string `json:"blas_variables,omitempty"`
}

// GEMMShare is the part of the run that went to the log's calls, or nil where that is unknown.
func (o Origin) GEMMShare() *float64 {
	if o.WallSeconds == 0 || o.GEMMSeconds == 0 {
		return nil
	}
	return new(min(1, o.GEMMSeconds/o.WallSeconds))
}

// String gives the lines that ReadOrigin reads.
func (o Origin) String() string {
	var text strings.Builder
	quoted := func(key string, values ...string) {
		for _, value := range values {
			if value != "" {
				fmt.Fprintf(&text, "%s%s: %q\n", notePrefix, key, value)
			}
		}
	}
	number := func(key string, value float64) {
		if value > 0 {
			fmt.Fprintf(&text, "%s%s: %.6g\n", notePrefix, key, value)
		}
	}
	fmt.Fprintf(&text, "%s%s: %s\n", notePrefix, backendKey, o.Backend)
	quoted(blasKey, o.BLAS)
	quoted(productKey, o.Product)
	number(threadsKey, float64(o.Threads))
	quoted(programKey, o.Program)
	number(wallKey, o.WallSeconds)
	number(gemmKey, o.GEMMSeconds)
	quoted(variableKey, o.Variables...)
	quoted(needsKey, o.Needs...)
	return text.String()
}

// loadedCode is all that decides which code is loaded with the BLAS.
func (o Origin) loadedCode() []string { return slices.Concat([]string{o.BLAS}, o.Needs, o.Variables) }

// trustPath is the file in the user's cache which records that a program has loaded the BLAS in this way.
func (o Origin) trustPath() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "gemmtune", "blas-"+fileio.Key(o.loadedCode()...)), err
}

func (o Origin) trustText() string { return strings.Join(o.loadedCode(), "\x00") }

// Vouch remembers that a program of this user has loaded the BLAS.
func (o Origin) Vouch() error {
	path, err := o.trustPath()
	if err != nil {
		return err
	}
	return fileio.Write(path, []byte(o.trustText()))
}

// Vouched reports whether the BLAS may be loaded. A log may come from anybody, so a path in it is not enough.
func (o Origin) Vouched() bool {
	path, err := o.trustPath()
	if err != nil || o.BLAS == "" {
		return false
	}
	seen, err := os.ReadFile(path)
	return err == nil && string(seen) == o.trustText()
}

// ReadOrigin looks at the head of each log at a path. Among several, one that names a GPU wins, and the times of one
// back end's logs add up. What cannot be read, or can be read only once, has no origin.
func ReadOrigin(path, network string) (origin Origin) {
	files, _ := Files(path, network)
	for _, file := range files {
		switch o := originOf(file); {
		case o.Backend == "":
		case o.Backend == origin.Backend:
			origin = origin.with(o)
		case origin.Backend == "" || origin.Backend == hostBackend:
			origin = o
		}
	}
	return origin
}

// with is the origin of two logs together. The one with more time in GEMMs names the BLAS and the threads.
func (o Origin) with(other Origin) Origin {
	wall, inGEMM := o.WallSeconds+other.WallSeconds, o.GEMMSeconds+other.GEMMSeconds
	if other.GEMMSeconds > o.GEMMSeconds {
		o, other = other, o
	}
	o.Program = cmp.Or(o.Program, other.Program)
	o.WallSeconds, o.GEMMSeconds = wall, inGEMM
	return o
}

func originOf(path string) (o Origin) {
	if !hasType(path, 0) {
		return o
	}
	f, err := os.Open(path)
	if err != nil {
		return o
	}
	defer f.Close()
	text, err := decoded(bufio.NewReader(f))
	if err != nil {
		return o
	}
	lines := bufio.NewScanner(text)
	for n := 0; n < headLines && lines.Scan(); n++ {
		note, isNote := strings.CutPrefix(strings.TrimSpace(lines.Text()), notePrefix)
		key, value, _ := strings.Cut(note, ": ")
		if isNote && key == backendKey && o.Backend != "" {
			break // Another log was appended.
		}
		if isNote {
			o.set(key, value)
		}
	}
	return o
}

func (o *Origin) set(key, value string) {
	unquoted, _ := strconv.Unquote(value)
	switch key {
	case backendKey:
		o.Backend = identifier(strings.ToLower(value))
	case programKey:
		o.Program = unquoted
	case wallKey:
		o.WallSeconds = parseSeconds(value)
	case gemmKey:
		o.GEMMSeconds = parseSeconds(value)
	case threadsKey:
		threads, _ := strconv.Atoi(value)
		o.Threads = max(0, threads)
	case blasKey:
		o.BLAS = unquoted
	case productKey:
		o.Product = unquoted
	case needsKey:
		o.Needs = append(o.Needs, unquoted)
	case variableKey:
		o.Variables = append(o.Variables, unquoted)
	}
}

// parseSeconds gives 0 for what is no time that a run can take.
func parseSeconds(text string) float64 {
	const aCentury = 3.2e9
	seconds, _ := strconv.ParseFloat(text, 64)
	if math.IsNaN(seconds) || seconds < 0 || seconds > aCentury {
		return 0
	}
	return seconds
}
