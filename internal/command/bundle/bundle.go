// Package bundle reads the folder that export writes, for exec, try and verify.
package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// The files that every bundle has.
const (
	ManifestFile = "manifest.json"
	ScriptFile   = "env.sh"
)

// Format is the version of the manifest that this release writes, and the latest that it reads.
const Format = 1

var manifestLimit = fileio.Limit{Bytes: 256 << 20, Kind: "a bundle's manifest", Remedy: "export fewer work folders"}

// Manifest says what a bundle holds, and what that was tuned for.
type Manifest struct {
	Format int `json:"format"`
	// Version is that of the gemmtune that exported it.
	Version string `json:"gemmtune"`
	// Architecture, as Go names it, and Glibc are what libgemmtune.so needs. A bundle without that file has neither.
	Architecture string `json:"architecture,omitempty"`
	Glibc        string `json:"glibc,omitempty"`
	// Files are all but the manifest and the script, which a site may add to.
	Files   backend.Checksums `json:"files"`
	Targets []Target          `json:"targets"`
}

// Target is what one work folder adds to a bundle.
type Target struct {
	// Name is the work folder's.
	Name    string `json:"name"`
	Backend string `json:"backend"`
	backend.Machine
	// EntriesOff are those that try turned off, and that the bundle therefore lacks.
	EntriesOff []string `json:"entries_off,omitempty"`
	// Contents is its part of libgemmtune.so.
	backend.Contents
	// EmulationErrors are the worst that validate measured on the emulated entries of the last log.
	EmulationErrors gemm.EmulationErrors `json:"emulated_f32_errors,omitzero"`
	// Folder holds a library that a vendor's library loads instead. That is for a GPU, and has entries for Jobs.
	Folder string           `json:"folder,omitempty"`
	GPU    backend.GPUModel `json:"gpu,omitzero"`
	Jobs   []gemm.Job       `json:"jobs,omitempty"`
}

// IsPreloaded reports whether the target's entries are in libgemmtune.so.
func (t Target) IsPreloaded() bool { return t.Folder == "" }

// Bundle is a folder with its manifest.
type Bundle struct {
	Dir string
	Manifest
}

// Is tells a bundle, even a damaged one, from a work folder and from any other.
func Is(dir string) bool {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	if work := layout.Work(dir); exists(work.State()) || exists(work.Library()) {
		return false
	}
	hasLibrary := exists(filepath.Join(dir, layout.SharedLibrary))
	return exists(filepath.Join(dir, ManifestFile)) || hasLibrary && exists(filepath.Join(dir, ScriptFile))
}

// Read reads the manifest, and leaves the files unchecked.
func Read(dir string) (b Bundle, err error) {
	if b.Dir, err = filepath.Abs(dir); err != nil {
		return b, err
	}
	text, err := fileio.ReadText(b.Path(ManifestFile), manifestLimit)
	if err != nil {
		return b, b.damaged(err)
	}
	err = json.Unmarshal(text, &b.Manifest)
	if b.Format > Format {
		return b, fault.Input("%s has format version %d, and this release reads up to %d; upgrade gemmtune", b.Path(ManifestFile), b.Format, Format)
	}
	if err == nil {
		err = b.checkManifest()
	}
	if err != nil {
		return b, b.damaged(fmt.Errorf("%s: %w", ManifestFile, err))
	}
	return b, nil
}

func (m Manifest) checkManifest() error {
	if m.Format < 1 || len(m.Targets) == 0 {
		return errors.New("it is not one that `gemmtune export` writes")
	}
	if _, listed := m.Files[layout.SharedLibrary]; m.HasSharedLibrary() && !listed {
		return fmt.Errorf("it does not list %s", layout.SharedLibrary)
	}
	for name := range m.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the file %q lies outside the bundle", name)
		}
	}
	for _, t := range m.Targets {
		if !t.IsPreloaded() && !filepath.IsLocal(t.Folder) {
			return fmt.Errorf("the folder %q lies outside the bundle", t.Folder)
		}
	}
	return nil
}

// Open is Read for a bundle that is about to be used. It refuses a damaged one.
func Open(dir string) (Bundle, error) {
	b, err := Read(dir)
	if err != nil {
		return b, err
	}
	return b, b.damaged(b.Files.CheckQuickly(b.Dir))
}

// Check reads every file, however large, and refuses a damaged bundle.
func (b Bundle) Check() error { return b.damaged(b.Files.Check(b.Dir)) }

func (b Bundle) damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return fault.Input("the bundle %s is damaged: %w; copy or export it again", b.Dir, cause)
}

// Path is that of a file in the bundle.
func (b Bundle) Path(name string) string { return filepath.Join(b.Dir, name) }

// HasSharedLibrary reports whether there is a libgemmtune.so.
func (m Manifest) HasSharedLibrary() bool { return slices.ContainsFunc(m.Targets, Target.IsPreloaded) }

// Backends lists those of the targets, each once.
func (m Manifest) Backends() (names []string) {
	for _, t := range m.Targets {
		if !slices.Contains(names, t.Backend) {
			names = append(names, t.Backend)
		}
	}
	return names
}

// TargetsOf gives those of one back end.
func (m Manifest) TargetsOf(backend string) []Target {
	return slices.DeleteFunc(slices.Clone(m.Targets), func(t Target) bool { return t.Backend != backend })
}

// ForGPUs gives the target for the first GPU that has one. Where no GPU is known, a single target is taken on trust.
// The script makes the same choice.
func ForGPUs(targets []Target, present []backend.GPUModel) (Target, bool) {
	for _, gpu := range present {
		for _, t := range targets {
			if suits, _ := path.Match(t.GPU.Pattern(), gpu.String()); suits {
				return t, true
			}
		}
	}
	return targets[0], len(present) == 0 && len(targets) == 1
}

// TunedGPUs names the GPUs of some targets, for a message.
func TunedGPUs(targets []Target) string {
	var patterns []string
	for _, t := range targets {
		patterns = append(patterns, t.GPU.Pattern())
	}
	return english.WordSeries(patterns, "or")
}
