package cpu

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/library"
	"gemmtune/internal/layout"
)

// Build implements backend.Backend. Logic is laid over logic: the base, the folder's earlier merge, then this run's.
func (b *Backend) Build(ctx context.Context, r backend.BuildRequest) ([]string, error) {
	merged, exact := library.Logic{}, library.Logic{}
	base, err := layout.YAMLFiles(r.Base)
	if err != nil {
		return nil, err
	}
	earlier, err := layout.YAMLFiles(b.Work.Merged())
	if err != nil {
		return nil, err
	}
	for _, path := range base {
		if err := b.addLogic(merged, path); err != nil {
			return nil, err
		}
	}
	for _, path := range earlier {
		if err := b.addLogic(merged, path); err != nil {
			b.Log.Warnf("earlier logic is left out: %v", err)
		}
	}
	for _, name := range r.Tuning.Logic {
		if err := b.addLogic(exact, b.Work.Path(name)); err != nil {
			return nil, err
		}
	}
	for _, o := range r.Tuning.Outcomes {
		if o.Status == backend.Reference {
			delete(merged[o.Kind], o.Problem)
		}
	}
	merged.Add(exact)

	exactFiles, err := exact.Write(b.Work.Exact(), b.target())
	if err != nil {
		return nil, err
	}
	mergedFiles, err := merged.Write(b.Work.Merged(), b.target())
	if err != nil {
		return nil, err
	}
	builder := library.Builder{Generator: b.generator, Threads: b.Threads, HasBLAS: b.hasBLAS}
	// Another reference leaves the version zero, and the library then takes no notice of it.
	_, _ = fmt.Sscanf(b.blas.Description, "OpenBLAS %d.%d.%d", &builder.OpenBLAS[0], &builder.OpenBLAS[1], &builder.OpenBLAS[2])
	built, err := builder.Build(ctx, merged, b.Work.Library())
	return slices.Concat(exactFiles, mergedFiles, built), err
}

// addLogic adds a file's winners, unless they won under other conditions: then nothing says that they are faster here.
func (b *Backend) addLogic(to library.Logic, path string) error {
	logic, conditions, err := library.Read(path, b.machine.ISA)
	if err != nil {
		return err
	}
	if slices.Equal(conditions, b.target().Conditions) {
		to.Add(logic)
		return nil
	}
	for _, winners := range logic {
		var stale []string
		for p := range winners {
			stale = append(stale, p.String())
		}
		if slices.Sort(stale); len(stale) > 0 {
			b.Log.Warnf("%s was tuned under other conditions (%s), so only what is tuned again is in the library; it held %s",
				path, strings.Join(conditions, ", "), strings.Join(stale, ", "))
		}
	}
	return nil
}
