package worker

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// load is the kernel's running account of time, in seconds. What a kernel does not tell stays 0.
type load struct {
	// waited is how long the worker's threads were ready and had no core.
	waited float64
	// stolen is what a virtual machine's host kept back of the time that all cores wanted.
	stolen, wanted float64
}

func (s *Session) load(ctx context.Context) (l load) {
	if all, err := cpu.TimesWithContext(ctx, false); err == nil && len(all) > 0 {
		t := all[0]
		l.stolen, l.wanted = t.Steal, t.Steal+t.User+t.Nice+t.System+t.Irq+t.Softirq
	}
	if s.ProcessID() == 0 {
		return l
	}
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.ProcessID()))
	for _, path := range threads {
		var ran, waited time.Duration
		text, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(text), &ran, &waited)
		l.waited += waited.Seconds()
	}
	return l
}

// Watch gives a function that tells what share of the time since went to other work. Pairing does not cancel that:
// a BLAS that waits for a thread without a core can take a hundred times as long.
func (s *Session) Watch(ctx context.Context) (lost func() float64) {
	before, start := s.load(ctx), time.Now()
	return func() float64 {
		after := s.load(ctx)
		share := (after.waited - before.waited) / time.Since(start).Seconds() / float64(s.setup.Threads)
		if after.wanted > before.wanted {
			share += (after.stolen - before.stolen) / (after.wanted - before.wanted)
		}
		return share
	}
}
