package override

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func job(change func(*gemm.Job)) gemm.Job {
	j := testenv.Job(gemm.F32, "NT", 8, 4, 2)
	j.StrideA, j.StrideB, j.StrideC, j.StrideD = gemm.Omitted, gemm.Omitted, gemm.Omitted, gemm.Omitted
	change(&j)
	j.Problem = j.Normal()
	return j
}

func TestRocBLASRowsAreThoseThatCallsLookUp(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*gemm.Job)
		index  int32
		want   []string
	}{
		{"gemm, gemm_ex and a strided batch of one differ in strides", func(*gemm.Job) {}, 7,
			[]string{"1,2,1,0,8,4,8,0,0,0", "1,2,1,0,8,4,8,1,1,1", "1,2,1,0,8,4,8,16,8,32"}},
		{"the two functions for arrays of pointers differ too", func(j *gemm.Job) { j.Batch, j.Pointers = 3, true }, 7,
			[]string{"3,2,1,0,8,4,8,0,0,0", "3,2,1,0,8,4,8,16,8,32"}},
		{"any other beta is -1 or 2, and -17 is the seventh solution", func(j *gemm.Job) { j.Batch, j.StrideA, j.BetaClass = 3, 0, gemm.BetaOther }, -17,
			[]string{"3,2,1,-1,8,4,8,0,8,32", "3,2,1,2,8,4,8,0,8,32"}},
	} {
		want := rocBLASHeader + "N,T,8,4," + strings.Join(c.want, ",f32_r,f32_r,f32_r,7\nN,T,8,4,") + ",f32_r,f32_r,f32_r,7\n"
		if got := rocBLASFile([]Entry{{Solution: Solution{Index: c.index}, Jobs: []gemm.Job{job(c.change)}}}); got != want {
			t.Errorf("%s: got\n%swant\n%s", c.name, got, want)
		}
	}
}

func TestReservedIndicesNameNoSolution(t *testing.T) {
	for index, want := range map[int32]bool{1: true, 0: false, -1: false, -9: false, -10: false, -11: true, -1086325192: true} {
		if IsTensileIndex(index) != want {
			t.Errorf("IsTensileIndex(%d) is not %t", index, want)
		}
	}
}

func TestHipBLASLtRowsFollowTheRelease(t *testing.T) {
	xf32 := job(func(j *gemm.Job) { j.MathMode = gemm.MathXF32 })
	float8 := job(func(j *gemm.Job) { j.AType, j.BType = gemm.F8, gemm.BF8 })
	half := job(func(j *gemm.Job) { j.AType, j.BType, j.CType, j.ComputeType = gemm.F16, gemm.F16, gemm.F16, gemm.F16 })
	for _, c := range []struct {
		gfx     string
		version int
		job     gemm.Job
		// want has a_type, b_type and compute_type of each row.
		want string
	}{
		{"gfx942", 1201, xf32, "f32_r f32_r f32_r;"},
		{"gfx942", 100000, xf32, "f32_r f32_r xf32_r;"},
		{"gfx942", 1201, float8, "f8_r bf8_r f32_r;f8_r bf8_r f8_r;"},
		{"gfx942", 100000, float8, "f8_fnuz_r bf8_fnuz_r f32_r;"},
		{"gfx950", 100000, float8, "f8_r bf8_r f32_r;"},
		{"gfx1201", 100000, half, "f16_r f16_r f32_r;"},
	} {
		target := Target{GFX: c.gfx, HipBLASLt: HipBLASLtBuild{Version: c.version, Git: "abc"}}
		text, isStamped := strings.CutPrefix(target.hipBLASLtFile([]Entry{{Solution: Solution{5, "a,b"}, Jobs: []gemm.Job{c.job}}}), "Git Version: abc\n")
		got := ""
		for _, row := range strings.Split(text, hipBLASLtHeader)[1:] {
			cells := strings.Split(row, ",")
			if len(cells) != 37 || cells[34] != "5" {
				t.Fatalf("ROCm 6.4 cannot read %q", row)
			}
			got += cells[17] + " " + cells[18] + " " + cells[21] + ";"
		}
		if got != c.want || !isStamped {
			t.Errorf("%s, %d: got %q from\n%swant %q", c.gfx, c.version, got, text, c.want)
		}
	}
}

// A row that two entries shared would give one's problem the other's solution, unconfirmed.
func TestProblemsWithDifferentKeysShareNoRow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	keyOfRow := map[string]gemm.Problem{}
	for range 3000 {
		j := job(func(j *gemm.Job) {
			j.Batch, j.Pointers, j.LDA, j.LDD = 1+r.Int64N(2), r.IntN(2) == 0, 8+r.Int64N(2), 8+r.Int64N(2)
			j.BetaClass = []gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther}[r.IntN(3)]
			j.MathMode = []string{"", gemm.MathXF32}[r.IntN(2)]
			if r.IntN(2) == 0 {
				j.StrideA, j.StrideB, j.StrideC = 16*r.Int64N(2), 8*r.Int64N(2), 32*r.Int64N(2)
			}
		})
		for _, row := range rocBLASRows(j.Problem, 1) {
			if other, seen := keyOfRow[row]; seen && other != rocBLASKey(j.Problem) {
				t.Fatalf("%q is a row of both %s and %s", row, j.ID(), other.ID())
			}
			keyOfRow[row] = rocBLASKey(j.Problem)
		}
	}
}

func TestACallReachesOnlyTheEntriesOfItsLibrary(t *testing.T) {
	tuned := job(func(j *gemm.Job) { j.Callers = gemm.ViaHipBLASLt })
	key := Set{Entries: []Entry{{Library: HipBLASLt, Jobs: []gemm.Job{tuned}}}}.EntryKey()
	if biased := job(func(j *gemm.Job) { j.Callers, j.Epilogue = gemm.ViaHipBLASLt, gemm.EpilogueBias }); key(biased) != tuned.Problem {
		t.Error("a bias keeps a call from its size's entry")
	}
	if key(job(func(j *gemm.Job) { j.Callers = gemm.ViaRocBLAS })) != (gemm.Problem{}) {
		t.Error("a call to rocBLAS reaches an entry of hipBLASLt")
	}
}

func TestReadRefusesWhatItCannotUse(t *testing.T) {
	for text, want := range map[string]string{`{"format": 2}`: "upgrade gemmtune", `{"form`: "run the pipeline again"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, SetFile), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}
