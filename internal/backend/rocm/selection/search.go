package selection

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/backend/rocm/timing"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
)

func (t *Tuner) rankingKey(p *problem, l override.Library) string {
	return fileio.Key(t.libraryKey(l), p.ID(), string(p.Atomics))
}

func (t *Tuner) rankingPath(p *problem, l override.Library) string {
	return t.Work.Result("ranking-"+p.Name(), t.rankingKey(p, l))
}

// storedRanking is nil where no earlier run searched the problem in this build of the library, or its record is damaged.
func (t *Tuner) storedRanking(p *problem, l override.Library) *timing.Ranking {
	ranking, err := fileio.ReadJSON[timing.Ranking](t.rankingPath(p, l))
	if err != nil {
		return nil
	}
	return &ranking
}

// search ranks the solutions for problems of one library. One whose search fails does not stop the others, and is
// among the failures.
func (t *Tuner) search(ctx context.Context, problems []*problem) (failures []error, err error) {
	keep := func(p *problem, ranking timing.Ranking, err error) error {
		if errors.As(err, new(timing.NoAnswer)) {
			failures = append(failures, p.fail("its search failed", err))
			return nil
		} else if err != nil {
			return err
		}
		p.ranking = &ranking
		return fileio.WriteJSON(t.rankingPath(p, p.library), ranking)
	}
	for len(problems) > 0 {
		first := problems[0]
		log := filepath.Join(t.Work.Build(first.config), "searches", t.rankingKey(first, first.library)+".log")
		searched := []*problem{first}
		if first.library == override.HipBLASLt {
			ranking, searchErr := t.Programs.HipBLASLt.Search(ctx, first.Job, log)
			err = keep(first, ranking, searchErr)
		} else {
			searched = sameKind(problems, first.Kind)
			err = t.Programs.RocBLAS.GemmTune(ctx, t.Programs.GemmTune, tuneTasks(searched), log, func(i int, ranking timing.Ranking, err error) error {
				return keep(searched[i], ranking, err)
			})
		}
		if err != nil {
			return nil, err
		}
		problems = slices.DeleteFunc(slices.Clone(problems), func(p *problem) bool { return slices.Contains(searched, p) })
	}
	return failures, nil
}

func sameKind(problems []*problem, kind gemm.Kind) []*problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p *problem) bool { return p.Kind != kind })
}

func tuneTasks(problems []*problem) (tasks []rocblasbench.TuneTask) {
	for _, p := range problems {
		tasks = append(tasks, rocblasbench.TuneTask{Job: p.Job, Calls: timing.SearchCalls(p.defaultMicros)})
	}
	return tasks
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
