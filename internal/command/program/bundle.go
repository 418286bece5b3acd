package program

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/command/bundle"
	"gemmtune/internal/gemm"
)

// openBundle chooses as the bundle's env.sh does. Within libgemmtune.so, the library itself chooses.
func openBundle(ctx context.Context, dir string, log *progress.Log) (l Library, _ error) {
	b, err := bundle.Open(dir)
	if err != nil {
		return l, err
	}
	if b.HasSharedLibrary() && b.Architecture != runtime.GOARCH {
		log.Warnf("the bundle's library is for %s and this machine is %s, so the program runs without it", b.Architecture, runtime.GOARCH)
	} else if b.HasSharedLibrary() {
		if err := l.addPreloaded(b.Dir); err != nil {
			return l, err
		}
	}
	for _, driver := range registry.All() {
		matcher, ok := driver.(backend.GPUMatcher)
		targets := b.TargetsOf(driver.Name())
		if !ok || len(targets) == 0 {
			continue
		}
		present := matcher.PresentGPUs(ctx)
		if t, fits := bundle.ForGPUs(targets, present); fits {
			err := l.addVendor(ctx, driver, b.Path(t.Folder), func() ([]gemm.Job, error) { return t.Jobs, nil }, log)
			return l, err
		}
		// In a mixed fleet, a machine without a GPU is no surprise.
		if len(present) > 0 || !b.HasSharedLibrary() {
			log.Warnf("the %s library is for %s and this machine has %s, so the program runs without it",
				driver.Name(), bundle.TunedGPUs(targets), describeGPUs(present))
		}
	}
	return l, nil
}

func describeGPUs(gpus []backend.GPUModel) string {
	if len(gpus) == 0 {
		return "no such GPU"
	}
	var names []string
	for _, g := range gpus {
		names = append(names, g.String())
	}
	return strings.Join(slices.Compact(names), " ")
}
