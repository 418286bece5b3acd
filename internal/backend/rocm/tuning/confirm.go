package tuning

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/format/tensile/logic"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

// family is the sizes with one m, n and k. A library picks a kernel by those three numbers alone, so their winners
// go in together or not at all.
type family struct {
	sizes []*size
	// verdicts are by problem ID. path is where they are kept.
	verdicts map[string]verdict
	path     string
}

// verdict is how a problem did on the trial library.
type verdict struct {
	Speedup measure.Interval `json:"speedup"`
	Wrong   string           `json:"wrong,omitempty"`
	// A verdict with either of these is not kept.
	invalid    string
	unanswered bool
}

func (f *family) jobs() []gemm.Job {
	var jobs []gemm.Job
	for _, s := range f.sizes {
		jobs = append(jobs, s.jobs...)
	}
	return jobs
}

// winners are the sizes that Tensile found a kernel for.
func (f *family) winners() []*size {
	return slices.DeleteFunc(slices.Clone(f.sizes), func(s *size) bool { _, won := s.winner(); return !won })
}

func (s *size) winner() (logic.Row, bool) {
	if s.chunk == nil {
		return logic.Row{}, false
	}
	return s.chunk.winner(logic.SizeOf(s.Problem))
}

// families groups the sizes, and gives those that have a winner, with the verdicts that are known.
func (t *Tuner) families(sizes []*size) []*family {
	var all []*family
	index := map[gemm.Problem]*family{}
	for _, s := range sizes {
		key := gemm.Problem{Kind: s.Kind, M: s.M, N: s.N, K: s.K}
		if index[key] == nil {
			index[key] = &family{}
			all = append(all, index[key])
		}
		index[key].sizes = append(index[key].sizes, s)
	}
	all = slices.DeleteFunc(all, func(f *family) bool { return len(f.winners()) == 0 })
	for _, f := range all {
		parts := []string{t.toolsKey(), t.Duel.Initialization}
		for _, s := range f.winners() {
			parts = append(parts, s.ID()+s.chunk.digest())
		}
		for _, j := range f.jobs() {
			parts = append(parts, j.ID())
		}
		slices.Sort(parts)
		f.path = t.Work.Result("trial-"+f.sizes[0].Name(), fileio.Key(parts...))
		if kept, err := fileio.ReadJSON[map[string]verdict](f.path); err == nil && len(kept) == len(f.jobs()) {
			f.verdicts = kept
		}
	}
	return all
}

// confirm builds a library of the winners that have no verdict yet, and sets it against rocBLAS.
func (t *Tuner) confirm(ctx context.Context, families []*family) error {
	var winners []*size
	var jobs []gemm.Job
	home := map[gemm.Problem]*family{}
	for _, f := range families {
		if f.verdicts != nil {
			continue
		}
		f.verdicts, winners, jobs = map[string]verdict{}, append(winners, f.winners()...), append(jobs, f.jobs()...)
		for _, j := range f.jobs() {
			home[j.Problem] = f
		}
	}
	if len(winners) == 0 {
		return nil
	}
	t.Log.Printf("tune: building a trial library, to confirm %d winners against rocBLAS", len(winners))
	duel := t.Duel
	duel.Dir = t.Work.Path("make", "trial"+t.Part)
	dir := filepath.Join(duel.Dir, "logic")
	_, err := t.writeLogic(ctx, winners, dir)
	if err == nil {
		duel.Library, err = t.Tensile.CreateLibrary(ctx, dir, t.Search.GFX, filepath.Join(duel.Dir, "build"), t.Work.Path("logs", "trial-library"+t.Part+".log"))
	}
	if err != nil {
		return fmt.Errorf("cannot build the trial library: %w", err)
	}
	var done atomic.Int64
	defer t.Log.Bar("confirm", func() float64 { return float64(done.Load()) / float64(len(jobs)) })()
	return duel.Run(ctx, jobs, func(r rocblasbench.Result) error {
		done.Add(1)
		f, v := home[r.Problem], verdict{Wrong: r.Wrong, invalid: r.Invalid, unanswered: r.Unanswered}
		if len(r.Tuned) > 0 {
			v.Speedup = measure.Pairs{Old: r.Reference, New: r.Tuned}.Speedup()
		}
		f.verdicts[r.Problem.ID()] = v
		if slices.ContainsFunc(f.jobs(), func(j gemm.Job) bool { v, has := f.verdicts[j.ID()]; return !has || v.invalid != "" }) {
			return nil
		}
		return fileio.WriteJSON(f.path, f.verdicts)
	})
}

// objection says why a verdict keeps its family out of the library, or gives "".
func (v verdict) objection() string {
	switch {
	case v.Wrong != "":
		return "Tensile's winner failed its trial: " + v.Wrong
	case v.invalid != "":
		return "its winner could not be confirmed: " + v.invalid
	case v.Speedup.Loses():
		return fmt.Sprintf("Tensile's winner is slower than rocBLAS (%.2fx)", v.Speedup.Median)
	}
	return ""
}

// admitted reports whether some problem of the family gains, and none is harmed. harmed is one that is.
func (f *family) admitted() (ok bool, harmed *gemm.Job) {
	for _, j := range f.jobs() {
		if f.verdicts[j.ID()].objection() != "" {
			return false, &j
		}
		ok = ok || f.verdicts[j.ID()].Speedup.Wins()
	}
	return ok, nil
}
