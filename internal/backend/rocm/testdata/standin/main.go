// Command standin plays AMD's programs in tests. Like them, it checks its arguments and fails with their statuses.
//
// It is the interpreter of one-line scripts: its first argument is the program to play, and its second the script.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend/rocm/testdata/world"
)

var w world.World

func main() {
	check(json.Unmarshal(must(os.ReadFile(inWorld(world.File))), &w))
	if cus, onNode := w.NodeCUs[os.Getenv("SLURMD_NODENAME")]; onNode {
		w.CUs = cus
	} else if w.NodeCUs != nil {
		w.GFX = ""
	}
	name, args := os.Args[1], os.Args[3:]
	switch name {
	case "Tensile":
		tensile(args)
	case "TensileCreateLibrary":
		createLibrary(args)
	case "rocblas-bench":
		bench(args)
	case "rocblas-gemm-tune":
		gemmTune(args)
	case "hipblaslt-bench":
		hipBLASLtBench(args)
	case "app":
		app()
	case "client":
		time.Sleep(time.Minute)
	case "rocminfo":
		rocminfo()
	case "rocm_agent_enumerator":
		fmt.Println("gfx000\n" + w.GFX)
	case "rocm-smi":
		if !slices.Contains(args, "--showclkfrq") {
			fail(2, "usage: rocm-smi")
		}
		fmt.Printf("GPU[0]\t\t: Supported mclk frequencies on GPU0\nGPU[0]\t\t: 0: 2400Mhz *\nGPU[0]\t\t: Supported sclk frequencies on GPU0\n"+
			"GPU[0]\t\t: 0: 130Mhz *\nGPU[0]\t\t: 1: %dMhz\nGPU[0]\t\t: Supported socclk frequencies on GPU0\nGPU[0]\t\t: 0: 2500Mhz\n", w.SMIMHz)
	case "hipconfig":
		fmt.Print("6.3.42131-fa1d09cbd")
	case "python3":
		if module := strings.TrimPrefix(args[1], "import "); slices.Contains(w.Modules, module) {
			fail(1, "ModuleNotFoundError: No module named '%s'", module)
		}
	case "sudo":
		install(args[1:])
	case "apt-get":
		install(args)
	}
}

func install(args []string) {
	if len(args) < 3 || args[0] != "install" || args[1] != "-y" {
		fail(100, "E: Invalid operation")
	}
	note("install %s", strings.Join(slices.DeleteFunc(args[1:], func(a string) bool { return a[0] == '-' }), " "))
	w.Modules = nil
	check(os.WriteFile(inWorld(world.File), must(json.Marshal(w)), 0o666))
}

func rocminfo() {
	if w.GFX == "" {
		fail(1, "ROCk module is NOT loaded, possibly no GPU devices")
	}
	const agent = "*******\nAgent %d\n*******\n  Name:   %s   \n  Marketing Name:  %s\n  Device Type:   %s  \n" +
		"  Max Clock Freq. (MHz):   %d\n  Compute Unit:    %d\n  Memory Properties:\n  ISA Info:\n    ISA 1\n      Name:  amdgcn-amd-amdhsa--%[2]s\n"
	fmt.Printf(agent, 1, "A processor", "A processor", "CPU", 4500, 32)
	for i, cus := range append([]int{w.CUs}, w.MoreCUs...) {
		fmt.Printf(agent, 2+i, w.GFX, "Stand-in", "GPU", w.MHz, cus)
	}
}

// options splits arguments as argparse does. known says whether each flag takes a value.
func options(args []string, known map[string]bool, status int) (flags map[string]string, rest []string) {
	flags = map[string]string{}
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch valued, ok := known[name]; {
		case !strings.HasPrefix(name, "-"):
			rest = append(rest, args[i])
		case !ok:
			fail(status, "error: unrecognized arguments: %s", name)
		case valued && !joined:
			i++
			flags[name] = args[i]
		default:
			flags[name] = value
		}
	}
	return flags, rest
}

func inWorld(name string) string { return filepath.Join(os.Getenv(world.Variable), name) }

// await holds a program for as long as the world gives a problem the fault Waits.
func await(m int) {
	for ; w.Faults[m] == world.Waits; time.Sleep(20 * time.Millisecond) {
		var now world.World
		if json.Unmarshal(must(os.ReadFile(inWorld(world.File))), &now) == nil { // The test may be writing it.
			w.Faults = now.Faults
		}
	}
}

// note adds a line to the record of calls.
func note(format string, args ...any) {
	f := must(os.OpenFile(inWorld(world.Calls), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666))
	must(fmt.Fprintf(f, format+"\n", args...))
	check(f.Close())
}

func write(path string, data []byte) {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, data, 0o666))
}

func fail(status int, format string, args ...any) {
	fmt.Printf(format+"\n", args...)
	os.Exit(status)
}

func check(err error) {
	if err != nil {
		fail(1, "Traceback (most recent call last):\n%s", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
