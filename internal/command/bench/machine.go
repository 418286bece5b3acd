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
	"gemmtune/internal/command/bench/blas"
	"gemmtune/internal/format/workload"
)

// runner runs cases on one library, as worker.Worker does. A search.Failure costs only that case.
type runner interface {
	Load(context.Context, blas.Case, blas.Data) error
	Once(context.Context) (seconds float64, err error)
	Verify(ctx context.Context, terms float64) (share float64, err error)
	Sample(context.Context) (seconds float64, err error)
	Save(ctx context.Context, name string) error
	Close()
}

// library is one value of --library.
type library struct {
	name string
	// backend is the one that the name implies, or "".
	backend string
	// vendor is the BLAS to load, or "" for the reference. tuned is the folder of a built library, or "".
	vendor, tuned string
	// threads, device and the recorded program's own BLAS are those that a work folder was tuned with.
	recorded workload.Origin
	threads  int
	device   string

	// version says what answers the calls.
	version string
	runner  runner
	// stand, where not nil, takes the cases that runner's library lacks.
	stand *library
	takes func(blas.Case) bool
}

// machine is a back end with the libraries open.
type machine struct {
	backend, device string
	// threads is 0 on a GPU.
	threads   int
	libraries []*library
	// peak is in GFLOP/s, or 0 where it is unknown.
	peak func(blas.Case) float64
	// refuse says why a case does not fit, or gives "".
	refuse func(blas.Case) string
}

func (m *machine) close() {
	for _, l := range m.libraries {
		for ; l != nil; l = l.stand {
			if l.runner != nil {
				l.runner.Close()
			}
		}
	}
}

// referenceNames are the names of a reference, with the back end that each implies.
var referenceNames = map[string]string{"reference": "", "blas": "cpu", "cublas": "cuda", "rocblas": "rocm"}

// workFolder is as much as a sweep needs of what the pipeline keeps.
type workFolder struct {
	Settings struct {
		Backend, Reference, Device, Log, Network string
		Threads                                  int
	}
}

func findLibrary(name string) (*library, error) {
	if implied, known := referenceNames[strings.ToLower(name)]; known {
		return &library{name: strings.ToLower(name), backend: implied}, nil
	}
	l := &library{name: filepath.Clean(name), backend: "cpu", vendor: name}
	info, err := os.Stat(name)
	if err == nil {
		l.vendor, err = filepath.Abs(name)
	}
	switch base := filepath.Base(name); {
	case err == nil && info.IsDir():
		return l, l.readFolder(layout.Work(l.vendor))
	case err != nil && (base != name || !strings.Contains(name, ".so")):
		return nil, fault.Input("--library %s does not exist; use reference, a BLAS such as libopenblas.so.0, or a tuned work folder", name)
	case strings.Contains(base, "rocblas"):
		return nil, fault.Input("--library %s: rocBLAS is run through rocblas-bench; use --library rocblas, and name the program with --rocblas-bench", name)
	case strings.Contains(base, "cublas"):
		l.backend = "cuda"
	}
	return l, nil
}

func (l *library) readFolder(work layout.Work) error {
	f, err := fileio.ReadJSON[workFolder](filepath.Join(work.State(), "folder.json"))
	if built, _ := layout.Files(work.Library()); err != nil || len(built) == 0 {
		return fault.Input("--library %s is no work folder with a built library; run `gemmtune %[1]s LOG_PATH` first", l.name)
	}
	l.backend, l.vendor, l.tuned, l.threads, l.device = f.Settings.Backend, f.Settings.Reference, work.Library(), f.Settings.Threads, f.Settings.Device
	if origin := workload.ReadOrigin(f.Settings.Log, f.Settings.Network); l.backend == "cpu" && origin.Vouched() {
		l.recorded, l.threads = origin, cmp.Or(l.threads, origin.Threads)
	}
	return nil
}

// open finds the libraries, settles the back end, and builds what its cases need.
func (s settings) open(ctx context.Context, cases []blas.Case) (m *machine, err error) {
	m = &machine{backend: s.Backend, refuse: func(blas.Case) string { return "" }}
	reason, reference := "asked for with --backend", ""
	if s.RocBLASBench != "" && m.backend == registry.Auto {
		m.backend, reason = "rocm", "--rocblas-bench selects it"
	}
	for _, name := range s.libraryNames() {
		l, err := findLibrary(name)
		switch {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(m.libraries, func(other *library) bool { return other.name == l.name }):
			return nil, fault.Input("--library names %s twice; name each once", l.name)
		case l.backend != "" && m.backend == registry.Auto:
			m.backend, reason = l.backend, "that of "+l.name
		case l.backend != "" && l.backend != m.backend:
			return nil, fault.Input("--library %s belongs to the %s back end, and the sweep is on %s (%s); run a sweep for each, with --append",
				l.name, l.backend, m.backend, reason)
		}
		if l.tuned != "" {
			// A tuned library is measured as it was tuned, and against what it was tuned against.
			s.Threads, s.Device, reference = cmp.Or(s.Threads, l.threads), cmp.Or(s.Device, l.device), cmp.Or(reference, l.vendor)
		}
		m.libraries = append(m.libraries, l)
	}
	for _, l := range m.libraries {
		if l.tuned == "" {
			l.vendor = cmp.Or(l.vendor, reference)
		}
	}
	if m.backend == registry.Auto {
		if m.backend, reason, err = registry.Name(ctx, registry.Auto, "", "", backend.ROCmOptions{}); err != nil {
			return nil, err
		}
	}
	s.log.Printf("back end: %s (%s)", m.backend, reason)
	if m.backend != "cpu" && s.Threads != 0 {
		s.log.Warnf("--threads has no effect on the %s back end; add --backend cpu to measure the CPU", m.backend)
	}
	if s.Cache == "" {
		if s.Cache, err = os.UserCacheDir(); err != nil {
			return nil, fault.Input("%w; name a folder for compiled code with --cache", err)
		}
		s.Cache = filepath.Join(s.Cache, "gemmtune")
	}
	switch m.backend {
	case "cuda":
		err = s.openCUDA(ctx, m)
	case "rocm":
		err = s.openROCm(ctx, m, cases)
	default:
		err = s.openCPU(ctx, m, cases)
	}
	if err != nil {
		return nil, err
	}
	s.log.Printf("device: %s", m.device)
	for _, l := range m.libraries {
		s.log.Printf("%s: %s", l.name, l.version)
		if l.stand != nil {
			s.log.Printf("%s, for the gemm types that this lacks: %s", l.name, l.stand.version)
		}
	}
	return m, nil
}

func (s settings) libraryNames() (names []string) {
	for _, name := range s.Libraries {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	if names == nil {
		return []string{"reference"}
	}
	return names
}

// answering is the library that a case goes to.
func (l *library) answering(c blas.Case) *library {
	if l.stand != nil && l.stand.takes(c) {
		return l.stand
	}
	return l
}
