package hipblasltbench

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

const header = "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,stride_c,ldd,stride_d," +
	"a_type,b_type,c_type,d_type,compute_type,activation_type,hipblaslt-Gflops,hipblaslt-GB/s,us\n"

const row = "    T,N,0,1,64,32,16,1,16,1024,0,16,512,64,2048,64,2048,f32_r,f32_r,f32_r,f32_r,f32_r,none,5.2,1.1,"

const search = "hipBLASLt version: 100200\nwith 270.6 GB memory, max. SCLK 2200 MHz, max. MCLK 1900 MHz, compute capability 9.5\n" +
	"Is supported 3 / Total solutions: 9\n" +
	"[0]:" + header + row + "12.5\n    --Solution index: 300662\n    --Solution name:  Cijk_A_SN\n    --kernel name:    Cijk_A\n" +
	"Skip solution: 1 (best warm-up = 12.00 us , warm-up = 80.00 us, skip ratio = 0.50)\n" +
	"[2]:" + header + row + "1.05e+01\n    --Solution index: 0\n    --Solution name:  Cijk_B_SN\n    --kernel name:    Cijk_B\n" +
	"Winner: \n[2]:" + header + row + "10.5\n    --Solution index: 0\n    --Solution name:  Cijk_B_SN\n    --kernel name:    Cijk_B\n"

func TestParseGivesEachSolutionOnce(t *testing.T) {
	job := testenv.Job(gemm.F32, "TN", 64, 32, 16)
	for _, text := range []string{search, strings.ReplaceAll(search, "\n", "\r\n")} {
		got := parse(text)
		if len(got) != 2 || got[0].Index != 300662 || got[1].Index != 0 || got[1].Kernel != "Cijk_B" || got[1].Number("us") != 10.5 {
			t.Fatalf("got %+v", got)
		}
		if !got[0].Is(job.Problem) || got[0].Flaw(name, job, 100) != "" {
			t.Errorf("%+v does not state %s", got[0], job.ID())
		}
	}
}

func TestParseNeverTakesACutIndexOrTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	times := map[int32]float64{300662: 12.5, 0: 10.5}
	for range 500 {
		text := search[r.IntN(200) : r.IntN(len(search)-200)+200]
		for _, res := range parse(text) {
			if res.Number("us") != times[res.Index] {
				t.Fatalf("solution %d takes %s us in %q", res.Index, res.Row["us"], text)
			}
		}
	}
}
