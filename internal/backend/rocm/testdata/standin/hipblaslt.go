package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend/rocm/testdata/world"
)

const hipBLASLtOverrides = "HIPBLASLT_TUNING_OVERRIDE_FILE"

// The versions of hipBLASLt from which it has an override file, reads that by column names, and takes index 0 there.
const (
	readsOverrides = 1200
	readsByName    = 100000
	takesZero      = 100500
)

// matmul is a call to hipBLASLt.
type matmul struct {
	transA, transB   string
	m, n, k, batch   int
	a, b, c, compute string
	bias             bool
}

// run logs the call, and gives the solution that the heuristic chooses.
func (c matmul) run(api string) int {
	solution := c.overridden()
	if _, level := os.LookupEnv("HIPBLASLT_LOG_LEVEL"); level || os.Getenv("HIPBLASLT_LOG_MASK") != "32" {
		return solution
	}
	bias := ""
	if c.bias {
		bias = "--bias_vector --bias_source d"
	}
	lda := map[string]int{"N": c.m, "T": c.k}[c.transA]
	logLine("HIPBLASLT_LOG_FILE", "hipblaslt-bench --api_method %s -m %d -n %d -k %d --lda %d --ldb %[4]d --ldc %[2]d --ldd %[2]d  "+
		"--stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0  --alpha 1.000000 --beta 0.000000 --transA %[6]s --transB %s --batch_count %d "+
		"--scaleA 0 --scaleB 0  %s --a_type %s --b_type %s --c_type %s --d_type %[12]s --scale_type f32_r --bias_type %[12]s   --compute_type %s "+
		"--algo_method index --solution_index %d --activation_type none --rotating 0 --cold_iters 0 --iters 0 ",
		api, c.m, c.n, c.k, lda, c.transA, c.transB, c.batch, bias, c.a, c.b, c.c, c.compute, solution)
	return solution
}

// logLine writes to the file that a variable names, or else to standard error.
func logLine(variable, format string, args ...any) {
	out := os.Stderr
	if path := os.Getenv(variable); path != "" {
		out = must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666))
		defer out.Close()
	}
	fmt.Fprintf(out, format+"\n", args...)
}

func (c matmul) overridden() int {
	text, _ := os.ReadFile(os.Getenv(hipBLASLtOverrides))
	lines := strings.Split(string(text), "\n")
	if w.HipBLASLt < readsOverrides || lines[0] != "Git Version: "+w.HipBLASLtGit {
		return defaultSolution
	}
	for i := 1; i < len(lines); i++ {
		key, index := c.readRow(strings.Split(lines[i-1], ","), strings.Split(lines[i], ","))
		number, err := strconv.Atoi(index)
		if err == nil && (number > 0 || w.HipBLASLt >= takesZero) &&
			strings.Join(key, " ")+"\n" == fmt.Sprintln(c.transA, c.transB, c.batch, c.m, c.n, c.k, c.a, c.b, c.c, c.compute) {
			return number
		}
	}
	return defaultSolution
}

func (c matmul) readRow(above, row []string) (key []string, index string) {
	if w.HipBLASLt < readsByName {
		if len(row) != 37 {
			return nil, ""
		}
		return []string{row[0], row[1], row[3], row[4], row[5], row[6], row[17], c.b, row[19], row[21]}, row[34]
	}
	for _, column := range strings.Fields("transA transB batch_count m n k a_type b_type c_type compute_type solution_index") {
		at := slices.Index(above, column)
		if at < 0 || at >= len(row) {
			return nil, ""
		}
		key = append(key, row[at])
	}
	return key[:10], key[10]
}

// hipBLASLtFlags says whether each flag takes a value.
func hipBLASLtFlags() map[string]bool {
	known := map[string]bool{}
	for _, flag := range strings.Fields("--help --version --verify --any_stride --bias_vector --print_kernel_info") {
		known[flag] = false
	}
	for _, flag := range strings.Fields(`-m -n -k --transA --transB --lda --ldb --ldc --ldd --stride_a --stride_b --stride_c --stride_d
		--alpha --beta --batch_count --a_type --b_type --c_type --d_type --compute_type --scaleA --scaleB --bias_type --bias_source
		--activation_type --initialization --iters --cold_iters --rotating --workspace --device --algo_method --skip_slow_solution_ratio`) {
		known[flag] = true
	}
	if w.HipBLASLt >= takesZero {
		known["--scaleC"], known["--scaleD"] = true, true
	}
	return known
}

