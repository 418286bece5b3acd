package gpu

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gemmtune/internal/backend/rocm/child"
)

// Survey is what a machine's tools say about its GPUs.
type Survey struct {
	// GPUs are in HIP's order. Of their Architecture only GFX is set.
	GPUs []GPU
	// Asked says that some tool answered, so that an empty list means that there is no GPU.
	Asked bool
	// Trouble is what a tool that failed printed.
	Trouble error
}

// Detect asks rocminfo, and then rocm_agent_enumerator, which knows only the architectures.
func Detect(ctx context.Context) Survey {
	var s Survey
	for _, tool := range []struct {
		name  string
		parse func(string) []GPU
	}{{"rocminfo", parseRocminfo}, {"rocm_agent_enumerator", parseEnumerator}} {
		out, ran, err := ask(ctx, tool.name)
		if s.Asked = s.Asked || ran; err != nil {
			s.Trouble = err
		} else if s.GPUs = visible(tool.parse(out)); len(s.GPUs) > 0 {
			break
		}
	}
	return s
}

func ask(ctx context.Context, name string, args ...string) (out string, ran bool, err error) {
	path := child.Find(name)
	if path == "" {
		return "", false, nil
	}
	out, err = child.Command{Args: append([]string{path}, args...), Limit: 30 * time.Second}.Output(ctx)
	return out, true, err
}

// visible applies the variable that HIP obeys and these tools do not. A list by UUID leaves the order as it is.
func visible(all []GPU) []GPU {
	list := os.Getenv("HIP_VISIBLE_DEVICES")
	if list == "" {
		list = os.Getenv("CUDA_VISIBLE_DEVICES")
	}
	var shown []GPU
	for word := range strings.SplitSeq(list, ",") {
		i, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil {
			return all
		}
		if i < 0 || i >= len(all) {
			break
		}
		shown = append(shown, all[i])
	}
	return shown
}

var (
	agentStart = regexp.MustCompile(`(?m)^\W*Agent \d+\W*$`)
	gfxID      = regexp.MustCompile(`(?m)^\s*(gfx[0-9a-f]+)\b`)
)

// parseRocminfo reads the agents that are GPUs. CPUs have the same fields, and a later Name is the ISA's.
func parseRocminfo(out string) []GPU {
	var gpus []GPU
	for _, block := range agentStart.Split(out, -1)[1:] {
		fields := map[string]string{}
		for line := range strings.Lines(block) {
			key, value, _ := strings.Cut(line, ":")
			if _, seen := fields[strings.TrimSpace(key)]; !seen {
				fields[strings.TrimSpace(key)] = strings.Trim(value, " \t\r\n\\")
			}
		}
		if fields["Device Type"] != "GPU" {
			continue
		}
		g := GPU{Name: fields["Marketing Name"]}
		g.GFX, _, _ = strings.Cut(fields["Name"], ":")
		cus, _ := strconv.ParseUint(fields["Compute Unit"], 10, 16)
		mhz, _ := strconv.ParseUint(fields["Max Clock Freq. (MHz)"], 10, 16) // Some drivers give 0, or -1.
		g.CUs, g.MHz = plausible(cus), plausible(mhz)
		if properties, told := fields["Memory Properties"]; told {
			g.APU = new(strings.Contains(properties, "APU"))
		}
		gpus = append(gpus, g)
	}
	return gpus
}

func plausible(n uint64) int {
	if n >= 10_000 {
		return 0
	}
	return int(n)
}

func parseEnumerator(out string) []GPU {
	var gpus []GPU
	for _, m := range gfxID.FindAllStringSubmatch(out, -1) {
		if m[1] != "gfx000" { // The CPU, in older releases.
			gpus = append(gpus, GPU{Architecture: Architecture{GFX: m[1]}})
		}
	}
	return gpus
}

var (
	// rocm-smi lists a clock's levels under a heading, up to the next one.
	smiLevels = regexp.MustCompile(`(?is)supported sclk frequencies(.*?)(?:supported|\z)`)
	smiLevel  = regexp.MustCompile(`(?i)(\d+) ?mhz`)
	amdSMITop = regexp.MustCompile(`(?is)GFX(?:_0)?:.*?MAX_CLK:\s*(\d+) ?mhz`)
)

// TopClock asks rocm-smi, then amd-smi, for a GPU's highest shader clock in MHz, and gives 0 if neither tells.
// The present clock is of no use: an idle GPU runs at a tenth of it.
func TopClock(ctx context.Context, device int) int {
	clocks := []int{0}
	collect := func(matches [][]string) int {
		for _, m := range matches {
			mhz, _ := strconv.ParseUint(m[1], 10, 16)
			clocks = append(clocks, plausible(mhz))
		}
		return slices.Max(clocks)
	}
	out, _, _ := ask(ctx, "rocm-smi", "-d", strconv.Itoa(device), "--showclkfrq")
	if levels := smiLevels.FindStringSubmatch(out); levels != nil {
		if mhz := collect(smiLevel.FindAllStringSubmatch(levels[1], -1)); mhz > 0 {
			return mhz
		}
	}
	out, _, _ = ask(ctx, "amd-smi", "metric", "--gpu", strconv.Itoa(device), "--clock")
	return collect(amdSMITop.FindAllStringSubmatch(out, 1))
}
