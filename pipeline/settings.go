package pipeline

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/executor"
	"gemmtune/internal/executor/slurm"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
)

// Settings are the user's choices for one run. Each is the flag of that name, and its zero value is the default.
type Settings struct {
	// WorkDir and LogPath are the two arguments of a run.
	WorkDir string `json:"-"`
	LogPath string `json:"log"`

	Backend   string        `json:"backend"`
	Device    string        `json:"device,omitempty"`
	Budget    time.Duration `json:"budget_ns,omitempty"`
	Base      string        `json:"base,omitempty"`
	Threads   int           `json:"threads,omitempty"`
	Reference string        `json:"reference,omitempty"`
	ISA       string        `json:"isa,omitempty"`
	Cache     string        `json:"cache,omitempty"`

	ProblemBudget time.Duration `json:"problem_budget_ns,omitempty"`
	NoRanges      bool          `json:"no_ranges,omitempty"`

	Network           string `json:"network,omitempty"`
	DataType          string `json:"data_type,omitempty"`
	DisableStrides    bool   `json:"disable_strides,omitempty"`
	Count             bool   `json:"count,omitempty"`
	Initialization    string `json:"initialization,omitempty"`
	ProblemDefinition string `json:"problem_definition,omitempty"`

	ROCm backend.ROCmOptions `json:"rocm,omitzero"`

	Devices string `json:"devices,omitempty"`
	// Executor is where the command runs the stages. Execute itself always runs them here.
	Executor string        `json:"executor,omitempty"`
	Slurm    slurm.Options `json:"-"`

	Tags string `json:"tags,omitempty"`
	// Threshold is an earlier run to compare this one with, and Gate says how.
	Threshold string          `json:"-"`
	Gate      compare.Options `json:"-"`

	// Until and Redo name stages.
	Until  string `json:"-"`
	Redo   string `json:"-"`
	DryRun bool   `json:"-"`
}

// Normal checks the settings, and gives them with one spelling for each word and with absolute paths.
func (s Settings) Normal(stages []Stage) (Settings, error) {
	var names []string
	for _, stage := range stages {
		names = append(names, stage.Name())
	}
	s.Backend = cmp.Or(s.Backend, registry.Auto)
	for _, word := range []struct {
		flag    string
		value   *string
		choices []string
	}{
		{"backend", &s.Backend, []string{registry.Auto, "cpu", "cuda", "rocm"}},
		{"initialization", &s.Initialization, []string{"rand_int", "trig_float", "hpl"}},
		{"problem-definition", &s.ProblemDefinition, []string{"gemm", "batch", "both"}},
		{"client", &s.ROCm.Client, []string{"new", "old", "both"}},
		{"executor", &s.Executor, []string{"local", slurm.Name}},
		{"until", &s.Until, names},
		{"redo", &s.Redo, names},
	} {
		if *word.value = strings.ToLower(*word.value); *word.value != "" && !slices.Contains(word.choices, *word.value) {
			return s, fault.Input("--%s is %q; use one of %s", word.flag, *word.value, strings.Join(word.choices, ", "))
		}
	}
	if s.DataType != "" {
		t, known := gemm.ParseDType(strings.TrimSuffix(strings.ToLower(s.DataType), "gemm"))
		if !known {
			return s, fault.Input("--data-type is %q; use sgemm, dgemm, hgemm, their first letter, or a name such as bf16_r", s.DataType)
		}
		s.DataType = string(t)
	}
	switch {
	case s.Budget < 0:
		return s, fault.Input("--budget is %s; use a positive time such as 10m", s.Budget)
	case s.ProblemBudget < 0:
		return s, fault.Input("--problem-budget is %s; use a positive time such as 5s", s.ProblemBudget)
	case s.Threads < 0 || s.Threads > shim.MaxThreads:
		return s, fault.Input("--threads is %d; use a number from 1 to %d", s.Threads, shim.MaxThreads)
	case s.Devices != "" && s.Device != "":
		return s, fault.Input("--device and --devices are both given; drop one of the two")
	case s.Devices != "" && s.Executor == slurm.Name:
		return s, fault.Input("--devices is for one machine; on Slurm each task has one GPU, so give --slurm-gres and --slurm-tasks")
	case s.Redo != "" && s.Until != "" && slices.Index(names, s.Redo) > slices.Index(names, s.Until):
		return s, fault.Input("--redo starts at %s, after --until %s stops; use --redo=%[2]s", s.Redo, s.Until)
	}
	_, badTags := report.ParseTags(s.Tags)
	_, badDevices := executor.ParseDevices(s.Devices)
	if err := cmp.Or(s.ROCm.Check(), s.Slurm.Check(), s.Gate.Check(), badTags, badDevices); err != nil {
		return s, err
	}
	return s, s.makeAbsolute()
}

// checkGate refuses a gate that would pass without having looked.
func (s Settings) checkGate(stages []Stage) error {
	switch {
	case s.Threshold == "" && (s.Gate.Margin > 0 || s.Gate.Raw):
		return fault.Input("--perf-margin and --raw need an earlier run; name one with --threshold")
	case s.Threshold+s.Gate.Markdown+s.Gate.JUnit != "" && len(upTo(stages, s.Until)) < len(stages):
		return fault.Input("--threshold, --markdown and --junit need the reports, and --until %s stops before them; drop one or the other", s.Until)
	}
	return nil
}

// Name is the --network text, or else the log's name, as a name that is safe in a shell.
func (s Settings) Name() string {
	name := s.Network
	if name == "" {
		name = strings.TrimSuffix(filepath.Base(s.LogPath), ".gz")
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return cmp.Or(strings.Trim(unsafe.ReplaceAllString(name, "_"), "._"), "problems")
}

var unsafe = regexp.MustCompile(`[^\w.-]+`)

// BackendOptions are what the back end is opened with. The settings must be Normal.
func (s Settings) BackendOptions(log *progress.Log) backend.Options {
	devices, _ := executor.ParseDevices(s.Devices)
	return backend.Options{
		Work: layout.Work(s.WorkDir), Log: log, Initialization: s.Initialization, Budget: s.Budget, ProblemBudget: s.ProblemBudget,
		Threads: s.Threads, Reference: s.Reference, ISA: s.ISA, Cache: s.Cache, Device: cmp.Or(append(devices, s.Device)...),
		Name: s.Name(), Base: s.Base, DataType: s.LogOptions().DataType, DryRun: s.DryRun, ROCm: s.ROCm,
		NoRanges: s.NoRanges, Origin: workload.ReadOrigin(s.LogPath, s.Network),
	}
}

// LogOptions says how the log is read. The settings must be Normal.
func (s Settings) LogOptions() workload.Options {
	return workload.Options{
		Network: s.Network, DataType: gemm.DType(s.DataType), DisableStrides: s.DisableStrides,
		CountOneAsTen: s.Count, Definition: s.ProblemDefinition,
	}
}

func (s *Settings) makeAbsolute() (err error) {
	paths := append([]*string{&s.WorkDir, &s.LogPath, &s.Base, &s.Cache, &s.Threshold, &s.Gate.Markdown, &s.Gate.JUnit}, s.ROCm.Paths()...)
	if backend.NamesFile(s.Reference) {
		paths = append(paths, &s.Reference)
	}
	for _, path := range paths {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return err
}
