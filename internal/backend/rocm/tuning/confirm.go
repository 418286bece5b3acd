package tuning

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
)

// shape is the sizes with one m, n and k. A library picks a kernel by those three numbers alone, so their winners
// go in together or not at all.
type shape struct {
	// jobs are the problems of all its sizes, and winners the sizes that Tensile found a kernel for.
	jobs    []gemm.Job
	winners []*size
	// verdicts are by problem ID. path is where they are stored.
	verdicts map[string]timing.Verdict
	path     string
}

// loadShapes gives each size its shape, and returns the shapes that have a winner, with their stored verdicts.
func (t *Tuner) loadShapes(sizes []*size) (shapes []*shape) {
	index := map[gemm.Problem]*shape{}
	for _, s := range sizes {
		key := gemm.Problem{Kind: s.Kind, M: s.M, N: s.N, K: s.K}
		if index[key] == nil {
			index[key] = &shape{}
			shapes = append(shapes, index[key])
		}
		s.shape = index[key]
		s.shape.jobs = append(s.shape.jobs, s.jobs...)
		if s.searched() && s.chunk.winner(s) != nil {
			s.shape.winners = append(s.shape.winners, s)
		}
	}
	shapes = slices.DeleteFunc(shapes, func(sh *shape) bool { return len(sh.winners) == 0 })
	for _, sh := range shapes {
		parts := []string{t.toolsKey(), t.Comparison.Initialization}
		for _, s := range sh.winners {
			// Another search of the same size may have another winner.
			parts = append(parts, s.ID()+fileio.Key(s.chunk.Logic))
		}
		for _, j := range sh.jobs {
			parts = append(parts, j.ID())
		}
		slices.Sort(parts)
		sh.path = t.Work.Result("trial-"+sh.winners[0].Name(), fileio.Key(parts...))
		if stored, err := fileio.ReadJSON[map[string]timing.Verdict](sh.path); err == nil && len(stored) == len(sh.jobs) {
			sh.verdicts = stored
		}
	}
	return shapes
}

// confirm builds a library of the winners that have no verdict yet, and times it against rocBLAS.
func (t *Tuner) confirm(ctx context.Context, shapes []*shape) error {
	var winners []*size
	var jobs []gemm.Job
	shapeOf := map[gemm.Problem]*shape{}
	for _, sh := range shapes {
		if sh.verdicts != nil {
			continue
		}
		sh.verdicts = map[string]timing.Verdict{}
		winners = append(winners, sh.winners...)
		jobs = append(jobs, sh.jobs...)
		for _, j := range sh.jobs {
			shapeOf[j.Problem] = sh
		}
	}
	if len(winners) == 0 {
		return nil
	}
	t.Log.Printf("tune: building a trial library, to confirm %d winners against rocBLAS", len(winners))
	comparison := t.Comparison
	comparison.Dir = t.Work.Path("make", "trial"+t.Part)
	dir := filepath.Join(comparison.Dir, "logic")
	_, err := t.writeLogic(ctx, winners, dir)
	if err == nil {
		comparison.Library, err = t.Tensile.CreateLibrary(ctx, dir, t.Search.GFX, filepath.Join(comparison.Dir, "build"), t.Work.Path("logs", "trial-library"+t.Part+".log"))
	}
	if err != nil {
		return fmt.Errorf("cannot build the trial library: %w", err)
	}
	var done atomic.Int64
	defer t.Log.Bar("confirm", func() float64 { return float64(done.Load()) / float64(len(jobs)) })()
	return comparison.Run(ctx, jobs, func(r timing.Result) error {
		done.Add(1)
		return shapeOf[r.Problem].record(r)
	})
}

// record adds a verdict, and stores them all once each problem has a valid one.
func (sh *shape) record(r timing.Result) error {
	sh.verdicts[r.Problem.ID()] = r.Verdict()
	for _, j := range sh.jobs {
		if v, has := sh.verdicts[j.ID()]; !has || v.Invalid != "" {
			return nil
		}
	}
	return fileio.WriteJSON(sh.path, sh.verdicts)
}

// objection says why a verdict keeps its shape out of the library, or gives "".
func objection(v timing.Verdict) string { return v.Objection("Tensile's winner", "rocBLAS") }

// harmed is a problem whose verdict keeps the shape out of the library, or nil.
func (sh *shape) harmed() *gemm.Job {
	for _, j := range sh.jobs {
		if objection(sh.verdicts[j.ID()]) != "" {
			return &j
		}
	}
	return nil
}

func (sh *shape) gains() bool {
	return slices.ContainsFunc(sh.jobs, func(j gemm.Job) bool { return sh.verdicts[j.ID()].Speedup.Wins() })
}