func hipBLASLtBench(args []string) {
	flags, rest := options(args, hipBLASLtFlags(), 255)
	has := func(flag string) bool { _, given := flags[flag]; return given }
	if has("--help") {
		for flag, valued := range hipBLASLtFlags() {
			if valued {
				flag += " <value>"
			}
			fmt.Printf("%-26s %-82s\n", flag, "Description")
		}
		return
	}
	fmt.Printf("hipBLASLt version: %d\nhipBLASLt git version: %s\n", w.HipBLASLt, w.HipBLASLtGit)
	if has("--version") {
		return
	} else if len(rest) > 0 || cmp.Or(flags["--scaleA"], "1") != "1" {
		fail(255, "Invalid value")
	}
	number := func(flag string) int { return must(strconv.Atoi(cmp.Or(flags[flag], "1"))) }
	c := matmul{
		flags["--transA"], flags["--transB"], number("-m"), number("-n"), number("-k"), number("--batch_count"),
		flags["--a_type"], flags["--b_type"], flags["--c_type"], flags["--compute_type"], has("--bias_vector"),
	}
	fmt.Printf("Query device success: there are 1 devices. (Target device ID is %s)\nDevice ID 0 : Stand-in %s:sramecc+:xnack-\n"+
		"with 206.1 GB memory, max. SCLK 2100 MHz, max. MCLK 1300 MHz, compute capability 9.4\n\n", flags["--device"], w.GFX)
	fnuz := w.GFX == "gfx942" && w.HipBLASLt >= readsByName
	if w.Faults[c.m] == world.NoKernel || strings.Contains(c.a, "f8") && fnuz != strings.Contains(c.a, "fnuz") {
		fail(1, "error: NO solution found! at testing_matmul.hpp:2210")
	}
	if has("--rotating") {
		note("rotating %d", c.m)
		fmt.Printf("Rotating buffer %s MiB. Needed Size: 63 MiB. Needed block count: 9 (Capped to max iters: %s)\n", flags["--rotating"], flags["--iters"])
	}
	if flags["--algo_method"] == "all" {
		note("hipblaslt-search [%d] on GPU %s: %s", c.m, flags["--device"], strings.Join(args, " "))
		c.search(flags)
		return
	}
	solution, norm := c.run("c"), "0.000104"
	shipped := !strings.Contains(os.Getenv(hipBLASLtOverrides), "trial")
	switch fault := w.Faults[c.m]; {
	case solution != winner(c.m):
	case fault == world.Wrong || fault == world.WrongShipped && shipped:
		norm = "0.0831"
	case fault == world.NotANumber:
		norm = "nan"
	case fault == world.Crashes:
		fail(134, "Memory access fault by GPU node-2")
	}
	if c.c == "f32_r" && norm == "0.000104" {
		norm = "1.04e-07"
	}
	fmt.Println("Is supported 1 / Total solutions: 1")
	c.print(0, solution, speedup(c.m, solution, c.bias, shipped), flags, norm)
}

func (c matmul) search(flags map[string]string) {
	await(c.m)
	if w.Faults[c.m] == world.SearchDies {
		fail(134, "Memory access fault by GPU node-2")
	}
	solutions := []int{runnerUp, defaultSolution, slowSolution, winner(c.m)}
	fmt.Println("Is supported 4 / Total solutions: 2741")
	for i, solution := range solutions {
		if solution == slowSolution && flags["--skip_slow_solution_ratio"] != "" {
			fmt.Printf("Skip solution: %d (best warm-up = 101.00 us , warm-up = 350.00 us, skip ratio = 0.50)\n", i)
			continue
		}
		c.print(i, solution, searchedSpeedup(c.m, solution), flags, "")
	}
	best := slices.MaxFunc(solutions, func(a, b int) int { return cmp.Compare(searchedSpeedup(c.m, a), searchedSpeedup(c.m, b)) })
	fmt.Println("Winner: ")
	c.print(slices.Index(solutions, best), best, searchedSpeedup(c.m, best), flags, "")
}

func (c matmul) print(place, solution int, speedup float64, flags map[string]string, norm string) {
	flops := 2 * float64(c.m) * float64(c.n) * float64(c.k) * float64(c.batch)
	us := (100 + flops/1e6) / speedup
	head := "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,stride_c,ldd,stride_d," +
		"a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,amaxD,activation_type,bias_vector,bias_type,rotating_buffer"
	if w.HipBLASLt >= readsByName {
		head = strings.NewReplacer("amaxD", "amaxD,swizzle_a,swizzle_b", "rotating_buffer", "aux_type,rotating_buffer,flush,use_gpu_timer").Replace(head)
	}
	defaults := map[string]string{"batch_count": "1", "activation_type": "none", "bias_type": c.c, "aux_type": c.c, "rotating_buffer": flags["--rotating"]}
	var row []string
	for column := range strings.SplitSeq(head, ",") {
		row = append(row, cmp.Or(flags["--"+column], flags["-"+column], defaults[column], "0"))
	}
	head, row = head+",hipblaslt-Gflops,hipblaslt-GB/s,us", append(row, fmt.Sprintf("%.6g,598.607,%.6g", flops/us/1e3, us))
	if _, checked := flags["--verify"]; checked {
		head, row = head+",CPU-Gflops,CPU-us,norm_error,atol,rtol", append(row, "12.5,987654,"+norm+",0.001,0.01")
	}
	fmt.Printf("[%d]:%s\n    %s\n", place, head, strings.Join(row, ","))
	if _, asked := flags["--print_kernel_info"]; asked {
		fmt.Printf("    --Solution index: %d\n    --Solution name:  Cijk_MT%[1]d_SN\n    --kernel name:    Cijk_MT%[1]d\n", solution)
	}
}
