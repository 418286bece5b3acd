package rocm_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/backend/rocm/library"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/tensile/logic"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// These tests ask real Tensile, from the checkout that TENSILE_PATH names. They take about a minute for each GPU.

const shared = "../../../../shared/"

func needTensile(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(shared + "tools/tensile-check"); err != nil || os.Getenv("TENSILE_PATH") == "" {
		t.Skip("needs ../shared, and a Tensile checkout in TENSILE_PATH")
	}
}

func askTensile(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), shared+"tools/tensile-check", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("Tensile refuses: %v\n%s", err, out)
	}
	return string(out)
}

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var groupLine = regexp.MustCompile(`candidates=(\d+) tried=(\d+) valid=(\d+)`)

func TestRealTensileAcceptsTheConfigs(t *testing.T) {
	needTensile(t)
	t.Setenv("ROCM_PATH", t.TempDir())
	logs := map[string][]gemm.Job{}
	for _, path := range ok(filepath.Glob(shared + "data/logs/*")) {
		if w, _ := workload.Read(t.Context(), path, gemm.Filter{}); len(w.Problems) > 0 { // One has no GEMM.
			logs[filepath.Base(path)] = w.Problems
		}
	}
	if len(logs) < 13 {
		t.Fatalf("only %d logs have problems", len(logs))
	}
	for _, gfx := range []string{"gfx906", "gfx908", "gfx90a", "gfx942"} {
		t.Run(gfx, func(t *testing.T) {
			t.Parallel()
			work := layout.Work(t.TempDir())
			b := ok(rocm.Driver{}.Open(t.Context(), backend.Options{Work: work, Log: progress.New(io.Discard), ROCm: flags.Options{Library: gfx}}))
			// A size's group does not depend on the other sizes, so one config with the sizes of all logs has every
			// group that any of them gives.
			byKind := map[gemm.Kind][]gemm.Job{}
			for name, jobs := range logs {
				for _, j := range jobs {
					if byKind[j.Kind] = append(byKind[j.Kind], j); b.Refuse(j.Problem) != "" {
						t.Fatalf("%s: %s is refused: %s", name, j.Problem, b.Refuse(j.Problem))
					}
				}
			}
			type count struct{ valid, all float64 }
			counts := map[string]count{}
			for kind, jobs := range byKind {
				c, path := ok(b.Config(kind, jobs)), work.Path(b.ConfigName(kind))
				ok(0, fileio.Write(path, ok(c.Encode())))
				for i, m := range groupLine.FindAllStringSubmatch(askTensile(t, "config", gfx, path), -1) {
					number := func(at int) float64 { return ok(strconv.ParseFloat(m[at], 64)) }
					if counts[kind.Name()+c.Groups[i].Name] = (count{number(1) * number(3) / number(2), number(1)}); number(3) < 0.8*number(2) {
						t.Errorf("%s, %s: only %s of %s candidates are valid", kind.Name(), c.Groups[i].Name, m[3], m[2])
					}
				}
			}
			for name, jobs := range logs {
				groups, sum := map[string]bool{}, count{}
				for _, j := range jobs {
					if group := j.Name() + ok(b.Config(j.Kind, []gemm.Job{j})).Groups[0].Name; !groups[group] {
						groups[group], sum = true, count{sum.valid + counts[group].valid, sum.all + counts[group].all}
					}
				}
				if t.Logf("%s: %.0f %% of %.0f candidates are valid", name, 100*sum.valid/sum.all, sum.all); !(sum.valid >= 0.8*sum.all && sum.all > 0) {
					t.Fail()
				}
			}
		})
	}
}

func TestRealTensileReadsTheMergedLogic(t *testing.T) {
	needTensile(t)
	for _, c := range []struct{ gpu, base, file string }{
		{"mi60", "archive", "vega20_Cijk_Ailk_Bjlk_SB.yaml"},
		{"mi100", "asm_full", "arcturus_Cijk_Alik_Bljk_SB.yaml"},
	} {
		t.Run(c.gpu, func(t *testing.T) {
			t.Parallel()
			g, work := gpu.GPU{MHz: 1502}, layout.Work(t.TempDir())
			g.Architecture, g.CUs, _ = gpu.Named(c.gpu)
			m := library.Merger{Work: work, Log: progress.New(io.Discard), GPU: g, Base: ok(library.FindBase(shared+"data/logic/"+c.base, g))}
			ok(m.Merge(t.Context(), []string{shared + "data/logic/tuned/" + c.file}))
			path := filepath.Join(library.FinalLogicDir(work, g), c.file)
			base, merged := ok(logic.Read(filepath.Join(m.Base.Dir, c.file))), ok(logic.Read(path))
			if merged.Unit() != base.Unit() || len(merged.Rows) <= len(base.Rows) {
				t.Errorf("%d rows in %s became %d rows in %s", len(base.Rows), base.Unit(), len(merged.Rows), merged.Unit())
			}
			output{t, askTensile(t, "logic", path)}.has(fmt.Sprintf("solutions=%d sizes=%d", len(merged.Solutions), len(merged.Rows)))
		})
	}
}
