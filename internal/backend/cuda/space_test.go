package cuda

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

func families(names ...string) []tensile.Parameter {
	return []tensile.Parameter{{Name: "Family", Values: names}}
}

func valuesOf(space search.Space, name string) []string {
	if i := slices.IndexFunc(space, func(a search.Axis) bool { return a.Name == name }); i >= 0 {
		return space[i].Values
	}
	return nil
}

// A result's key holds the names and values of its space, and each trial has an index for each axis.
func TestAConfigOfAnEarlierReleaseKeepsItsSpace(t *testing.T) {
	const released = "Family[lt mma fma] Pad[false] LtAlgorithm[0] LtTile[0] LtStages[0] LtSplitK[1] LtReduction[compute] " +
		"LtSwizzle[0] LtCustom[0] LtCluster[0] LtInner[0] TileM[2] TileN[2] GroupM[2] GroupN[2] GroupK[1] Steps[2] Stages[3] " +
		"SplitK[0] Overlap[early] Prefetch[0]"
	cudatest.Any(t)
	b := open(t)
	tf32 := plain.Kind
	tf32.MathMode = gemm.MathXF32
	for _, tc := range []struct {
		kind gemm.Kind
		flag bool
	}{{plain.Kind, false}, {tf32, true}, {job(gemm.BF16, "TN", 8, 8, 8).Kind, true}} {
		b.EmulateF32 = tc.flag
		space, err := b.searchSpace("old.yaml", tc.kind, families("lt", "mma", "fma"))
		must(t, err)
		var axes []string
		for _, a := range space {
			axes = append(axes, fmt.Sprint(a.Name, fmt.Sprint(a.Values)))
		}
		if got := strings.Join(axes, " "); got != released {
			t.Errorf("%s, with the flag %v, has the space\n%s, want\n%s", tc.kind.Name(), tc.flag, got, released)
		}
	}
}

func TestOnlyTheFlagAddsTheEmulatingFamily(t *testing.T) {
	b := openEmulating(t)
	var warnings bytes.Buffer
	b.Log = progress.New(&warnings)
	space, err := b.searchSpace("old.yaml", plain.Kind, append(families("lt"), tensile.Parameter{Name: "wgband", Values: []string{"4"}}))
	must(t, err)
	if !slices.Equal(valuesOf(space, "Family"), []string{"lt", "tf32x3"}) || len(valuesOf(space, "WgColumns")) < 2 || !slices.Equal(valuesOf(space, "WgBand"), []string{"4"}) {
		t.Errorf("want the family, the built-in WgColumns and the config's WgBand; got %v", space)
	}

	b.GPU.Capability = 89
	if b.Emulating() {
		t.Error("it emulates on a GPU that is no Hopper")
	}

	b.GPU.Capability, b.EmulateF32 = 90, false
	space, err = b.searchSpace("named.yaml", plain.Kind, families("lt", "TF32x3"))
	must(t, err)
	if got := valuesOf(space, "Family"); !slices.Equal(got, []string{"lt"}) || !strings.Contains(warnings.String(), "only with --emulate-f32") {
		t.Errorf("without the flag the families are %v, and it warns %q", got, &warnings)
	}
	if _, err := b.searchSpace("alone.yaml", plain.Kind, families("tf32x3")); err == nil || !strings.Contains(err.Error(), "needs --emulate-f32") {
		t.Errorf("a config with that family alone gives %v", err)
	}
}
