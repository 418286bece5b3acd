package library

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func example(t *testing.T) (Logic, kernel.ISA, gemm.Problem) {
	isa, err := kernel.FindISA("")
	must(t, err)
	p := testenv.Job(gemm.F32, "NT", 40, 24, 56).Problem
	plan := kernel.Default(isa, p.Kind, 2)
	plan.Tasks = [3]int{1, 2, 1}
	batch := p
	batch.Batch = 9
	narrow := testenv.Job(gemm.BF16, "TN", 1, 1, 1).Kind
	narrow.ComputeType = gemm.F32
	return Logic{p.Kind: {p: {Plan: plan, GFlops: 12.5}, batch.Packed(): {Plan: plan, GFlops: 0.001}}, narrow: {}}, isa, p
}

func read(path string, isa kernel.ISA) (Logic, []string, error) {
	return native.ReadLogic(path, Architecture(isa), func(p gemm.Problem, b *gemm.Bounds, plan kernel.Plan) error {
		if b != nil {
			return plan.CheckRegion(gemm.Region{Centre: p, Bounds: *b}, isa)
		}
		return plan.Check(p, isa)
	}, kernel.Parse)
}

func TestLogicReadsBack(t *testing.T) {
	logic, isa, _ := example(t)
	paths, err := logic.Write(t.TempDir(), native.Target{Schedule: "cpu", Architecture: Architecture(isa), Conditions: []string{"a CPU: fast"}})
	must(t, err)
	back := Logic{}
	for _, path := range paths {
		more, conditions, err := read(path, isa)
		if must(t, err); !reflect.DeepEqual(conditions, []string{"a CPU: fast"}) {
			t.Errorf("conditions %q", conditions)
		}
		back.Add(more)
	}
	if !reflect.DeepEqual(back, logic) {
		t.Errorf("wrote %+v\nread %+v", logic, back)
	}
}

func TestEditedLogicIsRefused(t *testing.T) {
	logic, isa, _ := example(t)
	paths, err := logic.Write(t.TempDir(), native.Target{Schedule: "cpu", Architecture: Architecture(isa)})
	must(t, err)
	path := paths[1]
	text, err := os.ReadFile(path)
	must(t, err)
	for _, tc := range []struct{ old, new, want string }{
		{"DepthU: 256", "DepthU: 0", "a block is empty"},
		{"Tasks: [1, 2, 1]", "Tasks: [1, 50, 1]", "more tasks than tiles"},
		{"High: [40, 24, 56]", "High: [41, 24, 56]", "High must be"},
		{"Low: [40, 24, 56]", "Low: [33, 24, 56]", "Low and High"},
		{Architecture(isa), "gfx908", "is logic for gfx908"},
	} {
		must(t, os.WriteFile(path, []byte(strings.Replace(string(text), tc.old, tc.new, 1)), 0o666))
		if _, _, err := read(path, isa); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.new, err, tc.want)
		}
	}
}

func output(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func TestLibraryInAProgram(t *testing.T) {
	logic, isa, p := example(t)
	dir := t.TempDir()
	files, err := Builder{
		Generator: kernel.Generator{Compiler: testenv.Compiler(t), ISA: isa}, Threads: 2, OpenBLAS: [3]int{0, 3, 21},
		HasBLAS: func(k gemm.Kind) bool { return k.AType == gemm.F32 },
	}.Build(t.Context(), native.Table[kernel.Plan]{Exact: logic})
	must(t, err)
	_, err = logic.WriteLibrary(dir, Architecture(isa), files)
	must(t, err)
	listed, err := catalog.Read(filepath.Join(dir, native.CatalogFile))
	if must(t, err); !listed.Has(Architecture(isa), p) {
		t.Errorf("the catalog lacks %s", p)
	}
	program := filepath.Join(dir, "program")
	output(t, "cc", "-o", program, "-I", dir, "testdata/program.c", filepath.Join(dir, shim.LibraryFile), "-Wl,-rpath,"+dir, "-ldl", "-pthread")
	blas := func(version string) string {
		path := filepath.Join(dir, "blas"+version+".so")
		output(t, "cc", "-shared", "-fPIC", "-o", path, `-DVERSION="`+version+`"`, "testdata/blas.c")
		return path
	}
	const want = "column-major: HIT\nrow-major: HIT\nfortran: HIT\nbatch: HIT\nother beta: MISS\nother size: MISS\n" +
		"threads: HIT\nafter fork: HIT\nbf16: 33 33\nbad ldc: 17\n"
	expect := func(hit, miss string) string { return strings.NewReplacer("HIT", hit, "MISS", miss).Replace(want) }

	if got := output(t, program, blas("0.3.21")); got != expect("right", "forwarded") {
		t.Errorf("with a BLAS:\n%s", got)
	}
	if got := output(t, program); got != expect("right", "right")+"k is 0: 2 8 0\nalpha is 0: 0\n" {
		t.Errorf("with no BLAS:\n%s", got)
	}
	if got := output(t, program, blas("0.3.34")); !strings.HasSuffix(got, expect("forwarded", "forwarded")) || !strings.Contains(got, "0.3.34 is loaded") {
		t.Errorf("with a newer BLAS:\n%s", got)
	}
}
