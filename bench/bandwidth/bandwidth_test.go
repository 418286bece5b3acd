package bandwidth

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/command/bandwidth"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/measure"
)

var (
	python = flag.String("python", "python3", "a Python with numpy, and on a GPU with PyTorch")
	turns  = flag.Int("turns", 3, "how often each side is measured")
)

const megabytes = 1024

func BenchmarkAgainstPeers(b *testing.B) {
	for _, tc := range []struct {
		name string
		o    bandwidth.Options
	}{
		{"host-copy", bandwidth.Options{Sources: []int{0}, Destinations: []int{0}}},
		{"host-read", bandwidth.Options{Read: []int{0, 0}}},
		{"host-write", bandwidth.Options{Write: []int{0, 0}}},
		{"gpu-copy", bandwidth.Options{Sources: []int{1}, Destinations: []int{1}}},
		{"gpu-read", bandwidth.Options{Read: []int{1, 1}}},
		{"gpu-write", bandwidth.Options{Write: []int{1, 1}}},
		{"upload", bandwidth.Options{Sources: []int{0}, Destinations: []int{1}}},
		{"download", bandwidth.Options{Sources: []int{1}, Destinations: []int{0}}},
	} {
		b.Run(tc.name, func(b *testing.B) {
			o := tc.o
			if o.Backend = "cpu"; !strings.HasPrefix(tc.name, "host") {
				cudatest.NeedGPU(b)
				o.Backend = "cuda"
			}
			o.MB, o.JSON, o.Fill, o.Cache = []int{megabytes}, true, bandwidth.DefaultFill, testenv.Cache()
			ours, theirs := make([]float64, *turns), make([]float64, *turns)
			for i := range ours {
				ours[i] = rate(b, o)
				output, err := exec.CommandContext(b.Context(), *python, "peer.py", tc.name, fmt.Sprint(megabytes)).CombinedOutput()
				if _, errScan := fmt.Sscan(string(output), &theirs[i]); err != nil || errScan != nil {
					b.Fatalf("%v: %s", err, output)
				}
			}
			b.ReportMetric(measure.Median(ours), "GB/s")
			b.ReportMetric(measure.Median(theirs), "peer-GB/s")
		})
	}
}

func rate(b *testing.B, o bandwidth.Options) float64 {
	var out bytes.Buffer
	var answer struct {
		Results []struct {
			Rate float64 `json:"gb_per_s"`
		}
	}
	if err := bandwidth.Run(b.Context(), o, &out, io.Discard); err != nil {
		b.Fatal(err)
	} else if err := json.Unmarshal(out.Bytes(), &answer); err != nil {
		b.Fatal(err)
	}
	return answer.Results[0].Rate
}
