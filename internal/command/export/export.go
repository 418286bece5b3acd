// Package export writes a bundle: the validated libraries of work folders, in a folder that needs neither them nor
// gemmtune.
//
// The kernels of cpu and cuda go into one libgemmtune.so as they were compiled for validation. A library that a vendor
// loads is copied.
package export

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/base/version"
	"gemmtune/internal/command/bundle"
)

// Export is one run of `gemmtune export`.
type Export struct {
	WorkDirs []string
	Output   string
	// Cache is the flag of that name.
	Cache string
	Log   *progress.Log
}

// draft is a bundle before it is written.
type draft struct {
	bundle.Bundle
	// made has the files that exist only in memory, and copied the paths of the others. Both are by name in the bundle.
	made   map[string][]byte
	copied map[string]string
}

// Run writes the bundle, and says what it holds. Nothing is written unless every work folder may be exported.
func (e Export) Run(ctx context.Context, out io.Writer) error {
	sources, err := e.openSources()
	if err != nil {
		return err
	}
	d := draft{made: map[string][]byte{}, copied: map[string]string{}}
	d.Manifest = bundle.Manifest{Format: bundle.Format, Version: version.String(), Files: backend.Checksums{}}
	if d.Dir, err = filepath.Abs(e.Output); err != nil {
		return err
	}
	earlier, err := earlierFiles(d.Dir)
	if err != nil {
		return err
	}
	if err := e.addSharedLibrary(ctx, &d, sources); err != nil {
		return err
	}
	for _, s := range sources {
		if err := d.addTarget(s); err != nil {
			return err
		}
	}
	if err := d.write(ctx, earlier); err != nil {
		return err
	}
	return e.describe(d.Bundle, out)
}

func (e Export) openSources() (sources []*source, _ error) {
	for _, dir := range e.WorkDirs {
		s, err := openSource(dir)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(sources, func(other *source) bool { return other.work == s.work }) {
			sources = append(sources, &s)
		}
	}
	return sources, nil
}

// addTarget lists a work folder, and takes the files of a library that its vendor loads.
func (d *draft) addTarget(s *source) error {
	t := s.target
	if matcher, ok := s.driver.(backend.GPUMatcher); ok {
		t.GPU = matcher.TunedGPU(t.Machine)
		others := d.TargetsOf(t.Backend)
		if i := slices.IndexFunc(others, func(other bundle.Target) bool { return other.GPU == t.GPU }); i >= 0 {
			return fault.Input("%s and %s are both for %s, where a program can load only one library; tune one with the other as its --base, and export that",
				others[i].Name, t.Name, t.Device)
		}
		t.Folder = fmt.Sprintf("%s-%s-%d", t.Backend, t.GPU.InstructionSet, t.GPU.ComputeUnits)
		for _, name := range slices.Sorted(maps.Keys(s.files)) {
			d.copied[filepath.Join(t.Folder, name)] = filepath.Join(s.work.Library(), name)
			d.Files[filepath.Join(t.Folder, name)] = s.files[name]
		}
		jobs, err := backend.TunedJobs(s.work)
		if err != nil {
			return err
		}
		t.Jobs = jobs
	}
	d.Targets = append(d.Targets, t)
	return nil
}

func (e Export) describe(b bundle.Bundle, out io.Writer) error {
	for _, t := range b.Targets {
		fmt.Fprintf(out, "%s: %s", t.Name, english.Plural(len(t.Entries)+len(t.Jobs), "entry", ""))
		if len(t.Regions) > 0 {
			fmt.Fprintf(out, " and %s", english.Plural(len(t.Regions), "region", ""))
		}
		fmt.Fprintf(out, " for %s", t.Device)
		if isa, threads := t.Fact("instruction set"), t.Fact("threads"); threads != "" {
			fmt.Fprintf(out, " (--isa %s, --threads %s)", isa, threads)
		}
		fmt.Fprintf(out, ", against %s", t.Reference)
		if len(t.Emulated) > 0 {
			fmt.Fprintf(out, ", with --emulate-f32 in %s", english.Plural(len(t.Emulated), "entry", ""))
		}
		if len(t.EntriesOff) > 0 {
			fmt.Fprintf(out, ", without the %d that try turned off", len(t.EntriesOff))
		}
		fmt.Fprintln(out)
	}
	_, err := fmt.Fprintf(out, "\nBundle: %s\nUse it: . %s\n    or: gemmtune exec %s -- your-program\n",
		b.Dir, shell.Path(b.Path(bundle.ScriptFile)), shell.Path(b.Dir))
	return err
}
