package gpu

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

const agent = "*******\nAgent %d  \n*******\n  Name: %s\n  Device Type: %s\n  Max Clock Freq. (MHz): %d\n  Compute Unit: %d\n" +
	"  Memory Properties: %s\n  ISA Info:\n      Name: amdgcn-amd-amdhsa--gfx000\n"

// tools makes a machine whose only programs print these texts.
func tools(t *testing.T, outputs map[string]string) {
	root := t.TempDir()
	t.Setenv("ROCM_PATH", root)
	t.Setenv("PATH", root)
	t.Setenv("HIP_VISIBLE_DEVICES", "")
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	for name, text := range outputs {
		if err := os.WriteFile(filepath.Join(root, name), []byte("#!/bin/sh\necho '"+text+"'\n"), 0o777); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPick(t *testing.T) {
	mixed := map[string]string{"rocminfo": fmt.Sprintf(agent, 1, "A processor", "CPU", 4500, 32, "") +
		fmt.Sprintf(agent, 2, "gfx1100", "GPU", 2400, 96, "") + fmt.Sprintf(agent, 3, "gfx942", "GPU", 2100, 228, "AGENT_IS_APU")}
	for _, c := range []struct {
		name    string
		tools   map[string]string
		visible string
		wish    Request
		want    string
	}{
		{"the first GPU, not the CPU", mixed, "", Request{}, "gfx1100 96 2400"},
		{"by number", mixed, "", Request{Device: "1"}, "gfx942 228 2100 APU"},
		{"by name", mixed, "", Request{Device: "GFX94"}, "gfx942 228 2100 APU"},
		{"a name of two kinds", mixed, "", Request{Device: "gfx"}, "fits 2 kinds of GPU"},
		{"a name of none", mixed, "", Request{Library: "gfx942", Device: "H100"}, "one of 0 (gfx1100), 1 (gfx942)"},
		{"in HIP's order", mixed, "1,0", Request{}, "gfx942 228 2100 APU"},
		{"flags win", mixed, "", Request{CUs: 48, MHz: 1000}, "gfx1100 48 1000"},
		{"another GPU's numbers are not borrowed", mixed, "", Request{Library: "aldebaran"}, "gfx90a 0 0 absent"},
		{"a product tells its count", nil, "", Request{Library: "MI50"}, "gfx906 60 0"},
		{"the enumerator, and the top clock of amd-smi", map[string]string{
			"rocm_agent_enumerator": "gfx000\ngfx90a",
			"amd-smi":               "GPU: 0\n CLOCK:\n  GFX_0:\n   CLK: 132 MHz\n   MAX_CLK: 1700 MHz\n  MEM_0:\n   MAX_CLK: 3200 MHz",
		}, "", Request{}, "gfx90a 0 1700"},
		{"the top shader clock of rocm-smi", map[string]string{
			"rocm_agent_enumerator": "gfx906",
			"rocm-smi":              "Supported sclk frequencies on GPU0\n0: 925Mhz *\n1: 1725Mhz\nSupported socclk frequencies on GPU0\n0: 1900Mhz",
		}, "", Request{}, "gfx906 0 1725"},
		{"no GPU is not vega20", map[string]string{"rocm_agent_enumerator": "gfx000"}, "", Request{}, "no AMD GPU was found"},
		{"nor is an unknown one", map[string]string{"rocm_agent_enumerator": "gfx1999"}, "", Request{}, "gfx1999, which gemmtune has no facts about"},
	} {
		tools(t, c.tools)
		t.Setenv("HIP_VISIBLE_DEVICES", c.visible)
		g, err := Pick(t.Context(), c.wish)
		got := fmt.Sprint(g.GFX, " ", g.CUs, " ", g.MHz)
		if g.APU != nil && *g.APU {
			got += " APU"
		}
		if g.Absent != nil {
			got += " absent"
		}
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRealRocminfo(t *testing.T) {
	text, err := os.ReadFile("../../../../../shared/data/system/rocminfo_mi300x.txt")
	if err != nil {
		t.Skip("needs ../shared")
	}
	for _, text := range []string{string(text), strings.ReplaceAll(string(text), "\n", "\r\n")} {
		if g := parseRocminfo(text); len(g) != 1 || g[0].GFX != "gfx941" || g[0].Name != "AMD Instinct MI300X" || g[0].CUs != 304 || g[0].MHz != 1800 {
			t.Errorf("got %+v", g)
		}
	}
}

func TestRocminfoGivesEveryGPUAndNoCPU(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, want := rapid.String().Draw(t, "banner")+"\n", ""
		for i, cus := range rapid.SliceOf(rapid.IntRange(1, 400)).Draw(t, "cus") {
			kind := rapid.SampledFrom([]string{"CPU", "GPU", "DSP"}).Draw(t, "kind")
			text += fmt.Sprintf(agent, i+1, "gfx90a", kind, -1, cus, "")
			if kind == "GPU" {
				want += fmt.Sprint("gfx90a", cus, 0)
			}
		}
		got := ""
		for _, g := range parseRocminfo(text) {
			got += fmt.Sprint(g.GFX, g.CUs, g.MHz)
		}
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestPeaksAgreeWithAMDsDataSheets(t *testing.T) {
	for _, c := range []struct {
		product string
		mhz     int
		dtype   gemm.DType
		tflops  string
	}{
		{"mi60", 1800, gemm.F64, "7.4"}, {"mi100", 1502, gemm.F32, "46.1"}, {"mi100", 1502, gemm.F16, "184.6"},
		{"mi210", 1700, gemm.C64, "45.3"}, {"mi300x", 2100, gemm.BF16, "1307.4"},
	} {
		g := GPU{MHz: c.mhz}
		g.Architecture, g.CUs, _ = Named(c.product)
		if got := fmt.Sprintf("%.1f", g.Peak(testenv.Job(c.dtype, "NN", 1, 1, 1).Kind)/1000); got != c.tflops {
			t.Errorf("%s %s: %s TFLOP/s, want %s", c.product, c.dtype, got, c.tflops)
		}
	}
}
