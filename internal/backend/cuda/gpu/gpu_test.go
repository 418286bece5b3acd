package gpu

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

const answer = "driver\t/lib/libcuda.so.580.178.04\t13000\n" +
	"a library's own chatter\n" +
	"device\tNVIDIA H100 80GB HBM3\t85000000000 9 0 132 232448 233472 52428800 1980000 2619000 5120\n" +
	"device\tNVIDIA GeForce RTX 5090\t34000000000 12 0 170 101376 102400 100663296 2400000 14000000 512\n" +
	"cublas\t/lib/libcublas.so.13.1.0.3\t130100\nnvrtc\t/lib/libnvrtc.so.13.0.88\t13000\n"

func system(t *testing.T) System {
	s, err := parse(answer)
	if err != nil || len(s.GPUs) != 2 {
		t.Fatalf("%+v, %v", s, err)
	}
	return s
}

func TestPeakAndRoofline(t *testing.T) {
	s := system(t)
	if s.Driver.FileVersion() != "580.178.04" || s.NVRTC.Release() != "13.0" || s.CuBLAS.Version != 130100 {
		t.Errorf("%+v", s)
	}
	near := func(got, want float64) bool { return math.Abs(got/want-1) < 0.01 }
	square, vector := testenv.Job(gemm.F32, "NN", 8192, 8192, 8192), testenv.Job(gemm.BF16, "TN", 8192, 1, 8192)
	if peak, known := s.GPUs[0].Peak(square.Kind); !known || !near(peak, 67e12) {
		t.Errorf("an H100's f32 peak is %g", peak)
	}
	if _, known := s.GPUs[1].Peak(square.Kind); known {
		t.Error("the peak of a GPU that is not listed passes for known")
	}
	if a, b := s.GPUs[0].Roofline(square.Problem), s.GPUs[0].Roofline(vector.Problem); !near(a, 1.0995e12/67e12) || !near(b, 134.2e6/3.35e12) {
		t.Errorf("rooflines %g and %g", a, b)
	}
}

func TestPick(t *testing.T) {
	for wish, want := range map[string]int{"": 0, "1": 1, "h100": 0, "ce rtx": 1, "5090": 1, "2": -1, "9": -1, "-1": -1, "A100": -1} {
		g, err := Pick(system(t).GPUs, wish)
		if want >= 0 && (err != nil || g.Index != want) || want < 0 && (err == nil || !strings.Contains(err.Error(), "1 (NVIDIA GeForce RTX 5090)")) {
			t.Errorf("%q: got GPU %d, %v", wish, g.Index, err)
		}
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for part, name := range map[string]string{"driver": "libcuda.so.1", "device": "nvidia-smi", "cublas": "libcublas.so.13", "nvrtc": "libnvrtc.so.13"} {
		_, err := parse("missing\t" + part + "\tthe cause\n")
		if missing := new(MissingError); !errors.As(err, &missing) || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "the cause") {
			t.Errorf("%s: %v", part, err)
		}
	}
}

func TestACutAnswerGivesNoHalfDevice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		cut := answer[:r.IntN(len(answer))]
		s, err := parse(cut)
		for _, g := range s.GPUs {
			if err == nil && g.Bandwidth == 0 {
				t.Fatalf("%q gave %+v", cut, g)
			}
		}
	}
}
