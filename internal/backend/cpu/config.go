package cpu

import (
	"gemmtune/configs"
	"gemmtune/internal/backend/cpu/library"
	"gemmtune/internal/backend/cpu/space"
	"gemmtune/internal/fault"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tensile"
	"gemmtune/internal/tuner"
	"gemmtune/internal/yamlfile"
)

const configComment = `# A tuning config for gemmtune's CPU back end. ForkParameters are the search space, and yours to edit.
# ProblemSizes are the work, and are written again when the log changes.
# Exact is [m, n, batch, k, ldd, ldc, lda, ldb]; Strides are those of A, B, C and D.`

// ConfigName implements backend.Backend.
func (b *Backend) ConfigName(k gemm.Kind) string { return library.Schedule + "_" + k.Name() + ".yaml" }

// Config implements backend.Backend.
func (b *Backend) Config(kind gemm.Kind, jobs []gemm.Job) (tensile.Config, error) {
	c := tensile.Config{Comment: configComment}
	f, err := yamlfile.Parse("the built-in search space", configs.CPUSpace)
	if err != nil {
		return c, err
	}
	fork, err := tensile.ParseParameters(f, f.Root)
	if err != nil {
		return c, err
	}
	c.Groups = []tensile.Group{{Kind: kind, Fork: fork, Jobs: jobs}}
	if c.Global, err = tensile.Flow(map[string]string{"MinimumRequiredVersion": tensile.Version}); err != nil {
		return c, err
	}
	c.Logic, err = tensile.Flow(map[string]string{"ScheduleName": library.Schedule, "ArchitectureName": library.Architecture(b.machine.ISA)})
	return c, err
}

// tasks reads the work out of a config.
func (b *Backend) tasks(c tensile.Config) ([]tuner.Task, error) {
	var tasks []tuner.Task
	for _, g := range c.Groups {
		s, err := space.Parse(c.Path, g.Parameters())
		if err != nil {
			return nil, err
		}
		for _, j := range g.Jobs {
			if reason := b.Refuse(j.Problem); reason != "" {
				return nil, fault.Input("%s: %s: %s; take that size out", c.Path, j.Problem, reason)
			}
			tasks = append(tasks, tuner.Task{Job: j, Space: s})
		}
	}
	return tasks, nil
}
