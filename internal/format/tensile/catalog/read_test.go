package catalog

import (
	"bytes"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

type object = map[string]any

var halfTN = gemm.Kind{AType: gemm.F16, BType: gemm.F16, CType: gemm.F16, ComputeType: gemm.F32, TransA: gemm.Trans, TransB: gemm.NoTrans}

func packed(value object) []byte {
	var out bytes.Buffer
	if err := msgpack.NewEncoder(&out).SetSortMapKeys(true).Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// onGPU is a catalog that leads to leaf on a gfx942 with 80 compute units.
func onGPU(leaf object, solutions ...object) []byte {
	gpu := object{"type": "AMDGPU", "value": object{"type": "And", "value": []object{
		{"type": "Processor", "value": "gfx942"}, {"type": "CUCount", "value": 80}, {"type": "IsAPU", "value": 0}}}}
	return packed(object{"solutions": solutions, "library": object{"type": "Hardware", "rows": []object{{"predicate": gpu,
		"library": object{"type": "ProblemMap", "map": object{"Contraction_l_Alik_Bljk_Cijk_Dijk": leaf}}}}}})
}

var halfSolution = object{"index": 7, "name": "kernel", "problemType": object{"operationIdentifier": "Contraction_l_Alik_Bljk_Cijk_Dijk",
	"aType": "Half", "bType": "Half", "cType": "Half", "dType": "Half", "highPrecisionAccumulate": true, "stridedBatched": true}}

func equality(entry object) object {
	entry["key"] = []int{64, 32, 4, 16}
	return object{"type": "Matching", "distance": "Equality", "table": []object{entry},
		"properties": []object{{"type": "FreeSizeA"}, {"type": "FreeSizeB"}, {"type": "BatchSize"}, {"type": "BoundSize"}}}
}

func save(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLazyLibrary(t *testing.T) {
	for name, entry := range map[string]object{"current": {"index": 7, "speed": 9}, "old": {"value": object{"type": "Single", "index": 7}, "speed": 9.0}} {
		dir := t.TempDir()
		save(t, dir, "TensileLibrary_lazy_gfx942.dat", onGPU(object{"type": "Placeholder", "value": "TensileLibrary_Type_HH"}))
		save(t, dir, "TensileLibrary_Type_HH.dat", packed(object{"solutions": []object{halfSolution}, "library": equality(entry)}))
		c, err := Read(dir)
		if err != nil {
			t.Fatal(err)
		}
		p := gemm.Problem{Kind: halfTN, M: 64, N: 32, K: 16, Batch: 4}
		if got := c.Lookup("gfx942", p); len(got) != 1 || got[0].Solution.Name != "kernel" || got[0].Speed != 9 || got[0].Table.CUCount != 80 {
			t.Errorf("%s: found %+v", name, got)
		}
		otherBatch, pointers, halfCompute, otherOp := p, p, p, p
		otherBatch.Batch, pointers.Pointers, halfCompute.ComputeType, otherOp.TransB = 1, true, gemm.F16, gemm.Trans
		for _, absent := range []gemm.Problem{otherBatch, pointers, halfCompute, otherOp} {
			if c.Has("gfx942", absent) {
				t.Errorf("%s: found %s", name, absent)
			}
		}
		var shown strings.Builder
		if err := c.Print(&shown, true); err != nil || c.Has("gfx90a", p) ||
			!strings.Contains(shown.String(), "gfx942 80 CUs discrete") || !strings.Contains(shown.String(), "[64, 32, 4, 16]") {
			t.Errorf("%s: %v\n%s", name, err, &shown)
		}
	}
}

func TestDamagedCatalogs(t *testing.T) {
	whole := onGPU(equality(object{"index": 7}), halfSolution)
	for want, data := range map[string][]byte{
		"not a MessagePack catalog":  []byte("---\nlibrary: {}\n"),
		"cut short after 40 bytes":   whole[:40],
		"cut short after 8 bytes":    []byte("\x81\xa1x\xdd\xff\xff\xff\xff"),
		"1 stray bytes":              append(bytes.Clone(whole), 0),
		"nested deeper":              bytes.Repeat([]byte("\x81\xa1x"), 1_000_000),
		"empty member":               packed(object{"solutions": []object{{}}}),
		"`library` is missing":       packed(object{"version": "1"}),
		"not what a Tensile catalog": packed(object{"library": 3}),
		"names solution 8":           onGPU(equality(object{"index": 8}), halfSolution),
		"gone.dat is missing":        onGPU(object{"type": "Placeholder", "value": "gone"}),
		"not a file name":            onGPU(object{"type": "Placeholder", "value": "../other"}),
	} {
		_, err := Read(save(t, t.TempDir(), "TensileLibrary.dat", data))
		if fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
	path := save(t, t.TempDir(), "TensileLibrary.dat", whole)
	if err := os.Truncate(path, MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("a huge file gave %v", err)
	}
}

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestChangedBytesAreReadOrRefused(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		data := onGPU(equality(object{"index": 7}), halfSolution)
		for _, at := range rapid.SliceOfN(rapid.IntRange(0, len(data)-1), 1, 3).Draw(r, "places") {
			data[at] = rapid.Byte().Draw(r, "byte")
		}
		c, err := Read(save(t, dir, "TensileLibrary.dat", data))
		if err == nil {
			err = c.Print(io.Discard, true)
		}
		if err != nil && fault.ExitStatus(err) != fault.ExitInput {
			r.Fatalf("%v is not marked as bad input", err)
		}
	})
}

func TestCatalogsThatTensileBuilt(t *testing.T) {
	single := gemm.Kind{AType: gemm.F32, BType: gemm.F32, CType: gemm.F32, ComputeType: gemm.F32, TransA: gemm.NoTrans, TransB: gemm.NoTrans}
	halfNT := halfTN
	halfNT.TransA, halfNT.TransB = gemm.NoTrans, gemm.Trans
	for _, tc := range []struct {
		path, processor string
		p               gemm.Problem
		speed           float64
	}{
		{"data/library/KernelsLiteNavi.dat", "gfx1010", gemm.Problem{Kind: single, M: 4, N: 64, K: 768, Batch: 1}, 5.76986},
		{"golden/create-library/expected", "gfx908", gemm.Problem{Kind: halfNT, M: 1408, N: 64, K: 1280, Batch: 3}, 3.036},
	} {
		path := filepath.Join("../../../../../shared", tc.path)
		if _, err := os.Stat(path); err != nil {
			t.Skipf("no reference data: %v", err)
		}
		c, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Lookup(tc.processor, tc.p); len(got) != 1 || got[0].Speed != tc.speed {
			t.Errorf("%s: found %+v for %s", tc.path, got, tc.p)
		}
		if tc.p.K++; c.Has(tc.processor, tc.p) {
			t.Errorf("%s: found %s", tc.path, tc.p)
		}
	}
}
