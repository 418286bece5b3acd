package rocm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/checkout"
	"gemmtune/internal/base/fileio"
)

// Inputs implements backend.Dependent.
func (b *Backend) Inputs(stage string) ([]backend.Fact, error) {
	o := b.ROCm
	var facts []backend.Fact
	add := func(name, value string) { facts = append(facts, backend.Fact{Name: name, Value: value}) }
	switch stage {
	case "provision":
		add("the library", b.generator.Library())
		add("the rocBLAS to use", cmp.Or(o.RocBLASPath, strings.TrimSpace(checkout.RedactURL(o.RocBLASURL)+" "+cmp.Or(o.RocBLASRef, b.bench.RocBLASCommit))))
		add("the Tensile to use", cmp.Or(o.TensilePath, strings.TrimSpace(checkout.RedactURL(o.TensileURL)+" "+cmp.Or(o.TensileRef, b.bench.TensileCommit))))
		add("whether rocblas-bench is installed", strconv.FormatBool(b.noBench == nil))
		add("whether --base is given", strconv.FormatBool(b.Base != ""))
		for _, f := range b.features() {
			add(f.Flag, "on")
		}
	case "tune":
		add("--client", strings.TrimPrefix(o.Client, "new"))
		// The configs hold only sizes. Call counts decide no more than the order of work, so they are left out.
		problems, _ := fileio.ReadJSON[backend.Problems](b.Work.Problems())
		var ids []string
		for _, j := range problems.Accepted() {
			ids = append(ids, j.ID())
		}
		slices.Sort(ids)
		add("the set of problems", fileio.Key(ids...))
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
