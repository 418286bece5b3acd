package logic

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

// Solution is one kernel's parameters.
type Solution struct {
	// Node is the mapping of parameters. It must not be changed.
	Node *yaml.Node

	place
	byTensile         bool
	cachedFingerprint string
}

// Get is the value of a scalar parameter, or empty.
func (s *Solution) Get(key string) string { return text(yamlfile.Get(s.Node, key)) }

// Name is the solution's short name. The oldest files have none.
func (s *Solution) Name() string { return s.Get("SolutionNameMin") }

// UsesMFMA reports whether the kernel uses matrix instructions, which have a peak of their own.
func (s *Solution) UsesMFMA() bool {
	return s.on("EnableMatrixInstruction") || s.on("MatrixInstruction")
}

func (s *Solution) on(key string) bool { return truthy(yamlfile.Get(s.Node, key)) }

// edited is a new solution with one parameter set.
func (s *Solution) edited(key string, value *yaml.Node) *Solution {
	return &Solution{Node: withKey(s.Node, key, value), byTensile: s.byTensile}
}

// fingerprint is the same text for solutions that give the same kernel. A key that we don't know counts.
func (s *Solution) fingerprint() string {
	if s.cachedFingerprint != "" {
		return s.cachedFingerprint
	}
	facts := parameters()
	unstaggered := s.Get("StaggerU") == "0"
	var parts []string
	for i := 0; i < len(s.Node.Content); i += 2 {
		key := s.Node.Content[i].Value
		if key == "SolutionIndex" || key == "SolutionNameMin" || key == "ProblemType" {
			continue
		}
		noEffect := unstaggered && (key == "StaggerUMapping" || key == "StaggerUStride")
		if s.byTensile && (facts.derived[key] || strings.HasPrefix(key, "_") || noEffect) {
			continue
		}
		if value := canonical(s.Node.Content[i+1]); !s.byTensile || value != facts.solution[key] {
			parts = append(parts, key+":"+value)
		}
	}
	slices.Sort(parts)
	s.cachedFingerprint = "{" + strings.Join(parts, ",") + "}"
	return s.cachedFingerprint
}

// tag holds a solution's requirements, as in Tensile's --add_solution_tags. An empty alpha or beta allows any.
type tag struct {
	mfma, cEqualsD bool
	alpha, beta    string
}

func (s *Solution) tag() tag {
	required := func(key string) string {
		if !s.on(key) || s.Get(key) == "Any" {
			return ""
		}
		return canonical(yamlfile.Get(s.Node, key))
	}
	return tag{s.UsesMFMA(), s.on("AssertCEqualsD"), required("AssertAlphaValue"), required("AssertBetaValue")}
}

// wider lists the tags of solutions that serve every call that t serves, t among them.
func (t tag) wider() []tag {
	var tags []tag
	for _, alpha := range []string{t.alpha, ""} {
		for _, beta := range []string{t.beta, ""} {
			tags = append(tags, tag{t.mfma, t.cEqualsD, alpha, beta}, tag{t.mfma, false, alpha, beta})
		}
	}
	return tags
}

// pool adds solutions to a file, reusing an equal one where there is one.
type pool struct {
	file   *File
	number map[string]int
}

func newPool(f *File) pool {
	p := pool{f, make(map[string]int, len(f.Solutions))}
	for i, s := range slices.Backward(f.Solutions) {
		p.number[s.fingerprint()] = i
	}
	// Of equal solutions, prefer one that a row uses, so that the others can be dropped.
	used := map[int]bool{}
	for _, row := range f.Rows {
		used[row.Solution] = true
	}
	for i, s := range slices.Backward(f.Solutions) {
		if used[i] {
			p.number[s.fingerprint()] = i
		}
	}
	return p
}

// add returns the number that s has in the file.
func (p pool) add(s *Solution) int {
	if i, known := p.number[s.fingerprint()]; known {
		return i
	}
	p.number[s.fingerprint()] = len(p.file.Solutions)
	src := p.file.source
	switch {
	case src.dict:
		s = s.edited("ProblemType", yamlfile.Scalar("derive"))
	case s.Get("ProblemType") == "derive":
		s = s.edited("ProblemType", src.problemType)
	default:
		s = &Solution{Node: s.Node, byTensile: s.byTensile, cachedFingerprint: s.cachedFingerprint}
	}
	p.file.Solutions = append(p.file.Solutions, s)
	return len(p.file.Solutions) - 1
}
