package rocm_test

import (
	"fmt"
	"maps"
	"strings"

	"gemmtune/internal/backend/rocm/library"
	"gemmtune/internal/format/tensile/logic"
)

func (m *machine) addTensile(dir, version string) {
	m.install(dir + "/Tensile/bin/Tensile")
	m.install(dir + "/Tensile/bin/TensileCreateLibrary")
	m.write(dir+"/Tensile/__init__.py", fmt.Sprintf("__version__ = %q\n", version))
	m.write(dir+"/Tensile/Tensile.py", `flags = ["--arch", "--asm-cache", "--client-build-path"]`)
	m.write(dir+"/Tensile/Common.py", `architectureMap = {'gfx906': 0, 'gfx908': 0, 'gfx90a': 0, 'gfx942': 0}`)
}

// shipped is a logic file for sgemm with one kernel, and with a row for 4096x2048x2048.
func shipped(schedule, architecture string, transposeB bool, speed float64, matching string) string {
	const text = `# A comment that only a copy keeps.
- {MinimumRequiredVersion: 4.33.0}
- %s
- %s
- [Device 0000]
- {OperationType: GEMM, DataType: 0, DestDataType: 0, TransposeA: false, TransposeB: %t, UseBeta: true, Batched: true}
- - {SolutionIndex: 0, SolutionNameMin: SHIPPED, DepthU: 4, LdcEqualsLdd: true}
- [2, 3, 0, 1]
- - - [4096, 2048, 1, 2048]
    - [0, %.1f]
  - - [7777, 7777, 1, 7777]
    - [0, %.1[4]f]
- null
- null
- DeviceEfficiency
- null
- %[5]s
`
	return fmt.Sprintf(text, schedule, architecture, transposeB, speed, matching)
}

const (
	nn = "_Cijk_Ailk_Bljk_SB.yaml"
	nt = "_Cijk_Ailk_Bjlk_SB.yaml"
)

// addRocBLAS lays out logic as rocBLAS does: in percent for the newer GPUs, and with one name in several folders.
func (m *machine) addRocBLAS(dir string) {
	const counted = "{Architecture: gfx90a, CUCount: 104}"
	m.write(dir+"/tensile_tag.txt", m.TensileCommit+"\n")
	for name, text := range map[string]string{
		"hip/hip" + nn:                                shipped("hip", "fallback", false, 900, "null"),
		"vega20/vega20" + nn:                          shipped("vega20", "gfx906", false, 9000, "null"),
		"vega20/vega20" + nt:                          shipped("vega20", "gfx906", true, 9000, "null"),
		"arcturus/arcturus" + nn:                      shipped("arcturus", "gfx908", false, 90, "null"),
		"arcturus/arcturus" + nt:                      shipped("arcturus", "gfx908", true, 90, "null"),
		"aldebaran/aldebaran" + nn:                    shipped("aldebaran", "gfx90a", false, 90, "null"),
		"aldebaran/aldebaran" + nt:                    shipped("aldebaran", "gfx90a", true, 90, "null"),
		"aldebaran_104cu/aldebaran" + nn:              shipped("aldebaran", counted, false, 90, "null"),
		"aldebaran_104cu/equality/aldebaran" + nn:     shipped("aldebaran", counted, false, 90, "Equality"),
		"aldebaran_104cu/experimental/aldebaran" + nn: "not read",
	} {
		m.write(dir+"/"+library.LogicFolder+"/"+name, text)
	}
}

// rows gives the kernel and the speed of each row of a logic file in the work folder, by m.
func (m *machine) rows(name string) map[int64]string {
	m.Helper()
	f, err := logic.Read(m.path("work/library/" + name))
	m.must(err)
	rows := map[int64]string{}
	for _, r := range f.Rows {
		rows[r.Size[0]] = strings.TrimSpace(fmt.Sprint(rows[r.Size[0]], " ", f.Solutions[r.Solution].Name(), " ", r.Speed))
	}
	return rows
}

func (m *machine) wantRows(name string, want map[int64]string) {
	m.Helper()
	if got := m.rows(name); !maps.Equal(got, want) {
		m.Errorf("%s has the rows %v, want %v", name, got, want)
	}
}

func (m *machine) wantCopied(folder, name string) {
	m.Helper()
	if m.read("work/library/"+folder+"/"+name) != m.read("rocBLAS/"+library.LogicFolder+"/"+name) {
		m.Errorf("%s/%s is not a copy of rocBLAS's file", folder, name)
	}
}
