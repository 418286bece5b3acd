package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/tensile/logic"
	"gemmtune/internal/gemm"
)

// Merger makes the logic of one GPU's library.
type Merger struct {
	Work layout.Work
	Log  *progress.Log
	GPU  gpu.GPU
	Base Base
	// Withdrawn are problems whose tuned rows are left out.
	Withdrawn []gemm.Problem

	baseFiles []baseFile
	// changed are the files below Work.Merged that differ from the base.
	changed []string
	rows    []tunedRow
}

// tunedRow is a tuned size as the merged logic has it.
type tunedRow struct {
	kind gemm.Kind
	// processor is empty for source kernels.
	processor string
	size      logic.Size
	speed     float64
}

// FinalLogicDir is the folder that a GPU's library is built from.
func FinalLogicDir(work layout.Work, g gpu.GPU) string {
	if (logic.Target{Architecture: g.GFX}).NeedsMassage() {
		return work.Massaged()
	}
	return work.Merged()
}

// Merge gathers the tuned files, merges them into a copy of the base, and massages the result where the GPU needs
// it. It returns the files that it wrote.
func (m *Merger) Merge(ctx context.Context, tuned []string) (files []string, err error) {
	if m.baseFiles, err = m.Base.readHeaders(); err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(m.Work.Exact()), os.RemoveAll(m.Work.Merged()), os.RemoveAll(m.Work.Massaged())); err != nil {
		return nil, err
	}
	for _, name := range m.Base.Names {
		data, err := os.ReadFile(filepath.Join(m.Base.Dir, name))
		if err != nil {
			return nil, err
		}
		if err := errors.Join(ctx.Err(), fileio.Write(filepath.Join(m.Work.Merged(), name), data)); err != nil {
			return nil, err
		}
	}
	if len(tuned) > 0 {
		exact, err := logic.Combine(ctx, tuned, m.Work.Exact())
		if err != nil {
			return nil, err
		}
		if files, err = m.withdraw(exact.Paths); err != nil {
			return nil, err
		}
	}
	for _, path := range files {
		if err := errors.Join(ctx.Err(), m.add(path)); err != nil {
			return nil, err
		}
	}
	merged, err := logic.Find(m.Work.Merged())
	files = append(files, merged...)
	if err != nil || FinalLogicDir(m.Work, m.GPU) == m.Work.Merged() {
		return files, err
	}
	massaged, err := logic.Massage(ctx, m.Work.Merged(), m.Work.Massaged(), func(name string, h logic.Header) bool {
		return h.NeedsMassage() && slices.Contains(m.changed, name)
	})
	return append(files, massaged.Paths...), err
}

// withdraw takes the withdrawn rows out of some files, and gives the files that have rows left.
func (m *Merger) withdraw(paths []string) (left []string, err error) {
	if len(m.Withdrawn) == 0 {
		return paths, nil
	}
	for _, path := range paths {
		f, err := logic.Read(path)
		if err != nil {
			return nil, err
		}
		var sizes []logic.Size
		for _, p := range m.Withdrawn {
			if f.Type.Kind == p.Kind {
				sizes = append(sizes, logic.SizeOf(p).Trimmed())
			}
		}
		if len(sizes) == 0 {
			left = append(left, path)
			continue
		}
		removed, err := f.Remove(sizes)
		if err != nil {
			return nil, err
		}
		if removed.Left == 0 {
			err = os.Remove(path)
		} else {
			left = append(left, path)
			err = f.Write(path)
		}
		if err != nil {
			return nil, err
		}
	}
	return left, nil
}

func (m *Merger) add(path string) error {
	tuned, err := logic.Read(path)
	if err != nil {
		return err
	}
	main, others := destinations(m.baseFiles, tuned.Header, m.GPU)
	if main == nil {
		err = m.addFile(tuned)
	} else {
		err = m.mergeInto(main.name, path, false)
	}
	for _, p := range others {
		err = errors.Join(err, m.mergeInto(p.name, path, true))
	}
	return err
}

