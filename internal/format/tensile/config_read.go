package tensile

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/gemm"
)

const groupMark = "# group: "

// groupKeys are the keys that Tensile takes in a group.
var groupKeys = []string{
	"BenchmarkCommonParameters", "ForkParameters", "BenchmarkFinalParameters", "CustomKernels",
	"InitialSolutionParameters", "BenchmarkForkParameters", "JoinParameters", "BenchmarkJoinParameters",
}

// place is where a group stands in its document.
type place struct{ set, sizes *yaml.Node }

func parseConfig(f yamlfile.File) (Config, []place, error) {
	c := Config{Path: f.Path, Global: yamlfile.Get(f.Root, "GlobalParameters"), Logic: yamlfile.Get(f.Root, "LibraryLogic")}
	sets := yamlfile.Get(f.Root, "BenchmarkProblems")
	if sets == nil || sets.Kind != yaml.SequenceNode {
		return c, nil, f.Errorf(f.Root, "there is no list of BenchmarkProblems; delete the file to have it written anew")
	}
	var places []place
	for _, set := range sets.Content {
		if set = yamlfile.Resolve(set); set.Kind != yaml.SequenceNode || len(set.Content) < 2 {
			return c, nil, f.Errorf(set, "an item of BenchmarkProblems must be a list: a problem type, then its groups")
		}
		kind, err := parseKind(f, set.Content[0])
		if err != nil {
			return c, nil, err
		}
		for _, node := range set.Content[1:] {
			group, sizes, err := parseGroup(f, node, kind)
			if err != nil {
				return c, nil, err
			}
			group.problemType, group.node = set.Content[0], node
			c.Groups, places = append(c.Groups, group), append(places, place{set, sizes})
		}
	}
	return c, places, nil
}

func parseKind(f yamlfile.File, n *yaml.Node) (gemm.Kind, error) {
	t := defaultProblemType
	if err := n.Decode(&t); err != nil {
		return gemm.Kind{}, f.Explain(err)
	}
	kind, err := t.Kind()
	if err != nil {
		return kind, f.Errorf(n, "%w", err)
	}
	return kind, nil
}

func parseGroup(f yamlfile.File, n *yaml.Node, kind gemm.Kind) (g Group, sizes *yaml.Node, err error) {
	g.Kind = kind
	comment := n.HeadComment
	if n = yamlfile.Resolve(n); n.Kind != yaml.MappingNode || len(n.Content) == 0 {
		return g, nil, f.Errorf(n, "a group must be a mapping with ForkParameters and BenchmarkFinalParameters")
	}
	if _, name, found := strings.Cut(comment+"\n"+n.Content[0].HeadComment, groupMark); found {
		g.Name, _, _ = strings.Cut(name, "\n")
	}
	if err := f.OnlyKeys(n, groupKeys...); err != nil {
		return g, nil, err
	}
	if g.Common, err = ParseParameters(f, yamlfile.Get(n, "BenchmarkCommonParameters")); err != nil {
		return g, nil, err
	}
	if g.Fork, err = ParseParameters(f, yamlfile.Get(n, "ForkParameters")); err != nil {
		return g, nil, err
	}
	if final := yamlfile.Get(n, "BenchmarkFinalParameters"); final != nil && len(final.Content) > 0 {
		sizes = yamlfile.Get(final.Content[0], "ProblemSizes")
	}
	if sizes == nil || sizes.Kind != yaml.SequenceNode && sizes.Tag != "!!null" {
		return g, nil, f.Errorf(n, "the group has no sizes; its BenchmarkFinalParameters must start with a list of ProblemSizes")
	}
	for _, size := range sizes.Content {
		job, err := parseSize(f, size, kind)
		if err != nil {
			return g, nil, err
		}
		g.Jobs = append(g.Jobs, job)
	}
	return g, sizes, nil
}

// ParseParameters reads a list of `Name: [values]`. A nil or null node is an empty list.
func ParseParameters(f yamlfile.File, list *yaml.Node) ([]Parameter, error) {
	if list == nil || list.Tag == "!!null" {
		return nil, nil
	}
	if list.Kind != yaml.SequenceNode {
		return nil, f.Errorf(list, "parameters must be a list; write each as `- Name: [values]`")
	}
	var parameters []Parameter
	for _, item := range list.Content {
		if item = yamlfile.Resolve(item); item.Kind != yaml.MappingNode {
			return nil, f.Errorf(item, "this is no parameter; write it as `- Name: [values]`")
		}
		for pair := range slices.Chunk(item.Content, 2) {
			name, values := pair[0], yamlfile.Resolve(pair[1])
			if values.Kind != yaml.SequenceNode || len(values.Content) == 0 {
				return nil, f.Errorf(name, "%s needs a list of at least one value; write `%[1]s: [value]`", name.Value)
			}
			p := Parameter{Name: name.Value, Line: name.Line, Comment: values.LineComment}
			for _, value := range values.Content {
				p.Values = append(p.Values, flowText(value))
			}
			parameters = append(parameters, p)
		}
	}
	return parameters, nil
}

func flowText(n *yaml.Node) string {
	n = yamlfile.Resolve(n)
	items := make([]string, 0, len(n.Content))
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			items = append(items, flowText(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			items = append(items, pair[0].Value+": "+flowText(pair[1]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return n.Value
}
