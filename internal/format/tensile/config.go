package tensile

import (
	"slices"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/gemm"
)

// Config is a tuning config: search spaces, and the problems to search them for.
type Config struct {
	// Path is the file that it was read from.
	Path string
	// Comment stands at the top of a new file.
	Comment string
	// Global and Logic are the mappings GlobalParameters and LibraryLogic. Either may be nil.
	Global, Logic *yaml.Node
	Groups        []Group
	// Plain writes each size as Tensile itself takes it, without strides, scalars or counts.
	Plain bool

	file yamlfile.File
}

// Group is one search space with its problems.
type Group struct {
	// Name tells groups apart when sizes are rewritten. It stands in a comment above the group.
	Name string
	Kind gemm.Kind
	// Extra holds ProblemType keys that a Kind does not. It is written, not read.
	Extra *yaml.Node
	// Common and Fork are BenchmarkCommonParameters and ForkParameters.
	Common, Fork []Parameter
	Jobs         []gemm.Job

	// A group that was read keeps its nodes: its item of BenchmarkProblems, that item's problem type, the group
	// itself, and its ProblemSizes.
	set, problemType, node, sizes *yaml.Node
}

// Parameter is one axis of a search space.
type Parameter struct {
	Name string
	// Values are in YAML's flow style: 8, true, [2, 6].
	Values []string
	// Comment stands beside the parameter.
	Comment string
	// Line is where it was read from.
	Line int
}

// Parameters joins the two lists of a group. Where both name a parameter, Fork wins.
func (g Group) Parameters() []Parameter {
	var joined []Parameter
	index := map[string]int{}
	for _, p := range slices.Concat(g.Common, g.Fork) {
		if i, seen := index[p.Name]; seen {
			joined[i] = p
			continue
		}
		index[p.Name] = len(joined)
		joined = append(joined, p)
	}
	return joined
}

// Jobs lists the problems of every group.
func (c Config) Jobs() []gemm.Job {
	var jobs []gemm.Job
	for _, g := range c.Groups {
		jobs = append(jobs, g.Jobs...)
	}
	return jobs
}