// addFile puts a new problem type beside the files for the same hardware.
func (m *Merger) addFile(tuned *logic.File) error {
	dir := "."
	for _, fits := range []func(baseFile) bool{
		func(p baseFile) bool { return p.Architecture == tuned.Architecture },
		func(p baseFile) bool { return p.Target == tuned.Target && strings.Count(p.name, "/") <= 1 },
	} {
		if at := slices.IndexFunc(m.baseFiles, fits); at >= 0 {
			dir = filepath.Dir(m.baseFiles[at].name)
		}
	}
	name := filepath.Join(dir, tuned.FileName())
	for i := 2; slices.Contains(m.Base.Names, name) || slices.Contains(m.changed, name); i++ {
		name = filepath.Join(dir, fmt.Sprintf("%s_%d.yaml", strings.TrimSuffix(tuned.FileName(), ".yaml"), i))
	}
	for _, r := range tuned.Rows {
		m.addRow(tuned.Header, r.Size, r.Speed)
	}
	m.changed = append(m.changed, name)
	m.Log.Printf("merge: %s is a new problem type, with %d sizes", name, len(tuned.Rows))
	return tuned.Write(filepath.Join(m.Work.Merged(), name))
}

func (m *Merger) mergeInto(name, tunedPath string, onlyListed bool) error {
	path := filepath.Join(m.Work.Merged(), name)
	base, errBase := logic.Read(path)
	tuned, errTuned := logic.Read(tunedPath)
	if err := errors.Join(errBase, errTuned); err != nil {
		return err
	}
	if onlyListed {
		listed := map[string]bool{}
		for _, r := range base.Rows {
			listed[r.Size.Trimmed().String()] = true
		}
		if left, err := tuned.Filter(func(r logic.Row) bool { return listed[r.Size.Trimmed().String()] }); err != nil || left.Left == 0 {
			return err
		}
	}
	// The rows were measured on this GPU, whichever of its files they go to. They have beaten rocBLAS there, so
	// they win whatever speed the base recorded on other hardware.
	tuned.Identity = base.Identity
	merged, err := base.Merge(tuned, logic.MergeOptions{Policy: logic.NewWins, KeepBaseSizes: true, Peak: m.peak})
	if err != nil {
		return err
	}
	for _, warning := range merged.Warnings {
		m.Log.Warnf("%s", warning)
	}
	for _, c := range merged.Changes {
		m.addRow(base.Header, c.Size, c.Speed)
	}
	m.changed = append(m.changed, name)
	m.Log.Printf("merge: %s: %d sizes added, %d replaced; %d kernels added, %d removed", name, merged.Count(logic.Added),
		merged.Count(logic.Improved)+merged.Count(logic.Forced), merged.SolutionsAdded, merged.SolutionsRemoved)
	return base.Write(path)
}

func (m *Merger) addRow(h logic.Header, size logic.Size, speed float64) {
	m.rows = append(m.rows, tunedRow{h.Type.Kind, strings.TrimPrefix(h.Architecture, "fallback"), size, speed})
}

// peak is what efficiency is a share of. One figure serves a file, so that its rows stay in the order of their speed.
func (m *Merger) peak(tuned *logic.File) (float64, error) {
	peak := m.GPU.UnitPeak(tuned.Type.Kind, slices.ContainsFunc(tuned.Solutions, (*logic.Solution).UsesMFMA))
	switch {
	case m.GPU.CUs == 0 || m.GPU.MHz == 0:
		return 0, fault.Input("its compute units or its clock are unknown; give --cu-count and --sclk")
	case peak == 0:
		return 0, fault.Input("configs/rocm/devices.yaml has no rate for %s on %s; add it", tuned.Type.Kind.AType, m.GPU.GFX)
	case tuned.Metric == "CUEfficiency":
		return peak / float64(m.GPU.CUs), nil
	}
	return peak, nil
}
