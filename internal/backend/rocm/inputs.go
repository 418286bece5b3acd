package rocm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/checkout"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// Inputs implements backend.Dependent.
func (b *Backend) Inputs(stage string) ([]backend.Fact, error) {
	o := b.ROCm
	var facts []backend.Fact
	add := func(name, value string) { facts = append(facts, backend.Fact{Name: name, Value: value}) }
	switch stage {
	case "provision":
		add("the library", b.generator.Library())
		add("the rocBLAS to use", cmp.Or(o.RocBLASPath, strings.TrimSpace(checkout.RedactURL(o.RocBLASURL)+" "+cmp.Or(o.RocBLASRef, b.bench.BuildCommit()))))
		add("the Tensile to use", cmp.Or(o.TensilePath, strings.TrimSpace(checkout.RedactURL(o.TensileURL)+" "+cmp.Or(o.TensileRef, b.bench.TensileCommit))))
		add("whether rocblas-bench is installed", strconv.FormatBool(b.noBench == nil))
		add("whether --base is given", strconv.FormatBool(b.Base != ""))
		for _, f := range b.features() {
			add(f.Flag, "on")
		}
	case "tune":
		add("--client", strings.TrimPrefix(o.Client, "new"))
		facts = append(facts, loggedProblems(b.Work, func(j gemm.Job) string { return j.ID() + string(j.Atomics) }))
	case "merge":
		if b.Base == "" && b.sources.rocBLAS == "" {
			break
		}
		// A clone that has no logic for this GPU may yet be replaced, and else provision refuses it.
		if base, err := b.base(); err == nil {
			digest, err := base.Digest()
			add("the base logic", digest)
			return facts, err
		}
	case "analyze":
		add("--commit-branch", o.CommitBranch)
		add("the tables' name", b.Name)
	}
	return facts, nil
}

// loggedProblems stands for what the log says of its problems beyond the configs. Call counts decide no more than the
// order of work, so describe leaves them out.
func loggedProblems(work layout.Work, describe func(gemm.Job) string) backend.Fact {
	problems, _ := fileio.ReadJSON[backend.Problems](work.Problems())
	var lines []string
	for _, j := range problems.Accepted() {
		lines = append(lines, describe(j))
	}
	slices.Sort(lines)
	return backend.Fact{Name: "the set of problems", Value: fileio.Key(lines...)}
}
