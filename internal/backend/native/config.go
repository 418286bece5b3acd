package native

import (
	"fmt"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

const configComment = `# A tuning config for gemmtune's %s back end. ForkParameters are the search space, and yours to edit.
# ProblemSizes are the work, and are written again when the log changes.
# Exact is [m, n, batch, k, ldd, ldc, lda, ldb]; Strides are those of A, B, C and D.`

// ConfigName implements backend.Backend.
func (c *Core[P]) ConfigName(k gemm.Kind) string {
	return c.Hardware.Target().Schedule + "_" + k.Name() + ".yaml"
}

// Config implements backend.Backend.
func (c *Core[P]) Config(kind gemm.Kind, jobs []gemm.Job) (tensile.Config, error) {
	target := c.Hardware.Target()
	config := tensile.Config{Comment: fmt.Sprintf(configComment, strings.ToUpper(target.Schedule))}
	f, err := yamlfile.Parse("the built-in search space", c.Space)
	if err != nil {
		return config, err
	}
	fork, err := tensile.ParseParameters(f, f.Root)
	if err != nil {
		return config, err
	}
	config.Groups = []tensile.Group{{Kind: kind, Fork: fork, Jobs: jobs}}
	if config.Global, err = yamlfile.Flow(map[string]string{"MinimumRequiredVersion": tensile.Version}); err != nil {
		return config, err
	}
	config.Logic, err = yamlfile.Flow(map[string]string{"ScheduleName": target.Schedule, "ArchitectureName": target.Architecture})
	return config, err
}

// Tasks reads the work out of configs.
func (c *Core[P]) Tasks(configs ...tensile.Config) ([]tuner.Task, error) {
	var tasks []tuner.Task
	for _, config := range configs {
		for _, g := range config.Groups {
			s, err := c.spaceOf(config.Path, g)
			if err != nil {
				return nil, err
			}
			for _, j := range g.Jobs {
				if reason := c.Hardware.Refuse(j.Problem); reason != "" {
					return nil, fault.Input("%s: %s: %s; take that size out", config.Path, j.Problem, reason)
				}
				tasks = append(tasks, tuner.Task{Job: j, Space: s})
			}
		}
	}
	return tasks, nil
}

func (c *Core[P]) spaceOf(path string, g tensile.Group) (search.Space, error) {
	if c.SearchSpace != nil {
		return c.SearchSpace(path, g.Kind, g.Parameters())
	}
	return c.ParseSpace(path, g.Parameters())
}
