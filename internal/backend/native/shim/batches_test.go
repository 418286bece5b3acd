package shim_test

import (
	"testing"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// batchProblem is a call of batches.c.
func batchProblem(r gemm.Routine, rows, members int64) gemm.Problem {
	p := testenv.Job(gemm.F64, "NN", 37, 11, 70).Problem
	p.Routine, p.Pointers = r, r == gemm.GemmBatch
	p.Batch = members
	p = p.Packed()
	p.M = rows
	return p
}

func TestBatchAndBF16CallsInAProgram(t *testing.T) {
	narrow, wide := testenv.Job(gemm.BF16, "NN", 37, 11, 70).Problem, testenv.Job(gemm.BF16, "NN", 37, 11, 70).Problem
	wide.CType = gemm.F32
	pointers, strided := batchProblem(gemm.GemmBatch, 37, 9), batchProblem(gemm.GemmBatchStrided, 37, 9)
	problems := []gemm.Problem{pointers, strided, batchProblem(gemm.GemmBatch, 37, 5), batchProblem(gemm.GemmBatch, 20, 4), narrow, wide}
	libraries := map[string]string{
		"members among threads": buildForThreads(t, shim.Table{}, 1, problems...),
		"threaded members":      build(t, shim.Table{}, problems...),
		"regions":               buildRegions(t, batchProblem(gemm.GemmBatch, 30, 6), batchProblem(gemm.GemmBatchStrided, 30, 6), narrow, wide),
	}
	program := compile(t, "batches.c")
	for _, tc := range []struct {
		name, mode, off string
		hits, misses    int64
	}{
		{"every name", "names", "", 20, 0},
		{"one routine off", "names", shim.OffName(strided), 10, 10},
		{"the other off", "names", shim.OffName(pointers), 10, 10},
		{"a call with a group that has no entry is a miss whole", "groups", "", 4, 2},
		{"results that overlap", "overlap", "", 0, 1},
		{"bf16", "bf16", "", 25, 0},
		{"bf16 off", "bf16", shim.OffName(wide), 0, 25},
	} {
		for kind, library := range libraries {
			t.Setenv(shim.OffVariable, tc.off)
			out, counts := counted(t, library, program, tc.mode)
			if hits, misses := calls(counts.Entries), calls(counts.Calls["cpu"].Jobs); out != "wrong: 0\n" || hits != tc.hits || misses != tc.misses {
				t.Errorf("%s, %s: %d hits and %d misses, want %d and %d; the program said %q", tc.name, kind, hits, misses, tc.hits, tc.misses, out)
			}
		}
	}
	if _, counts := counted(t, build(t, shim.Table{}, batchProblem(gemm.GemmBatch, 37, 8)), program, "names"); calls(counts.Entries) != 0 {
		t.Errorf("an entry for 8 members served 9: %v", counts.Entries)
	}
}
