package pipeline

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	rocmflags "gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/executor"
	"gemmtune/internal/gemm"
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
	Vary          string        `json:"vary,omitempty"`
	EmulateF32    bool          `json:"emulate_f32,omitempty"`

	Network           string `json:"network,omitempty"`
	DataType          string `json:"data_type,omitempty"`
	DisableStrides    bool   `json:"disable_strides,omitempty"`
	Count             bool   `json:"count,omitempty"`
	Initialization    string `json:"initialization,omitempty"`
	ProblemDefinition string `json:"problem_definition,omitempty"`

	ROCm rocmflags.Options `json:"rocm,omitzero"`

	Devices string `json:"devices,omitempty"`
	// Executor is where the command runs the stages. Execute itself always runs them here.
	Executor string                `json:"executor,omitempty"`
	Slurm    executor.SlurmOptions `json:"slurm,omitzero"`

	Tags string `json:"tags,omitempty"`
	// Threshold is an earlier run to compare this one with, and Gate says how.
	Threshold string      `json:"-"`
	Gate      gateOptions `json:"-"`

	// Until and Redo name stages.
	Until  string `json:"-"`
	Redo   string `json:"-"`
	DryRun bool   `json:"-"`

	Verbose bool `json:"-"`
	// TryTime is no flag. It is about how long auto will measure the program after the stages, or 0.
	TryTime time.Duration `json:"-"`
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
		{"backend", &s.Backend, append([]string{registry.Auto}, registry.Names()...)},
		{"initialization", &s.Initialization, []string{"rand_int", "trig_float", "hpl"}},
		{"problem-definition", &s.ProblemDefinition, []string{"gemm", "batch", "both"}},
		{"executor", &s.Executor, executor.Names},
		{"until", &s.Until, names},
		{"redo", &s.Redo, names},
	} {
		*word.value = strings.ToLower(*word.value)
		if *word.value != "" && !slices.Contains(word.choices, *word.value) {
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
	switch _, err := gemm.ParseVary(s.Vary); {
	case err != nil:
		return s, err
	case s.Vary != "" && s.NoRanges:
		return s, fault.Input("--vary asks for sizes that --no-ranges leaves out; drop one of the two")
	case s.Budget < 0:
		return s, fault.Input("--budget is %s; use a positive time such as 10m", s.Budget)
	case s.ProblemBudget < 0:
		return s, fault.Input("--problem-budget is %s; use a positive time such as 5s", s.ProblemBudget)
	case s.Devices != "" && s.Device != "":
		return s, fault.Input("--device and --devices are both given; drop one of the two")
	case s.Redo != "" && s.Until != "" && slices.Index(names, s.Redo) > slices.Index(names, s.Until):
		return s, fault.Input("--redo starts at %s, after --until %s stops; use --redo=%[2]s", s.Redo, s.Until)
	}
	if err := registry.NormalizeFlags(s.BackendFlags()); err != nil {
		return s, err
	}
	if err := cmp.Or(s.Slurm.Check(), executor.CheckDevices(s.Executor, s.Devices), s.Gate.Check(), s.checkWith(stages)); err != nil {
		return s, err
	}
	err := s.makeAbsolute()
	return s, err
}

// checkWith has the stages check the settings that only they understand.
func (s Settings) checkWith(stages []Stage) error {
	for _, stage := range stages {
		if c, ok := stage.(settingsChecker); ok {
			if err := c.CheckSettings(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkGate refuses gate flags that would have nothing to compare.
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
	return cmp.Or(strings.Trim(unsafeInName.ReplaceAllString(name, "_"), "._"), "problems")
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

// BackendOptions are what the back end is opened with. The settings must be Normal.
func (s Settings) BackendOptions(log *progress.Log) backend.Options {
	devices, _ := executor.ParseDevices(s.Devices)
	vary, _ := gemm.ParseVary(s.Vary)
	return backend.Options{
		Work: layout.Work(s.WorkDir), Log: log, Initialization: s.Initialization, Budget: s.Budget, ProblemBudget: s.ProblemBudget,
		Threads: s.Threads, Reference: s.Reference, ISA: s.ISA, Cache: s.Cache, Device: cmp.Or(append(devices, s.Device)...),
		Name: s.Name(), Base: s.Base, DataType: s.LogOptions().DataType, DryRun: s.DryRun, ROCm: s.ROCm,
		NoRanges: s.NoRanges, Vary: vary, EmulateF32: s.EmulateF32,
	}.WithOrigin(s.LogPath, s.Network)
}

// BackendFlags points at the settings whose flags the back ends define and check.
func (s *Settings) BackendFlags() backend.Flags {
	return backend.Flags{Threads: &s.Threads, ISA: &s.ISA, ROCm: &s.ROCm}
}

// LogOptions says how the log is read. The settings must be Normal.
func (s Settings) LogOptions() gemm.Filter {
	return gemm.Filter{
		Network: s.Network, DataType: gemm.DType(s.DataType), DisableStrides: s.DisableStrides,
		CountOneAsTen: s.Count, Definition: s.ProblemDefinition,
	}
}

func (s *Settings) makeAbsolute() error {
	paths := []*string{&s.WorkDir, &s.LogPath, &s.Base, &s.Cache, &s.Threshold, &s.Gate.Markdown, &s.Gate.JUnit}
	if backend.NamesFile(s.Reference) {
		paths = append(paths, &s.Reference)
	}
	return fileio.MakeAbsolute(paths...)
}
