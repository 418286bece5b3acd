package gpu

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gemmtune/internal/backend/rocm/child"
)

// Survey is what a machine's tools say about its GPUs.
type Survey struct {
	// GPUs are in HIP's order. Of their Architecture only GFX is set.
	GPUs []GPU
	// Asked says that some tool is installed, so that an empty list means that there is no GPU.
	Asked bool
	// Err is the error of a tool that failed.
	Err error
}

// Detect asks rocminfo, and then rocm_agent_enumerator, which knows only the architectures.
func Detect(ctx context.Context) (s Survey) {
	s.ask(ctx, "rocminfo", parseRocminfo)
	if len(s.GPUs) == 0 {
		s.ask(ctx, "rocm_agent_enumerator", parseEnumerator)
	}
	return s
}

func (s *Survey) ask(ctx context.Context, tool string, parse func(string) []GPU) {
	s.Asked = s.Asked || child.Find(tool) != ""
	if out, err := output(ctx, tool); err != nil {
		s.Err = err
	} else {
		s.GPUs = visible(parse(out))
	}
}

// output is what a tool prints, or "" where it is not installed.
func output(ctx context.Context, tool string, args ...string) (string, error) {
	path := child.Find(tool)
	if path == "" {
		return "", nil
	}
	return child.Command{Args: append([]string{path}, args...), Limit: 30 * time.Second}.Output(ctx)
}

// visible applies the variable that HIP obeys and these tools do not. A list by UUID leaves the order as it is.
func visible(all []GPU) []GPU {
	list := cmp.Or(os.Getenv("HIP_VISIBLE_DEVICES"), os.Getenv("CUDA_VISIBLE_DEVICES"))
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
		g := GPU{Name: fields["Marketing Name"], CUs: plausible(fields["Compute Unit"]), MHz: plausible(fields["Max Clock Freq. (MHz)"])}
		g.GFX, _, _ = strings.Cut(fields["Name"], ":")
		if properties, ok := fields["Memory Properties"]; ok {
			g.APU = new(strings.Contains(properties, "APU"))
		}
		gpus = append(gpus, g)
	}
	return gpus
}

// plausible reads a count or a clock, and gives 0 for nonsense, such as some drivers' -1.
func plausible(text string) int {
	if n, _ := strconv.Atoi(text); n > 0 && n < 10_000 {
		return n
	}
	return 0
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
	smiLevels = regexp.MustCompile(`(?is)supported sclk frequencies.*?(?:supported|\z)`)
	smiLevel  = regexp.MustCompile(`(?i)(\d+) ?mhz`)
	amdSMITop = regexp.MustCompile(`(?is)GFX(?:_0)?:.*?MAX_CLK:\s*(\d+) ?mhz`)
)

// topClock asks rocm-smi, then amd-smi, for a GPU's highest shader clock in MHz, and gives 0 if neither tells.
// The present clock is of no use: an idle GPU runs at a tenth of it.
func topClock(ctx context.Context, device int) (mhz int) {
	out, _ := output(ctx, "rocm-smi", "-d", strconv.Itoa(device), "--showclkfrq")
	for _, level := range smiLevel.FindAllStringSubmatch(smiLevels.FindString(out), -1) {
		mhz = max(mhz, plausible(level[1]))
	}
	if mhz > 0 {
		return mhz
	}
	out, _ = output(ctx, "amd-smi", "metric", "--gpu", strconv.Itoa(device), "--clock")
	if m := amdSMITop.FindStringSubmatch(out); m != nil {
		return plausible(m[1])
	}
	return 0
}
