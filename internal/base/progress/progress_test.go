package progress

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestOnlyVerboseShowsDetailsAndEveryStep(t *testing.T) {
	for verbose, want := range map[bool]string{
		false: "GPU 0: step 1\nwarning: hot\n",
		true:  "GPU 0: detail\nGPU 0: step 1\nGPU 0: step 2\nwarning: hot\n",
	} {
		var out strings.Builder
		log := New(&out)
		log.SetVerbose(verbose)
		gpu := log.Titled("GPU 0")
		gpu.Detailf("detail")
		gpu.Stepf("step 1")
		gpu.Stepf("step 2")
		log.Warnf("hot")
		if out.String() != want {
			t.Errorf("verbose %t: got %q, want %q", verbose, &out, want)
		}
	}
}

func TestStepsGrowRarerButNeverStop(t *testing.T) {
	for length, want := range map[time.Duration]int{time.Minute: 4, 10 * time.Minute: 7, time.Hour: 12} {
		log, start, lines := New(io.Discard), time.Now(), 0
		for elapsed := time.Duration(0); elapsed < length; elapsed += time.Second {
			if log.stepIsDue(start.Add(elapsed)) {
				lines++
			}
		}
		if lines != want {
			t.Errorf("a step each second for %s gave %d lines, want %d", length, lines, want)
		}
	}
}
