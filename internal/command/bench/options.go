package bench

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/command/bench/plan"
	"gemmtune/internal/gemm/blas"
	"gemmtune/internal/report"
	"gemmtune/internal/report/compare"
)

// Options are the flags of those names. An empty text is the default.
type Options struct {
	Lists plan.Lists
	// Distributions are those of A, B and C.
	Distributions [3]string
	Seed          uint64

	Libraries                            []string
	Backend, Device, RocBLASBench, Cache string
	Threads                              int
	Roundtrip                            bool
	Memalloc                             string

	Mode               string
	Iterations         int
	SleepTime, Timeout time.Duration
	// Clock is in MHz.
	Clock float64

	SaveWorkspace, WorkspaceDir string
	Peak, DryRun                bool

	Output, Label, Plot, EmitLog string
	Append                       bool
	Tags, Threshold              string
	Gate                         compare.Options
}

// The execution modes.
const (
	modeProfile = "profile"
	modeVerify  = "verify"
	modeSingle  = "single"
)

// hostMemories are the values of --memalloc.
var hostMemories = []string{"pageable", "pinned"}

// settings are options that have been read and checked.
type settings struct {
	Options
	sweep plan.Sweep
	data  blas.Data
	// transfer is one of hostMemories, or "" without round trips.
	transfer string
	tags     []report.Fact
	// old is nil without a threshold.
	old *baseline
	log *progress.Log
}

// Check reports a value that its flag does not take.
func (o Options) Check() error {
	_, err := o.read()
	return err
}

func (o Options) read() (s settings, err error) {
	s = settings{Options: o, data: blas.Data{Seed: o.Seed}}
	for _, choice := range []struct {
		flag    string
		value   *string
		allowed []string
	}{
		{"backend", &s.Backend, append([]string{registry.Auto}, registry.Names()...)},
		{"execution-mode", &s.Mode, []string{modeProfile, modeVerify, modeSingle}},
		{"save-workspace", &s.SaveWorkspace, []string{"never", "incorrect", "always"}},
		{"memalloc", &s.Memalloc, hostMemories},
	} {
		*choice.value = cmp.Or(strings.ToLower(*choice.value), choice.allowed[0])
		if !slices.Contains(choice.allowed, *choice.value) {
			return s, fault.Input("--%s is %q; use %s", choice.flag, *choice.value, strings.Join(choice.allowed, ", "))
		}
	}
	for i, text := range o.Distributions {
		if s.data.Distributions[i], err = blas.ParseDistribution(cmp.Or(text, "uniform")); err != nil {
			return s, fault.Input("--dist-%c: %w", 'A'+i, err)
		}
	}
	if o.Roundtrip {
		s.transfer = s.Memalloc
	}
	switch {
	case o.Threads < 0 || o.Iterations < 0 || o.SleepTime < 0 || !(o.Clock >= 0) || math.IsInf(o.Clock, 0):
		return s, fault.Input("--threads, --iterations, --sleep-time and --clock take no negative number")
	case o.Timeout <= 0:
		return s, fault.Input("--timeout is %s; use a positive time such as 30s", o.Timeout)
	case o.Plot != "" && !slices.Contains([]string{".svg", ".png", ".pdf"}, strings.ToLower(filepath.Ext(o.Plot))):
		return s, fault.Input("--plot is %q; end the name in .svg, .png or .pdf", o.Plot)
	}
	if s.tags, err = report.ParseTagsBeside(o.Tags, isColumn); err != nil {
		return s, err
	}
	s.sweep, err = o.Lists.Parse()
	return s, cmp.Or(err, o.Gate.Check())
}

// settle also refuses flags that do not go together.
func (o Options) settle() (s settings, err error) {
	var old *baseline
	if o.Threshold != "" {
		if old, err = readBaseline(o.Threshold); err != nil {
			return s, err
		}
		o = old.complete(o)
	}
	s, err = o.read()
	s.old = old
	switch {
	case err != nil:
		return s, err
	case o.Memalloc != "" && !o.Roundtrip:
		return s, fault.Input("--memalloc chooses the memory that --roundtrip copies from; add --roundtrip")
	case old == nil && (o.Gate.Raw || o.Gate.Markdown+o.Gate.JUnit != ""):
		return s, fault.Input("--raw, --markdown and --junit need an earlier sweep; name its CSV with --threshold")
	case old != nil && s.Mode != modeProfile:
		return s, fault.Input("--threshold compares times, and only --execution-mode profile measures them; drop one of the two")
	case o.Append && o.Output == "":
		return s, fault.Input("--append adds to the file of --output; name one")
	case s.Mode == modeVerify && (o.Plot != "" || o.Peak):
		return s, fault.Input("--execution-mode verify times nothing, so there is no --plot or --peak; drop one of them")
	case s.Mode == modeSingle && s.SaveWorkspace == "incorrect":
		return s, fault.Input("--execution-mode single checks nothing, so no result is incorrect; use --save-workspace always")
	}
	return s, nil
}
