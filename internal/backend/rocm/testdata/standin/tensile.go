package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/backend/rocm/testdata/world"
)

var parameters = strings.Fields(`KernelLanguage EdgeType PrefetchGlobalRead PrefetchLocalRead DepthU WorkGroupMapping VectorWidth
	AssertFree0ElementMultiple ScheduleIterAlg 1LDSBuffer LdsPadA LdsPadB SourceSwap GlobalReadVectorWidth LocalReadVectorWidth
	StoreVectorWidth TransposeLDS WavefrontSize GlobalSplitU GlobalSplitUAlgorithm MatrixInstruction ThreadTile WorkGroup StaggerU
	FractionalLoad ReplacementKernel LdcEqualsLdd AssertSizeMultiple`)

var typeNumbers = map[any]int{"s": 0, "d": 1, "c": 2, "z": 3, "h": 4, "I": 6, "b": 7, "I8": 8}

type group struct {
	Common []map[string][]any `yaml:"BenchmarkCommonParameters"`
	Fork   []map[string][]any `yaml:"ForkParameters"`
	Final  []struct {
		Sizes []map[string][]int `yaml:"ProblemSizes"`
	} `yaml:"BenchmarkFinalParameters"`
}

// leaveTrace does to a checkout what Python would.
func leaveTrace() {
	if os.Getenv("PYTHONDONTWRITEBYTECODE") == "" {
		write(filepath.Join(filepath.Dir(os.Args[2]), "..", "__pycache__", "Common.pyc"), nil)
	}
}

func tensile(args []string) {
	flags, paths := options(args, map[string]bool{"--arch": true, "--asm-cache": true, "--client-build-path": true, "--prebuilt-client": true}, 2)
	if len(paths) != 2 || flags["--arch"] != w.GFX {
		fail(2, "usage: Tensile config_file output_path")
	}
	if !slices.Contains(filepath.SplitList(os.Getenv("PATH")), filepath.Join(os.Getenv("ROCM_PATH"), "bin")) {
		fail(1, "FileNotFoundError: [Errno 2] No such file or directory: 'amdclang++'")
	}
	leaveTrace()
	var config struct {
		Global   map[string]any `yaml:"GlobalParameters"`
		Problems [][]yaml.Node  `yaml:"BenchmarkProblems"`
		Logic    map[string]any `yaml:"LibraryLogic"`
	}
	check(yaml.Unmarshal(must(os.ReadFile(paths[0])), &config))
	var problemType map[string]any
	var g group
	check(config.Problems[0][0].Decode(&problemType))
	check(config.Problems[0][1].Decode(&g))
	for _, key := range []string{"DataType", "DestDataType", "ComputeDataType"} {
		problemType[key] = typeNumbers[problemType[key]]
	}
	solution := map[string]any{"SolutionIndex": 0, "SolutionNameMin": "TUNED", "ProblemType": problemType}
	for _, item := range slices.Concat(g.Common, g.Fork) {
		for name, values := range item {
			if solution[name] = values[0]; !slices.Contains(parameters, name) {
				fail(255, "Invalid parameter name: %s\nValid parameters are %v.", name, parameters)
			}
		}
	}
	timings := filepath.Join(paths[1], "2_BenchmarkData", "Cijk_00.csv")
	if _, err := os.Stat(timings); err == nil {
		fail(255, "Huh? %s has ProblemSize which isn't in its yaml", timings)
	}
	write(timings, nil)
	rows, status := search(g.Final[0].Sizes, config.Global)
	if fmt.Println("clientExit=" + status); status != "0 (PASS)" && config.Global["ExitOnFails"] != 0 {
		os.Exit(1)
	}
	logic := []any{map[string]string{"MinimumRequiredVersion": "4.44.0"}, config.Logic["ScheduleName"], config.Logic["ArchitectureName"],
		config.Logic["DeviceNames"], problemType, []any{solution}, []int{2, 3, 0, 1}, rows, nil, nil, "DeviceEfficiency"}
	write(filepath.Join(paths[1], "3_LibraryLogic", fmt.Sprint(config.Logic["ScheduleName"], "_Cijk.yaml")), must(yaml.Marshal(logic)))
}

func search(sizes []map[string][]int, global map[string]any) (rows []any, status string) {
	var ms []int
	for _, size := range sizes {
		if ms = append(ms, size["Exact"][0]); len(size) != 1 || len(size["Exact"]) != 8 {
			fail(255, "ProblemSize Type %v not supported", size)
		}
	}
	note("Tensile %v beta=%v data=%v", ms, global["DataInitTypeBeta"], global["DataInitTypeAB"])
	note("parent on %s %d", os.Getenv("SLURMD_NODENAME"), os.Getppid())
	note("place %v device=%v node=%s", ms, global["Device"], os.Getenv("SLURMD_NODENAME"))
	for i, size := range sizes {
		await(ms[i])
		switch w.Faults[ms[i]] {
		case world.Traceback:
			fail(1, "Traceback (most recent call last):\nKeyError: 'the stand-in was told to fail'")
		case world.Hangs:
			client := exec.Command(os.Args[0], "client", "")
			check(client.Start())
			note("hanging %d %d", os.Getpid(), client.Process.Pid)
			check(client.Wait())
		case world.ClientDies:
			fmt.Println("Memory access fault by GPU node-2")
			return rows, "1 (ERROR)"
		case world.NoKernel:
		default:
			rows = append(rows, []any{size["Exact"], []any{0, 4000.5}})
		}
	}
	return rows, "0 (PASS)"
}
