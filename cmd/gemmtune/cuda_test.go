package main

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/testenv"
)

func TestCUDAScripts(t *testing.T) {
	standIns := cudatest.StandIn(t)
	program, err := filepath.Abs(filepath.Join("..", "..", "internal", "backend", "cuda", "testdata", "program.c"))
	if err != nil {
		t.Fatal(err)
	}
	hardware := cudatest.Lack(t) == nil
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "cuda"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("CACHE", testenv.Cache())
			env.Setenv("STANDINS", standIns)
			env.Setenv("PROGRAM", program)
			return nil
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "openblas":
				return hasOpenBLAS(t)
			case "hardware":
				return hardware, nil
			}
			return false, errors.New("unknown condition " + name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "narrow": narrow},
	})
}
