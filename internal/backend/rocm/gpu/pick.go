package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/fault"
)

// Source is the library name of the source kernels, which serve every GPU.
const Source = "hip"

// Request is what the user said about the GPU. Zero values leave a thing to detection.
type Request struct {
	Library string
	// Device is an index, or part of a name.
	Device   string
	CUs, MHz int
}

// Choice is the GPU to tune for.
type Choice struct {
	GPU
	// Index is the GPU's number in HIP.
	Index int
	// Absent says why the machine cannot run it, where its tools show so. Configs can be written all the same.
	Absent error
}

// Pick combines what the user said with what the machine has.
func Pick(ctx context.Context, wish Request) (Choice, error) {
	var c Choice
	source := strings.EqualFold(wish.Library, Source)
	if wish.Library != "" && !source {
		var err error
		if c.Architecture, c.CUs, err = Named(wish.Library); err != nil {
			return c, err
		}
	}
	survey := Detect(ctx)
	found, index, err := survey.device(wish.Device)
	switch {
	case err != nil && len(survey.GPUs) > 0 && found.GFX == "":
		return c, fault.Input("%w", err)
	case err != nil:
		if wish.Library == "" {
			return c, fault.Input("%w\nto write configs for another machine, name its GPU with -l, as in `-l arcturus --until provision`", err)
		}
		if survey.Asked || source {
			c.Absent = fault.Input("%w\nonly --until provision works without one", err)
		}
	case c.GFX != "" && c.GFX != found.GFX && !strings.EqualFold(wish.Library, found.Library):
		c.Absent = fault.Input("-l %s is %s, but GPU %d of this machine is %s; drop -l, or choose another GPU with --device",
			wish.Library, c.GFX, index, found.GFX)
	default:
		found.CUs = cmp.Or(found.CUs, c.CUs)
		c.GPU, c.Index = found, index
		if c.MHz == 0 && wish.MHz == 0 {
			c.MHz = topClock(ctx, index)
		}
	}
	c.CUs, c.MHz = cmp.Or(wish.CUs, c.CUs), cmp.Or(wish.MHz, c.MHz)
	return c, ctx.Err()
}

// device gives one of the GPUs, with the facts of its architecture, and its index.
func (s Survey) device(name string) (GPU, int, error) {
	i, err := s.index(name)
	if err != nil {
		return GPU{}, 0, err
	}
	g := s.GPUs[i]
	a, _, err := Named(g.GFX)
	if err != nil {
		return g, i, fmt.Errorf("GPU %d is %s, which gemmtune has no facts about; it needs an entry in configs/rocm/devices.yaml", i, g.GFX)
	}
	g.Architecture = a
	return g, i, nil
}

// index finds the GPU that --device means. Of several that are alike, a name means the first.
func (s Survey) index(name string) (int, error) {
	switch {
	case len(s.GPUs) == 0 && s.Err != nil:
		return 0, fmt.Errorf("no AMD GPU was found: %w", s.Err)
	case len(s.GPUs) == 0 && s.Asked:
		return 0, errors.New("no AMD GPU was found: ROCm lists none; check the amdgpu driver, and that you may use /dev/kfd")
	case len(s.GPUs) == 0:
		return 0, errors.New("no AMD GPU was found: neither rocminfo nor rocm_agent_enumerator is installed; install ROCm or set ROCM_PATH")
	}
	if i, err := strconv.Atoi(cmp.Or(name, "0")); err == nil {
		if i < 0 || i >= len(s.GPUs) {
			return 0, fmt.Errorf("--device is %d, but the GPUs are numbered from 0 to %d", i, len(s.GPUs)-1)
		}
		return i, nil
	}
	var list, matches []string
	first := 0
	for i, g := range s.GPUs {
		label := strings.TrimSpace(g.Name + " " + g.GFX)
		list = append(list, fmt.Sprintf("%d (%s)", i, label))
		if strings.Contains(strings.ToLower(label), strings.ToLower(name)) && !slices.Contains(matches, label) {
			matches = append(matches, label)
			first = i
		}
	}
	if len(matches) != 1 {
		return 0, fmt.Errorf("--device %q fits %d kinds of GPU; use the index or part of the name of one of %s", name, len(matches), strings.Join(list, ", "))
	}
	return first, nil
}

// String names the GPU for people: gfx90a (aldebaran), 104 CUs.
func (g GPU) String() string {
	if g.GFX == "" {
		return "any AMD GPU"
	}
	s := strings.TrimSpace(fmt.Sprintf("%s %s (%s)", g.Name, g.GFX, g.Library))
	if g.CUs > 0 {
		s += fmt.Sprintf(", %d CUs", g.CUs)
	}
	return s
}
