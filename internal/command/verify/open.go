package verify

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/shirou/gopsutil/v4/mem"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/gemm"
)

// Options are the command's flags.
type Options struct {
	// WorkDir is the work folder or the bundle to verify, or is "" for the back end's kernels.
	WorkDir                                string
	Backend, Device, Reference, ISA, Cache string
	Types                                  []string
	// Case is the ID of one to run alone, or the start of some IDs up to a slash.
	Case, Memory, Output string
	Processes, Percent   int
	Seed                 uint64
	Skip, DryRun         bool
}

// Run checks the options, opens the back end and runs the suite.
func Run(ctx context.Context, o Options, out, stderr io.Writer) error {
	s, err := o.newSuite(ctx)
	if err != nil {
		return err
	}
	s.log = progress.New(stderr)
	scratch, err := os.MkdirTemp("", "gemmtune-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	options := backend.Options{Work: layout.Work(scratch), Log: s.log, Device: o.Device, Reference: o.Reference, ISA: o.ISA}
	var l library
	if s.WorkDir != "" {
		if l, err = openLibrary(ctx, o.WorkDir, strings.ToLower(o.Backend), options.Work, s.log); err != nil {
			return err
		}
		options.Work, s.libraryDigest = l.work, l.digest
	}
	if options.Cache, err = filepath.Abs(cmp.Or(o.Cache, scratch)); err != nil {
		return err
	}
	name, reason, err := registry.Choose(ctx, strings.ToLower(o.Backend), l.backend, backend.Options{})
	if err != nil {
		return err
	}
	if err := checkVerifiable(name); err != nil {
		return err
	}
	if l.targets != nil {
		reason = "the bundle has entries for it"
	}
	s.log.Printf("back end: %s (%s)", name, reason)
	b, err := registry.Open(ctx, name, options)
	if err != nil {
		return err
	}
	defer b.Close()
	verifier, ok := b.(backend.Verifier)
	if !ok {
		return fault.Input("verify cannot check the %s back end; choose another with --backend", name)
	}
	s.verifier = verifier
	if l.targets != nil {
		s.verifier = bundleVerifier{verifier, l.targets}
	}
	s.machine = b.Machine()
	s.Backend = name
	return s.run(ctx, out)
}

// BackendChoices lists the values of --backend.
func BackendChoices() string {
	names := slices.DeleteFunc(registry.Names(), func(name string) bool { return checkVerifiable(name) != nil })
	return english.WordSeries(append([]string{registry.Auto}, names...), "or")
}

// checkVerifiable gives a back end's refusal before its device is looked for.
func checkVerifiable(name string) error {
	driver, err := registry.Find(name)
	if refuser, ok := driver.(backend.Unverifiable); ok {
		return fault.Input("%s", refuser.VerifyRefusal())
	}
	return err
}

func (o Options) newSuite(ctx context.Context) (s suite, err error) {
	o.Processes = cmp.Or(o.Processes, runtime.GOMAXPROCS(0))
	s = suite{Options: o}
	for _, name := range o.Types {
		t, known := gemm.ParseDType(strings.TrimSpace(name))
		if !known {
			t, known = gemm.ParseDType(strings.TrimSpace(name) + "_r")
		}
		if !known {
			return s, fault.Input("--types has %q; use s, d, c, z, h, bf16, or a name such as f32_c", name)
		}
		s.types = append(s.types, t)
	}
	switch {
	case o.Percent < 5 || o.Percent > 100:
		return s, fault.Input("--fast-random is %d; use a percentage from 5 to 100", o.Percent)
	case s.Processes < 1:
		return s, fault.Input("--nproc is %d; use a positive number", o.Processes)
	case o.Memory == "":
		memory, err := mem.VirtualMemoryWithContext(ctx)
		if err == nil {
			s.memory = memory.Available / 2
		}
		return s, err
	}
	size := o.Memory
	if strings.Trim(size, "0123456789.") == "" {
		size += " GiB"
	}
	if s.memory, err = humanize.ParseBytes(size); err != nil {
		return s, fault.Input("--mem is %q; use a size such as 512MB or 8GB", o.Memory)
	}
	return s, nil
}

// command repeats this run's choice of machine and library, for a failure's --case to follow.
func (o Options) command() []string {
	command := []string{"gemmtune", "verify", "--backend", o.Backend}
	for _, flag := range [][2]string{{"--device", o.Device}, {"--reference", o.Reference}, {"--isa", o.ISA}} {
		if flag[1] != "" {
			command = append(command, flag[0], flag[1])
		}
	}
	if o.WorkDir != "" {
		path, _ := filepath.Abs(o.WorkDir) // openLibrary has done the same.
		command = append(command, path)
	}
	return command
}
