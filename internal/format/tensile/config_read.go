package tensile

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

const groupMark = "# group: "

// groupKeys are the keys that Tensile takes in a group.
var groupKeys = []string{
	"BenchmarkCommonParameters", "ForkParameters", "BenchmarkFinalParameters", "CustomKernels",
	"InitialSolutionParameters", "BenchmarkForkParameters", "JoinParameters", "BenchmarkJoinParameters",
}

// ReadConfig reads a config file.
func ReadConfig(path string) (Config, error) {
	text, err := yamlfile.ReadBytes(path)
	if err != nil {
		return Config{}, err
	}
	return ParseConfig(path, text)
}

// ParseConfig reads the text of the config at path.
func ParseConfig(path string, text []byte) (Config, error) {
	f, err := yamlfile.Parse(path, text)
	if err != nil {
		return Config{}, err
	}
	c := Config{Path: path, Global: yamlfile.Get(f.Root, "GlobalParameters"), Logic: yamlfile.Get(f.Root, "LibraryLogic"), file: f}
	sets := yamlfile.Get(f.Root, "BenchmarkProblems")
	if sets == nil || sets.Kind != yaml.SequenceNode {
		return c, f.Errorf(f.Root, "there is no list of BenchmarkProblems; delete the file to have it written anew")
	}
	for _, set := range sets.Content {
		set = yamlfile.Resolve(set)
		if set.Kind != yaml.SequenceNode || len(set.Content) < 2 {
			return c, f.Errorf(set, "an item of BenchmarkProblems must be a list: a problem type, then its groups")
		}
		t := defaultProblemType
		if err := set.Content[0].Decode(&t); err != nil {
			return c, f.Explain(err)
		}
		kind, err := t.Kind()
		if err != nil {
			return c, f.Errorf(set.Content[0], "%w", err)
		}
		for _, node := range set.Content[1:] {
			g := Group{Kind: kind, set: set, problemType: set.Content[0], node: node}
			if err := g.parse(f); err != nil {
				return c, err
			}
			c.Groups = append(c.Groups, g)
		}
	}
	return c, nil
}

// parse fills in a group from its node.
func (g *Group) parse(f yamlfile.File) (err error) {
	n := yamlfile.Resolve(g.node)
	if n.Kind != yaml.MappingNode || len(n.Content) == 0 {
		return f.Errorf(n, "a group must be a mapping with ForkParameters and BenchmarkFinalParameters")
	}
	if _, name, found := strings.Cut(g.node.HeadComment+"\n"+n.Content[0].HeadComment, groupMark); found {
		g.Name, _, _ = strings.Cut(name, "\n")
	}
	if err := f.OnlyKeys(n, groupKeys...); err != nil {
		return err
	}
	if g.Common, err = ParseParameters(f, yamlfile.Get(n, "BenchmarkCommonParameters")); err != nil {
		return err
	}
	if g.Fork, err = ParseParameters(f, yamlfile.Get(n, "ForkParameters")); err != nil {
		return err
	}
	if final := yamlfile.Get(n, "BenchmarkFinalParameters"); final != nil && len(final.Content) > 0 {
		g.sizes = yamlfile.Get(final.Content[0], "ProblemSizes")
	}
	if g.sizes == nil || g.sizes.Kind != yaml.SequenceNode && g.sizes.Tag != "!!null" {
		return f.Errorf(n, "the group has no sizes; its BenchmarkFinalParameters must start with a list of ProblemSizes")
	}
	for _, size := range g.sizes.Content {
		job, err := parseSize(f, size, g.Kind)
		if err != nil {
			return err
		}
		g.Jobs = append(g.Jobs, job)
	}
	return nil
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
		item = yamlfile.Resolve(item)
		if item.Kind != yaml.MappingNode {
			return nil, f.Errorf(item, "this is no parameter; write it as `- Name: [values]`")
		}
		for pair := range slices.Chunk(item.Content, 2) {
			name, values := pair[0], yamlfile.Resolve(pair[1])
			if values.Kind != yaml.SequenceNode || len(values.Content) == 0 {
				return nil, f.Errorf(name, "%s needs a list of at least one value; write `%[1]s: [value]`", name.Value)
			}
			p := Parameter{Name: name.Value, Line: name.Line, Comment: values.LineComment}
			for _, value := range values.Content {
				p.Values = append(p.Values, valueText(value))
			}
			parameters = append(parameters, p)
		}
	}
	return parameters, nil
}

// valueText spells a parameter's value in flow style, without the quotes that it may have had.
func valueText(n *yaml.Node) string {
	n = yamlfile.Resolve(n)
	items := make([]string, 0, len(n.Content))
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			items = append(items, valueText(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			items = append(items, pair[0].Value+": "+valueText(pair[1]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return n.Value
}
