package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"gemmtune/internal/backend/rocm/driver"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/toolerror"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/format/tensile/logic"
	"gemmtune/internal/gemm"
)

const outOfBudget = "the budget ended before its turn"

var errNoResult = errors.New("Tensile ended without a result for any size") //nolint:staticcheck // It is a name.

// chunks divides the sizes that are left among runs of Tensile, each of one space, in the order of their heaviest size.
func (t *Tuner) chunks(sizes []*size) [][]*size {
	var all [][]*size
	open := map[*searchSpace]int{}
	for _, s := range sizes {
		if s.searched() {
			continue
		}
		if at, has := open[s.space]; !has || len(all[at]) == t.ChunkSize {
			open[s.space] = len(all)
			all = append(all, nil)
		}
		all[open[s.space]] = append(all[open[s.space]], s)
	}
	return all
}

// search runs the chunks that are left. One that fails does not stop the others, and is among the failures.
func (t *Tuner) search(ctx context.Context, sizes []*size, budget time.Duration) (failures []error, err error) {
	stale, err := t.loadChunks(sizes)
	if err != nil {
		return nil, err
	}
	for _, why := range slices.Sorted(maps.Keys(stale)) {
		t.Log.Warnf("%s, so these sizes go back to rocBLAS's kernels until they are tuned again (the old results are kept): %s", why, sizeNames(stale[why]))
	}
	chunks := t.chunks(sizes)
	start := time.Now()
	var done atomic.Int64
	defer t.Log.Bar("tune", func() float64 { return float64(done.Load()) / float64(max(1, len(chunks))) })()
	for i, sizes := range chunks {
		reason := outOfBudget
		if i == 0 || budget == 0 || time.Since(start) < budget {
			title := fmt.Sprintf("chunk %d/%d (%s: %s)", i+1, len(chunks), sizes[0].space.name, sizeNames(sizes))
			t.Log.Stepf("tune: %s", title)
			if err := t.runChunk(ctx, sizes); ctx.Err() != nil {
				return nil, ctx.Err()
			} else if err != nil {
				summary, _, _ := strings.Cut(err.Error(), "\n")
				failures = append(failures, fmt.Errorf("  %s: %w", title, err))
				reason = "its chunk failed: " + summary
				t.Log.Warnf("%s failed: %s", title, summary)
			}
		}
		for _, s := range sizes {
			s.skipReason = reason
		}
		done.Add(1)
	}
	return failures, nil
}

func (t *Tuner) runChunk(ctx context.Context, sizes []*size) error {
	space := sizes[0].space
	var problems []gemm.Problem
	parts := []string{space.key, t.toolsKey()}
	for _, s := range sizes {
		problems = append(problems, s.Problem)
		parts = append(parts, s.ID())
	}
	// Tensile's flag cannot choose device 0, and it would compile its helper kernels for every architecture.
	text, err := space.config.Part(space.group, problems, append(slices.Clip(space.settings),
		tensile.Setting{Name: "Device", Value: strconv.Itoa(t.Comparison.Device)}, tensile.Setting{Name: "Architecture", Value: t.Search.GFX}))
	if err != nil {
		return err
	}
	key := fileio.Key(parts...)
	dir := t.Work.Build(space.config.Path)
	run := t.Search
	run.Config, run.Log = filepath.Join(dir, "chunks", key+".yaml"), filepath.Join(dir, "chunks", key+".log")
	run.Out = filepath.Join(dir, "kernels", fileio.Key(space.key, t.toolsKey()))
	if err := errors.Join(driver.CheckPath("the config", run.Out), fileio.Write(run.Config, text)); err != nil {
		return err
	}
	result, err := t.Tensile.Search(ctx, run)
	if err != nil {
		return err
	}
	// Tensile drops the kernels that fail to build or run, so a result is whole only if the machine did not fail.
	log, err := os.ReadFile(run.Log)
	if err := cmp.Or(err, fault.MachineFailure(string(log))); err != nil {
		return err
	}
	c := &chunk{Space: space.key, Tools: t.Tools, Logic: string(result.Logic), path: t.Work.Result(chunkPrefix+space.group.Kind.Name(), key)}
	if result.Logic == nil {
		return toolerror.Log(ctx, errNoResult, run.Log)
	}
	if c.file, err = logic.Parse("the logic in "+run.Out, result.Logic); err != nil {
		return errors.New(err.Error()) // It is Tensile's fault, not the user's.
	}
	searched := slices.DeleteFunc(slices.Clone(sizes), func(s *size) bool { return c.winner(s) == nil })
	if len(searched) == 0 {
		return toolerror.Log(ctx, errNoResult, run.Log)
	}
	// Only a client that did not fail is known to have reached the sizes without a winner.
	if !result.ClientFailed {
		searched = sizes
	}
	for _, s := range searched {
		c.Sizes = append(c.Sizes, logic.SizeOf(s.Problem))
	}
	if err := fileio.WriteJSON(c.path, c); err != nil {
		return err
	}
	for _, s := range searched {
		s.chunk = c
	}
	if missing := slices.DeleteFunc(slices.Clone(sizes), (*size).searched); len(missing) > 0 {
		return toolerror.Log(ctx, fmt.Errorf("the client failed, and gave no result for %s", sizeNames(missing)), run.Log)
	} else if result.ClientFailed {
		t.Log.Warnf("some kernels failed in Tensile's client, and were left out of the search; see %s", run.Log)
	}
	return nil
}

// sizeNames names the first few sizes.
func sizeNames(sizes []*size) string {
	const shown = 8
	var names []string
	for _, s := range sizes[:min(len(sizes), shown)] {
		names = append(names, s.String())
	}
	if len(sizes) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(sizes)-shown))
	}
	return strings.Join(names, ", ")
}
