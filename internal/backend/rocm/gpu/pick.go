package gpu

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gemmtune/internal/fault"
)

// Source is the library name of the source kernels, which serve every GPU.
const Source = "hip"

// Wish is what the user said about the GPU. Zero values leave a thing to detection.
type Wish struct {
	Library          string
	Device, CUs, MHz int
}

// Choice is the GPU to tune for.
type Choice struct {
	GPU
	// Absent says why the machine cannot run it, where its tools show so. Configs can be written all the same.
	Absent error
	// Seen says that a tool showed this GPU.
	Seen bool
}

// Pick joins the user's wish with what the machine has.
func Pick(ctx context.Context, wish Wish) (Choice, error) {
	var c Choice
	source := strings.EqualFold(wish.Library, Source)
	if wish.Library != "" && !source {
		var err error
		if c.Architecture, c.CUs, err = Named(wish.Library); err != nil {
			return c, err
		}
	}
	survey := Detect(ctx)
	if found, err := survey.device(wish.Device); err != nil {
		if wish.Library == "" {
			return c, fault.Input("%w\nto write configs for another machine, name its GPU with -l, as in `-l arcturus --until provision`", err)
		}
		if survey.Asked || source {
			c.Absent = fault.Input("%w\nonly --until provision works without one", err)
		}
	} else if c.GFX != "" && c.GFX != found.GFX && !strings.EqualFold(wish.Library, found.Library) {
		c.Absent = fault.Input("-l %s is %s, but GPU %d of this machine is %s; drop -l, or choose another GPU with --device",
			wish.Library, c.GFX, wish.Device, found.GFX)
	} else {
		found.CUs = cmp.Or(found.CUs, c.CUs)
		c.GPU, c.Seen = found, true
		if c.MHz == 0 && wish.MHz == 0 {
			c.MHz = TopClock(ctx, wish.Device)
		}
	}
	c.CUs, c.MHz = cmp.Or(wish.CUs, c.CUs), cmp.Or(wish.MHz, c.MHz)
	return c, ctx.Err()
}

// device gives one of the GPUs, with the facts of its architecture.
func (s Survey) device(i int) (GPU, error) {
	switch {
	case len(s.GPUs) == 0 && s.Trouble != nil:
		return GPU{}, fmt.Errorf("no AMD GPU was found: %w", s.Trouble)
	case len(s.GPUs) == 0 && s.Asked:
		return GPU{}, fmt.Errorf("no AMD GPU was found: ROCm lists none; check the amdgpu driver, and that you may use /dev/kfd")
	case len(s.GPUs) == 0:
		return GPU{}, fmt.Errorf("no AMD GPU was found: neither rocminfo nor rocm_agent_enumerator is installed; install ROCm or set ROCM_PATH")
	case i >= len(s.GPUs):
		return GPU{}, fmt.Errorf("--device is %d, but the GPUs are numbered from 0 to %d", i, len(s.GPUs)-1)
	}
	g := s.GPUs[i]
	a, _, err := Named(g.GFX)
	if err != nil {
		return g, fmt.Errorf("GPU %d is %s, which gemmtune has no facts about; it needs an entry in configs/rocm/devices.yaml", i, g.GFX)
	}
	g.Architecture = a
	return g, nil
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
