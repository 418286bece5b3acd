package bench

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm/blas"
)

// referenceName is the value of --library that stands for any back end's reference.
const referenceName = "reference"

// library is one value of --library.
type library struct {
	backend.BenchLibrary
	backend.OpenLibrary
	// backend is the one that the name implies, or "". threads and device are those that a work folder was tuned with.
	backend string
	threads int
	device  string
}

// versionFor says what answers a case.
func (l *library) versionFor(c blas.Case) string {
	if l.UsesDefault != nil && l.UsesDefault(c) {
		return backend.DefaultSolution
	}
	return l.Version
}

// machine is a back end with the libraries open.
type machine struct {
	backend.BenchMachine
	backend   string
	libraries []*library
}

func (m *machine) close() {
	for _, l := range m.libraries {
		l.Close()
	}
}

func findLibrary(name string) (*library, error) {
	l := &library{}
	l.Name = strings.ToLower(name)
	l.IsReference = l.Name == referenceName
	for owner, driver := range registry.Implementing[backend.Benchmarker]() {
		if l.Name == driver.VendorName() {
			l.backend = owner
		}
	}
	if l.IsReference || l.backend != "" {
		return l, nil
	}
	l.Name = filepath.Clean(name)
	l.Vendor = name
	info, err := os.Stat(name)
	if err == nil {
		l.Vendor, err = filepath.Abs(name)
	}
	switch {
	case err == nil && info.IsDir():
		return l, l.readFolder(layout.Work(l.Vendor))
	case err != nil && (filepath.Base(name) != name || !strings.Contains(name, ".so")):
		return nil, fault.Input("--library %s does not exist; use reference, a BLAS such as libopenblas.so.0, or a tuned work folder", name)
	}
	for owner, driver := range registry.Implementing[backend.Benchmarker]() {
		owns, err := driver.OwnsLibrary(name)
		if err != nil {
			return nil, err
		}
		if owns {
			l.backend = owner
		}
	}
	return l, nil
}

// workFolder is as much as a sweep needs of what the pipeline keeps.
type workFolder struct {
	Settings struct {
		Backend, Reference, Device, Log, Network string
		Threads                                  int
	}
}

func (l *library) readFolder(work layout.Work) error {
	f, err := fileio.ReadJSON[workFolder](filepath.Join(work.State(), "folder.json"))
	if built, _ := layout.Files(work.Library()); err != nil || len(built) == 0 {
		return fault.Input("--library %s is no work folder with a built library; run `gemmtune run %s LOG_PATH` first", l.Name, shell.Path(l.Name))
	}
	l.Tuned = work.Library()
	l.Vendor = f.Settings.Reference
	l.backend = f.Settings.Backend
	l.threads = f.Settings.Threads
	l.device = f.Settings.Device
	if origin := workload.ReadOrigin(f.Settings.Log, f.Settings.Network); origin.Backend == l.backend && origin.Vouched() {
		l.Origin = origin
		l.threads = cmp.Or(l.threads, origin.Threads)
	}
	return nil
}

func (s settings) findLibraries() (libraries []*library, err error) {
	for _, name := range s.libraryNames() {
		l, err := findLibrary(name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(libraries, func(other *library) bool { return other.Name == l.Name }) {
			return nil, fault.Input("--library names %s twice; name each once", l.Name)
		}
		libraries = append(libraries, l)
	}
	return libraries, nil
}

func (s settings) libraryNames() (names []string) {
	for _, name := range s.Libraries {
		if strings.TrimSpace(name) != "" {
			names = append(names, strings.TrimSpace(name))
		}
	}
	if names == nil {
		return []string{referenceName}
	}
	return names
}

// chooseBackend takes the back end that a flag or a library implies, or else the machine's.
func (s settings) chooseBackend(ctx context.Context, o backend.BenchOptions, libraries []*library) (name, reason string, err error) {
	name, reason = s.Backend, "asked for with --backend"
	for owner, driver := range registry.Implementing[backend.BenchSelector]() {
		if flag := driver.SelectingBenchFlag(o); flag != "" && name == registry.Auto {
			name, reason = owner, flag+" selects it"
		}
	}
	for _, l := range libraries {
		if l.backend != "" && name == registry.Auto {
			name, reason = l.backend, "that of "+l.Name
		}
		if l.backend != "" && l.backend != name {
			return "", "", fault.Input("--library %s belongs to the %s back end, and the sweep is on %s (%s); run a sweep for each, with --append",
				l.Name, l.backend, name, reason)
		}
	}
	if name == registry.Auto {
		return registry.Choose(ctx, registry.Auto, "", backend.Options{})
	}
	return name, reason, nil
}

// backendOptions measure a tuned library as it was tuned, and against what it was tuned against.
func (s settings) backendOptions(libraries []*library, cases []blas.Case) (backend.BenchOptions, error) {
	o := backend.BenchOptions{
		Log: s.log, Cache: s.Cache, Device: s.Device, RocBLASBench: s.RocBLASBench, Threads: s.Threads, Clock: s.Clock, Timeout: s.Timeout,
		Cases: cases, Data: s.data, HostMemory: s.transfer, CheckTerms: checkTerms[s.Mode], Timed: s.Mode != modeVerify,
	}
	if s.SaveWorkspace != "never" {
		o.SaveDir = cmp.Or(s.WorkspaceDir, ".")
	}
	reference := ""
	for _, l := range libraries {
		if l.Tuned != "" {
			o.Threads = cmp.Or(o.Threads, l.threads)
			o.Device = cmp.Or(o.Device, l.device)
			reference = cmp.Or(reference, l.Vendor)
		}
	}
	for _, l := range libraries {
		if l.Tuned == "" {
			l.Vendor = cmp.Or(l.Vendor, reference)
		}
		o.Libraries = append(o.Libraries, l.BenchLibrary)
	}
	if o.Cache == "" {
		dir, err := os.UserCacheDir()
		if err != nil {
			return o, fault.Input("%w; name a folder for compiled code with --cache", err)
		}
		o.Cache = filepath.Join(dir, "gemmtune")
	}
	return o, nil
}

// open finds the libraries, settles the back end, and builds what its cases need.
func (s settings) open(ctx context.Context, cases []blas.Case) (*machine, error) {
	libraries, err := s.findLibraries()
	if err != nil {
		return nil, err
	}
	o, err := s.backendOptions(libraries, cases)
	if err != nil {
		return nil, err
	}
	name, reason, err := s.chooseBackend(ctx, o, libraries)
	if err != nil {
		return nil, err
	}
	s.log.Printf("back end: %s (%s)", name, reason)
	driver, _ := registry.Find(name)
	benchmarker, ok := driver.(backend.Benchmarker)
	if !ok {
		return nil, fault.Input("this release cannot run a sweep on the %s back end; choose another with --backend", name)
	}
	opened, err := benchmarker.OpenBench(ctx, o)
	if err != nil {
		return nil, err
	}
	if opened.Threads == 0 && o.Threads != 0 {
		s.log.Warnf("--threads has no effect on the %s back end; choose the CPU with --backend to measure that", name)
	}
	s.log.Printf("device: %s", opened.Device)
	for i, l := range libraries {
		l.OpenLibrary = opened.Libraries[i]
		s.log.Printf("%s: %s", l.Name, l.Version)
		if l.UsesDefault != nil {
			s.log.Printf("%s, for the gemm types that this lacks: %s", l.Name, backend.DefaultSolution)
		}
	}
	return &machine{BenchMachine: opened, backend: name, libraries: libraries}, nil
}
