package yamlfile

import "gopkg.in/yaml.v3"

// extent is the size of a node with its aliases written out.
type extent struct{ nodes, depth int }

// guard holds a document to the limits without expanding it.
type guard struct {
	file    File
	anchors map[*yaml.Node]extent
	aliased int
}

func (g *guard) measure(n *yaml.Node, depth int) (extent, error) {
	size := extent{nodes: 1, depth: 1}
	if n.Kind == yaml.AliasNode {
		var closed bool
		size, closed = g.anchors[n.Alias]
		if !closed {
			return size, g.file.Errorf(n, "the alias *%s is inside its own anchor; write the value out", n.Value)
		}
		g.aliased += size.nodes
		if g.aliased > MaxAliasNodes {
			return size, g.file.Errorf(n, "aliases expand past the limit of %d values; use fewer", MaxAliasNodes)
		}
	}
	if depth+size.depth-1 > MaxDepth {
		return size, g.file.Errorf(n, "nested deeper than the limit of %d levels; flatten it", MaxDepth)
	}
	for _, child := range n.Content {
		inner, err := g.measure(child, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{size.nodes + inner.nodes, max(size.depth, inner.depth+1)}
	}
	if n.Anchor != "" {
		g.anchors[n] = size
	}
	return size, nil
}
