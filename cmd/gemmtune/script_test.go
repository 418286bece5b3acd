package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/klauspost/cpuid/v2"
	"github.com/rogpeppe/go-internal/testscript"

	"gemmtune/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"gemmtune": main}) }

func TestScripts(t *testing.T) {
	root, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("CACHE", testenv.Cache())
			env.Setenv("CUDA_VISIBLE_DEVICES", "") // A machine's GPU must not change what auto chooses.
			return nil
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "multicore":
				return runtime.GOMAXPROCS(0) > 1, nil
			case "avx2":
				return cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C), nil
			case "openblas":
				return hasOpenBLAS(t)
			case "numpy":
				return exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", "import numpy").Run() == nil, nil
			}
			return false, errors.New("unknown condition " + name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "narrow": narrow},
	})
}

// exits is the script command `exits STATUS PROGRAM ARGUMENT...`.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
