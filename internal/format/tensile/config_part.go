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
	list := sequence()
	for _, p := range sizes {
		n, err := sizeNode(gemm.Job{Problem: p}, true)
		if err != nil {
			return nil, err
		}
		list.Content = append(list.Content, n)
	}
	group := bare(g.node)
	replace(yamlfile.Get(group, "BenchmarkFinalParameters").Content[0], "ProblemSizes", list)
	global := &yaml.Node{Kind: yaml.MappingNode}
	if c.Global != nil && c.Global.Kind == yaml.MappingNode {
		global = bare(c.Global)
	}
	for _, s := range settings {
		replace(global, s.Name, &yaml.Node{Kind: yaml.ScalarNode, Value: s.Value})
	}
	root := put(mapping("GlobalParameters", global), "BenchmarkProblems", sequence(sequence(bare(g.problemType), group)))
	return yamlfile.Encode(put(root, "LibraryLogic", c.Logic))
}

// bare copies a node without its aliases, comments and layout.
func bare(n *yaml.Node) *yaml.Node {
	n = yamlfile.Resolve(n)
	out := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		out.Content = append(out.Content, bare(child))
	}
	if n.Kind == yaml.SequenceNode && !slices.ContainsFunc(out.Content, func(item *yaml.Node) bool {
		return item.Kind == yaml.MappingNode
	}) {
		out.Style = yaml.FlowStyle
	}
	return out
}

func replace(m *yaml.Node, key string, value *yaml.Node) {
	for i := 0; i < len(m.Content); i += 2 {
		if m.Content[i].Value == key {
			m.Content[i+1] = value
			return
		}
	}
	put(m, key, value)
}
