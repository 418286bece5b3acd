package workload

import (
	"bufio"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gemmtune/internal/fileio"
)

const (
	backendNote = "# gemmtune back end: "
	blasNote    = "# gemmtune BLAS: "
)

// Origin is what the head of a recorded log says about the program.
type Origin struct {
	// Backend is the one whose vendor library got the calls.
	Backend string
	// BLAS is the path of the program's own BLAS, or "".
	BLAS string
}

// String gives the lines that ReadOrigin reads.
func (o Origin) String() string {
	if o.BLAS == "" {
		return backendNote + o.Backend + "\n"
	}
	return backendNote + o.Backend + "\n" + blasNote + strconv.Quote(o.BLAS) + "\n"
}

// witness is a file in the user's cache that stands for having seen a program load the BLAS.
func (o Origin) witness() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "gemmtune", "blas-"+fileio.Key(o.BLAS)), err
}

// Vouch remembers that a program of this user has loaded the BLAS.
func (o Origin) Vouch() error {
	path, err := o.witness()
	if err != nil {
		return err
	}
	return fileio.Write(path, []byte(o.BLAS))
}

// Vouched reports whether the BLAS may be loaded. A log may come from anybody, so its word alone must run no code.
func (o Origin) Vouched() bool {
	path, err := o.witness()
	if err != nil {
		return false
	}
	seen, err := os.ReadFile(path)
	return err == nil && string(seen) == o.BLAS
}

// ReadOrigin looks at the head of each log at a path. Among several, one that names a GPU wins. What cannot be read, or
// can be read only once, has no origin.
func ReadOrigin(path, network string) (origin Origin) {
	files, _ := Files(path, network)
	for _, file := range files {
		if o := originOf(file); origin.Backend == "" || origin.Backend == "cpu" && o.Backend != "" && o.Backend != "cpu" {
			origin = o
		}
	}
	return origin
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
	const headLines = 20
	lines := bufio.NewScanner(text)
	for n := 0; n < headLines && lines.Scan(); n++ {
		if name, found := strings.CutPrefix(strings.TrimSpace(lines.Text()), backendNote); found {
			o.Backend = identifier(strings.ToLower(name))
		} else if quoted, found := strings.CutPrefix(strings.TrimSpace(lines.Text()), blasNote); found {
			o.BLAS, _ = strconv.Unquote(quoted)
		}
	}
	return o
}
