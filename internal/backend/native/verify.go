package native

import (
	"context"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// specimen is a named candidate.
type specimen struct {
	Name      string           `yaml:"name"`
	Candidate search.Candidate `yaml:"candidate"`
}

// Specimens are the candidates that verify runs, by name.
type Specimens []specimen

// ReadSpecimens reads a list that is built into the program. What a candidate leaves out has its fallback.
func ReadSpecimens(text []byte, parse SpaceParser) (all Specimens, err error) {
	err = yaml.Unmarshal(text, &all)
	for i := 0; err == nil && i < len(all); i++ {
		all[i].Candidate, err = parse.admit("the kernels to verify", 0, all[i].Candidate)
	}
	return all, err
}

// Examinee is a rival that tells how near its result came to failing. Those of a back end's bench must be such.
type Examinee interface {
	Examine(context.Context) (backend.Accuracy, error)
}

// Examine runs a subject once: a specimen on the bench, or the library.
func (s Specimens) Examine(ctx context.Context, subject string, bench tuner.Bench, library Examinee) (backend.Accuracy, error) {
	if subject == backend.LibraryEntry || subject == backend.LibraryOther {
		return library.Examine(ctx)
	}
	i := slices.IndexFunc(s, func(x specimen) bool { return x.Name == subject })
	if i < 0 {
		return backend.Accuracy{}, fmt.Errorf("there is no kernel %s to verify", subject)
	}
	rival, err := bench.Prepare(ctx, s[i].Candidate)
	if err != nil {
		return backend.Accuracy{}, err
	}
	return rival.(Examinee).Examine(ctx)
}

// SubjectsOf gives the specimens that have a kernel for a kind. edges are the sizes of a plan's tile.
func (c *Core[P]) SubjectsOf(all Specimens, kind gemm.Kind, edges func(gemm.Problem, P) [3]int64) (subjects []backend.Subject) {
	for _, s := range all {
		serves := func(p gemm.Problem) bool {
			_, err := c.Hardware.Fit(p, s.Candidate)
			return err == nil
		}
		// A plan is cut down to a small problem, so its edges show on the largest that it takes.
		for _, size := range []int64{1021, 31} {
			p := gemm.Problem{Kind: kind, M: size, N: size, K: size, Batch: 1, BetaClass: gemm.BetaZero}.Packed()
			if plan, err := c.Hardware.Fit(p, s.Candidate); err == nil && c.Hardware.Refuse(p) == "" {
				subjects = append(subjects, backend.Subject{Name: s.Name, Edges: edges(p, plan), Serves: serves})
				break
			}
		}
	}
	return subjects
}

// Entries implements backend.Verifier.
func (c *Core[P]) Entries() (problems []gemm.Problem, err error) {
	paths, err := layout.YAMLFiles(c.Work.Merged())
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		l, _, err := ReadLogic(path, c.Hardware.Target().Architecture, c.Hardware.Admit, c.ParseSpace)
		if err != nil {
			return nil, err
		}
		for _, kind := range l.Kinds() {
			for _, p := range l.Problems(kind) {
				if problems = append(problems, p); l[kind][p].Reach != nil && l[kind][p].Reach.Range(p).Count() > 1 {
					r := l[kind][p].Reach.Range(p)
					problems = append(problems, r.At(r.Low))
				}
			}
		}
	}
	return problems, nil
}
