package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/backend/rocm/testdata/world"
	"gemmtune/internal/format/tensile/catalog"
)

type entry struct {
	Function    string `yaml:"rocblas_function"`
	TransA      string `yaml:"transA"`
	TransB      string `yaml:"transB"`
	M           int    `yaml:"M"`
	N           int    `yaml:"N"`
	K           int    `yaml:"K"`
	Batch       int    `yaml:"batch_count"`
	Cold        int    `yaml:"cold_iters"`
	Check       int    `yaml:"norm_check"`
	Alpha, Beta float64

	AType       string `yaml:"a_type"`
	CType       string `yaml:"c_type"`
	ComputeType string `yaml:"compute_type"`
	StrideA     int    `yaml:"stride_a"`
	StrideB     int    `yaml:"stride_b"`
	StrideC     int    `yaml:"stride_c"`
	Rotating    int    `yaml:"flush_batch_count"`

	LDA, LDB, LDC, LDD, Iters int
	Initialization            string
	Flags                     int
	Atomics                   string `yaml:"atomics_mode"`
}

func bench(args []string) {
	flags, rest := options(args, map[string]bool{
		"--yaml": true, "--device": true, "--any_stride": false, "--version": false, "--rocblas_tensile_commit_hash": false}, 255)
	if _, asked := flags["--version"]; asked {
		fail(0, "rocBLAS version: %s", w.Version)
	}
	if w.RocBLASCommit != "" {
		fmt.Printf("\nrocBLAS-commit-hash: %s\n\nTensile-commit-hash: %s\n\n", w.RocBLASCommit, w.TensileCommit)
	}
	if _, asked := flags["--rocblas_tensile_commit_hash"]; asked {
		return
	}
	if len(rest) > 0 || strings.ContainsAny(flags["--yaml"], " $;") {
		fail(255, "sh: 1: cannot open the input")
	}
	var entries []entry
	check(yaml.Unmarshal(must(os.ReadFile(flags["--yaml"])), &entries))
	library, side := &catalog.Catalog{}, "reference"
	dir := os.Getenv("ROCBLAS_TENSILE_LIBPATH")
	if dir != "" {
		var err error
		if library, err = catalog.Read(filepath.Join(dir, "TensileLibrary.dat")); err != nil {
			fail(134, "rocBLAS error: Cannot read %s/TensileLibrary.dat", dir)
		}
		side = "tuned"
	}
	if os.Getenv(rocBLASOverrides)+os.Getenv(hipBLASLtOverrides) != "" {
		side = "tuned"
	}
	note("bench %s check=%d data=%s", side, entries[0].Check, entries[0].Initialization)
	for _, e := range entries {
		if e.Rotating > 1 && strings.HasSuffix(e.Function, "_ex") {
			note("rotating %d", e.M)
			fmt.Println("flush_memory_size = 512 MB")
		}
		if e.Flags != 0 || e.Atomics != "" {
			note("options of %d: flags=%d %s", e.M, e.Flags, e.Atomics)
		}
	}
	fmt.Println("Query device success: there are 1 devices\nwith 68.7 GB memory, max. SCLK 1700 MHz, max. MCLK 1600 MHz, compute capability 9.0")
	// Backwards, and each once: nothing may rest on the order of the rows.
	for _, e := range slices.Backward(slices.Compact(entries)) {
		chosen := e.dispatch()
		if isTuned(library, e) && !passesOn() {
			chosen = winner(e.M)
		}
		e.run(chosen, !strings.Contains(dir+os.Getenv(rocBLASOverrides), "trial"))
	}
}

// isTuned reports whether the first table that the GPU reaches for a problem has a tuned kernel for it.
func isTuned(c *catalog.Catalog, e entry) bool {
	operation := fmt.Sprintf("Contraction_l_%s_%s_Cijk_Dijk", map[string]string{"N": "Ailk", "T": "Alik"}[e.TransA], map[string]string{"N": "Bljk", "T": "Bjlk"}[e.TransB])
	hiding := false
	for _, t := range c.Tables {
		if t.Operation != operation || t.CUCount != w.CUs && (t.CUCount != 0 || hiding) {
			continue
		}
		for _, row := range t.Entries {
			if row.Key[0] == int64(e.M) && row.Key[1] == int64(e.N) && row.Key[len(row.Key)-1] == int64(e.K) {
				return row.Solution.Name != "SHIPPED"
			}
		}
		hiding = hiding || t.CUCount != 0 && t.Matching != "Equality"
	}
	return false
}

func (e entry) run(solution int, shipped bool) {
	flops := 2 * float64(e.M) * float64(e.N) * float64(e.K) * float64(cmp.Or(e.Batch, 1))
	us, norm, hasNaN := 100+flops/1e6, "0", 0
	if w.SlowLaunches > 0 {
		text, _ := os.ReadFile(inWorld("launches"))
		before, _ := strconv.Atoi(string(text))
		us *= 1 + 0.3*float64(min(max(w.SlowLaunches-before-e.Cold, 0), e.Iters))/float64(e.Iters)
		write(inWorld("launches"), []byte(strconv.Itoa(before+e.Cold+e.Iters)))
	}
	us /= speedup(e.M, solution, e.LDD > e.LDC, shipped)
	if solution == winner(e.M) {
		switch fault := w.Faults[e.M]; {
		case fault == world.Wrong || fault == world.WrongShipped && shipped:
			norm = "0.0831"
		case fault == world.NotANumber:
			hasNaN = 1
			if !strings.HasSuffix(e.Function, "_ex") { // The testers of the _ex functions lose a NaN.
				norm = "-nan"
			}
		case fault == world.Crashes:
			fail(134, "Memory access fault by GPU node-2")
		case fault == world.AbovePeak:
			us /= 1e5
		case fault == world.OtherAlpha:
			e.Alpha = 0
		}
	}
	if os.Getenv("ROCBLAS_CHECK_NUMERICS") == "1" {
		fmt.Fprintf(os.Stderr, "Function name:\t%s :- Output :\t has_NaN %d has_zero 0 has_Inf 0 has_denorm 0\n", e.Function, hasNaN)
	}
	head, row := "transA,transB,M,N,K,alpha,", fmt.Sprintf("%s,%s,%d,%d,%d,%g,", e.TransA, e.TransB, e.M, e.N, e.K, e.Alpha)
	batch, checked := ",batch_count", ",CPU-Gflops,CPU-us,norm_error_1"
	if w.OldOutput {
		batch, checked = ",Batch_Count", ",CPU-Gflops,us,norm-error"
		head, row = head+"lda,ldb,beta,ldc", row+fmt.Sprintf("%d,%d,%g,%d", e.LDA, e.LDB, e.Beta, e.LDC)
	} else {
		head, row = head+"lda,beta,ldb,ldc", row+fmt.Sprintf("%d,%g,%d,%d", e.LDA, e.Beta, e.LDB, e.LDC)
	}
	if strings.Contains(e.Function, "batched") {
		head, row = head+batch, row+fmt.Sprint(",", e.Batch)
	}
	if head, row = head+",rocblas-Gflops,us", row+fmt.Sprintf(", %.6g, %.6g", flops/us/1e3, us); e.Check == 1 {
		head, row = head+checked, row+",12.5,987654,"+norm
	}
	fmt.Printf("%s\n%s\n", head, row)
}
