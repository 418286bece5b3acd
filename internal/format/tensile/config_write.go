package tensile

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/gemm"
)

// Encode writes a new config.
func (c Config) Encode() ([]byte, error) {
	sets := yamlfile.Sequence()
	for i, g := range c.Groups {
		node, err := c.groupNode(g)
		if err != nil {
			return nil, err
		}
		if i == 0 || g.Kind != c.Groups[i-1].Kind {
			problemType, err := yamlfile.Node(TypeOf(g.Kind))
			if err != nil {
				return nil, err
			}
			if g.Extra != nil {
				problemType.Content = append(problemType.Content, g.Extra.Content...)
			}
			sets.Content = append(sets.Content, yamlfile.Sequence(problemType))
		}
		set := sets.Content[len(sets.Content)-1]
		set.Content = append(set.Content, node)
	}
	return encodeConfig(c.Comment, c.Global, sets, c.Logic)
}

func encodeConfig(comment string, global, sets, logic *yaml.Node) ([]byte, error) {
	root := yamlfile.Pair("GlobalParameters", global)
	yamlfile.Set(root, "BenchmarkProblems", sets)
	yamlfile.Set(root, "LibraryLogic", logic)
	return yamlfile.Encode(&yaml.Node{Kind: yaml.DocumentNode, HeadComment: comment, Content: []*yaml.Node{root}})
}

func (c Config) groupNode(g Group) (*yaml.Node, error) {
	common, errCommon := parameterList(g.Common)
	fork, errFork := parameterList(g.Fork)
	sizes := yamlfile.Sequence()
	node := yamlfile.Pair("BenchmarkCommonParameters", common)
	yamlfile.Set(node, "ForkParameters", fork)
	yamlfile.Set(node, "BenchmarkFinalParameters", yamlfile.Sequence(yamlfile.Pair("ProblemSizes", sizes)))
	if g.Name != "" {
		node.HeadComment = groupMark + g.Name
	}
	return node, errors.Join(errCommon, errFork, c.setSizes(sizes, g.Jobs))
}

func parameterList(parameters []Parameter) (*yaml.Node, error) {
	if len(parameters) == 0 {
		return nil, nil
	}
	list := yamlfile.Sequence()
	for _, p := range parameters {
		var values yaml.Node
		if err := yaml.Unmarshal([]byte("["+strings.Join(p.Values, ", ")+"]"), &values); err != nil {
			return nil, err
		}
		values.Content[0].LineComment = p.Comment
		list.Content = append(list.Content, yamlfile.Pair(p.Name, values.Content[0]))
	}
	return list, nil
}

// setSizes turns a node into the list of the jobs' sizes. The node keeps its comments and its anchor.
func (c Config) setSizes(sizes *yaml.Node, jobs []gemm.Job) error {
	*sizes = yaml.Node{
		Kind: yaml.SequenceNode, Anchor: sizes.Anchor,
		HeadComment: sizes.HeadComment, LineComment: sizes.LineComment, FootComment: sizes.FootComment,
	}
	for _, j := range jobs {
		n, err := sizeNode(j, c.Plain)
		if err != nil {
			return err
		}
		sizes.Content = append(sizes.Content, n)
	}
	return nil
}

// stored is the part of a problem that the config stores.
func (c Config) stored(p gemm.Problem) gemm.Problem {
	if c.Plain {
		p.StrideA, p.StrideB, p.StrideC, p.StrideD, p.BetaClass, p.Epilogue = 0, 0, 0, 0, "", ""
	}
	return p
}

// Rewrite gives the file at path the sizes of c, and keeps everything else in it.
//
// A size that the file has stays in its group. A new one joins the group of the same name, which is added if
// the file names its groups and lacks this one; otherwise it joins the first group of its kind.
// Where nothing changes, the result is the file byte for byte.
func (c Config) Rewrite(path string) ([]byte, error) {
	text, err := yamlfile.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	old, err := ParseConfig(path, text)
	if err != nil {
		return nil, err
	}
	before, err := yamlfile.Encode(old.file.Document)
	if err != nil {
		return nil, err
	}
	jobs, err := c.distribute(old)
	if err != nil {
		return nil, err
	}
	for i, g := range old.Groups {
		if err := c.setSizes(g.sizes, jobs[i]); err != nil {
			return nil, err
		}
	}
	after, err := yamlfile.Encode(old.file.Document)
	if err == nil && bytes.Equal(before, after) {
		return text, nil
	}
	return after, err
}

// distribute returns the jobs of c for each group of old. It adds to the document the groups that old lacks.
func (c Config) distribute(old Config) ([][]gemm.Job, error) {
	groupOf := map[gemm.Problem]int{}
	for i, g := range old.Groups {
		for _, j := range g.Jobs {
			groupOf[c.stored(j.Problem)] = i
		}
	}
	jobs := make([][]gemm.Job, len(old.Groups))
	for _, g := range c.Groups {
		first := slices.IndexFunc(old.Groups, func(o Group) bool { return o.Kind == g.Kind })
		if first < 0 {
			return nil, old.file.Errorf(old.file.Root, "the problem type is no longer %s; rename the file, or delete it to have it written anew", g.Kind.Name())
		}
		target := slices.IndexFunc(old.Groups, func(o Group) bool { return o.Kind == g.Kind && o.Name == g.Name })
		if target < 0 && (g.Name == "" || old.Groups[first].Name == "") {
			target = first
		}
		var unplaced []gemm.Job
		for _, j := range g.Jobs {
			if i, known := groupOf[c.stored(j.Problem)]; known {
				jobs[i] = append(jobs[i], j)
			} else if target >= 0 {
				jobs[target] = append(jobs[target], j)
			} else {
				unplaced = append(unplaced, j)
			}
		}
		if len(unplaced) > 0 {
			g.Jobs = unplaced
			node, err := c.groupNode(g)
			if err != nil {
				return nil, err
			}
			set := old.Groups[first].set
			set.Content = append(set.Content, node)
		}
	}
	return jobs, nil
}
