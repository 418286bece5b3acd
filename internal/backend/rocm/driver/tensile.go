// Package driver runs the programs of a Tensile checkout, and leaves the checkout as it is.
//
// Their flags have changed over the years, so it reads from the source which ones this checkout takes.
package driver

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gemmtune/internal/backend/rocm/checkout"
	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/base/fault"
)

// MonorepoFolder is where Tensile is in ROCm/rocm-libraries.
const MonorepoFolder = "shared/tensile"

// Tensile is a checkout.
type Tensile struct {
	// Root holds the Python package.
	Root string
	// Version is such as 4.44.0, or empty.
	Version string
	// Digest identifies the code that writes and times kernels, committed or not.
	Digest string
}

var versionLine = regexp.MustCompile(`(?m)^__version__\s*=\s*["']([\d.]+)`)

// Open finds Tensile in a checkout of its own or of the monorepo. dir may be the Python package too.
func Open(dir string) (*Tensile, error) {
	for _, root := range []string{dir, filepath.Join(dir, MonorepoFolder), filepath.Dir(dir)} {
		t := &Tensile{Root: root}
		if _, err := os.Stat(t.program("Tensile")); err != nil || root == filepath.Dir(dir) && filepath.Base(dir) != "Tensile" {
			continue
		}
		for _, name := range []string{"Tensile", "TensileCreateLibrary"} {
			if child.First(t.program(name)) == "" {
				return nil, fault.Input("%s is missing or not executable; restore it from git", t.program(name))
			}
		}
		if m := versionLine.FindStringSubmatch(t.source("__init__.py")); m != nil {
			t.Version = m[1]
		}
		var err error
		t.Digest, err = t.digest()
		return t, err
	}
	return nil, fault.Input("%s is no Tensile checkout: it has neither Tensile/bin/Tensile nor %s; name the top folder of one", dir, MonorepoFolder)
}

func (t *Tensile) program(name string) string { return filepath.Join(t.Root, "Tensile", "bin", name) }

// source is the text of a file of the package, or "".
func (t *Tensile) source(name string) string {
	text, _ := os.ReadFile(filepath.Join(t.Root, "Tensile", name))
	return string(text)
}

func (t *Tensile) digest() (string, error) {
	dir := filepath.Join(t.Root, "Tensile")
	var names []string
	for _, pattern := range []string{"*.py", "Components/*.py", "CustomKernels/*.s"} {
		matches, _ := fs.Glob(os.DirFS(dir), pattern) // Only a bad pattern is an error.
		names = append(names, matches...)
	}
	return checkout.Digest(dir, names)
}

// Feature is something that Tensile once had.
type Feature struct {
	Flag, What string
	// droppedIn is a minor version of Tensile 4.
	droppedIn int
}

// The features of AMD's tuning script that Tensile has dropped.
var (
	OldClient          = Feature{"--client old or both", "the old client", 30}
	TileAware          = Feature{"--tile-aware", "tile-aware selection", 31}
	ReplacementKernels = Feature{"--rk", "replacement kernels", 38}
)

// Since is the version that no longer has the feature.
func (f Feature) Since() string { return "4." + strconv.Itoa(f.droppedIn) }

// Need fails unless the checkout has a feature.
func (t *Tensile) Need(f Feature) error {
	var minor int
	if _, err := fmt.Sscanf(t.Version, "4.%d", &minor); err == nil && minor < f.droppedIn {
		return nil
	}
	return fault.Input("%s is no longer supported by the Tensile in %s (version %s): %s went in %s; drop the option, or use an older Tensile",
		f.Flag, t.Root, cmp.Or(t.Version, "unknown"), f.What, f.Since())
}

// NeedArchitecture fails where the checkout lists its architectures without this one.
func (t *Tensile) NeedArchitecture(gfx string) error {
	if common := t.source("Common.py"); strings.Contains(common, "architectureMap = {") && !strings.Contains(common, gfx) {
		return fault.Input("the Tensile in %s (version %s) does not support %s; use the one that your rocBLAS was built with", t.Root, t.Version, gfx)
	}
	return nil
}
