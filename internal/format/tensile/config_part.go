package tensile

import (
	"slices"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/gemm"
)

// Setting is a key of GlobalParameters with a scalar value.
type Setting struct{ Name, Value string }

// Part writes a config for Tensile that has one group of a config that was read, with only these sizes and with
// settings in place of the config's own. Every key of the group and its problem type is kept, known or not.
// Comments and layout are dropped, so parts that mean the same have the same text.
func (c Config) Part(g Group, sizes []gemm.Problem, settings []Setting) ([]byte, error) {
	list := yamlfile.Sequence()
	for _, p := range sizes {
		n, err := sizeNode(gemm.Job{Problem: p}, true)
		if err != nil {
			return nil, err
		}
		list.Content = append(list.Content, n)
	}
	group := normalized(g.node)
	yamlfile.Set(yamlfile.Get(group, "BenchmarkFinalParameters").Content[0], "ProblemSizes", list)
	global := yamlfile.Mapping()
	if c.Global != nil && c.Global.Kind == yaml.MappingNode {
		global = normalized(c.Global)
	}
	for _, s := range settings {
		yamlfile.Set(global, s.Name, yamlfile.Scalar(s.Value))
	}
	set := yamlfile.Sequence(normalized(g.problemType), group)
	return encodeConfig("", global, yamlfile.Sequence(set), c.Logic)
}

// normalized copies a node without its aliases, comments and layout. A list with no mapping in it takes one line.
func normalized(n *yaml.Node) *yaml.Node {
	n = yamlfile.Resolve(n)
	out := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		out.Content = append(out.Content, normalized(child))
	}
	isMapping := func(item *yaml.Node) bool { return item.Kind == yaml.MappingNode }
	if n.Kind == yaml.SequenceNode && !slices.ContainsFunc(out.Content, isMapping) {
		out.Style = yaml.FlowStyle
	}
	return out
}
