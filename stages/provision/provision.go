// Package provision turns a log into the work of the later stages: one config for each data type and
// transposition, and input for rocblas-bench.
//
// In a config that exists it rewrites only the sizes.
package provision

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
	"gemmtune/pipeline"
)

// Stage is the provision stage.
type Stage struct{}

// Name implements pipeline.Stage.
func (Stage) Name() string { return "provision" }

// Inputs implements pipeline.Stage.
func (Stage) Inputs(run *pipeline.Run, f *pipeline.Fingerprint) {
	s := run.Settings
	f.Value("device", run.Backend.Machine().Device)
	f.Value("--network", s.Network)
	f.Value("--data-type", s.DataType)
	f.Value("--disable-strides", strconv.FormatBool(s.DisableStrides))
	f.Value("--count", strconv.FormatBool(s.Count))
	f.Value("--initialization", s.Initialization)
	f.Value("--problem-definition", s.ProblemDefinition)
	files, err := workload.Files(s.LogPath, s.Network)
	f.Fail(err)
	for _, path := range files {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			f.Fail(fault.Input("%s can be read only once, so no later run could tell whether it changed; save it to a file", path))
			continue
		}
		f.File("the log "+strings.TrimPrefix(path, filepath.Dir(s.LogPath)+"/"), path)
	}
}

// Run implements pipeline.Stage.
func (Stage) Run(ctx context.Context, run *pipeline.Run) (pipeline.Outputs, error) {
	problems, configs, err := plan(ctx, run)
	if err != nil {
		return pipeline.Outputs{}, err
	}
	printNotes(run, problems.Notes)
	run.Log.Printf("provision: %s in %s; %d that this back end cannot tune",
		english.Plural(len(problems.Jobs)-len(problems.Refused), "problem", ""), english.Plural(len(configs), "config", ""), len(problems.Refused))
	script := filepath.Join(run.Work.Scripts(), run.Settings.Name()+".yaml")
	out := pipeline.Outputs{Files: []string{run.Work.Problems(), script}}
	for _, c := range configs {
		out.Editable = append(out.Editable, c.Path)
	}
	if b, ok := run.Backend.(backend.Provisioner); ok {
		fetched, err := b.Provision(ctx)
		if err != nil {
			return out, err
		}
		out.Editable = append(out.Editable, fetched...)
	}
	emptied, err := unused(run, out.Editable)
	if err != nil {
		return out, err
	}
	for _, c := range append(configs, emptied...) {
		if err := write(c); err != nil {
			return out, err
		}
	}
	if err := fileio.Write(script, workload.BenchYAML(problems.Jobs, run.Settings.Initialization)); err != nil {
		return out, err
	}
	return out, fileio.WriteJSON(run.Work.Problems(), problems)
}

// Preview says what tuning the log would take, with the search spaces that the configs have or would get.
func (Stage) Preview(ctx context.Context, run *pipeline.Run) ([]string, error) {
	problems, configs, err := plan(ctx, run)
	if err != nil {
		return nil, err
	}
	printNotes(run, problems.Notes)
	for i, c := range configs {
		text, err := render(c)
		if err != nil {
			return nil, err
		}
		if configs[i], err = tensile.ParseConfig(c.Path, text); err != nil {
			return nil, err
		}
	}
	return run.Backend.Preview(backend.TuneRequest{Configs: configs, Logged: problems.Accepted(), Budget: run.Settings.Budget})
}

// plan reads the log and groups its problems into configs.
func plan(ctx context.Context, run *pipeline.Run) (backend.Problems, []tensile.Config, error) {
	log, err := workload.Read(ctx, run.Settings.LogPath, run.Settings.LogOptions())
	if err != nil {
		return backend.Problems{}, nil, err
	}
	problems := backend.Problems{Jobs: log.Problems, Notes: notes(log, run.Settings.LogPath), Origin: workload.ReadOrigin(run.Settings.LogPath, run.Settings.Network)}
	if b, ok := run.Backend.(backend.Advisor); ok {
		problems.Notes = append(b.Advice(log.Problems), problems.Notes...)
	}
	var kinds []gemm.Kind
	byKind := map[gemm.Kind][]gemm.Job{}
	for _, j := range log.Problems {
		if reason := run.Backend.Refuse(j.Problem); reason != "" {
			problems.Refused = append(problems.Refused, backend.Outcome{Job: j, Status: gemm.Skipped, Reason: reason})
			continue
		}
		if byKind[j.Kind] == nil {
			kinds = append(kinds, j.Kind)
		}
		byKind[j.Kind] = append(byKind[j.Kind], j)
	}
	configs := make([]tensile.Config, len(kinds))
	for i, kind := range kinds {
		if configs[i], err = run.Backend.Config(kind, byKind[kind]); err != nil {
			return problems, nil, err
		}
		configs[i].Path = filepath.Join(run.Work.Configs(), run.Backend.ConfigName(kind))
	}
	return problems, configs, nil
}

// unused finds our configs whose kind has left the log. They lose their sizes, but keep the user's edits in
// case the kind returns. A config under a name of the user's own is not touched.
func unused(run *pipeline.Run, used []string) ([]tensile.Config, error) {
	paths, err := layout.YAMLFiles(run.Work.Configs())
	if err != nil {
		return nil, err
	}
	var emptied []tensile.Config
	for _, path := range paths {
		if slices.Contains(used, path) {
			continue
		}
		c, err := tensile.ReadConfig(path)
		if err != nil {
			return nil, err
		}
		if len(c.Groups) > 0 && run.Backend.ConfigName(c.Groups[0].Kind) == filepath.Base(path) {
			emptied = append(emptied, tensile.Config{Path: path})
		}
	}
	return emptied, nil
}

func render(c tensile.Config) ([]byte, error) {
	text, err := c.Rewrite(c.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return c.Encode()
	}
	return text, err
}

func write(c tensile.Config) error {
	text, err := render(c)
	if old, _ := os.ReadFile(c.Path); err != nil || bytes.Equal(old, text) {
		return err
	}
	return fileio.Write(c.Path, text)
}
