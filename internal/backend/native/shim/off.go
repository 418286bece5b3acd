package shim

import (
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/gemm"
)

// OffVariable lists the entries that a library is not to use, by their OffName and with commas between them.
const OffVariable = "GEMMTUNE_OFF"

// OffName is the name that turns off the entries with a problem's routine, transpositions and sizes.
func OffName(p gemm.Problem) string { return offPrefix(p) + fmt.Sprintf("%dx%dx%d", p.M, p.N, p.K) }

func offPrefix(p gemm.Problem) string {
	return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%s_%s%s_", p.Routine, p.TransA, p.TransB), "_"))
}

// Off is a list of OffNames, which export applies as the library applies OffVariable.
type Off map[string][]gemm.Sizes

// ParseOff passes over what is no name, as the library does.
func ParseOff(names []string) Off {
	off := Off{}
	for _, name := range names {
		var s gemm.Sizes
		end := strings.LastIndex(name, "_") + 1
		if _, err := fmt.Sscanf(name[end:], "%dx%dx%d", &s[0], &s[1], &s[2]); err == nil {
			off[name[:end]] = append(off[name[:end]], s)
		}
	}
	return off
}

// HasEntry reports whether a problem's own entry is off.
func (o Off) HasEntry(p gemm.Problem) bool {
	return o.HasRegion(gemm.Region{Centre: p, Bounds: gemm.Bounds{Low: p.Sizes(), High: p.Sizes()}})
}

// HasRegion reports whether a region holds the sizes of any name.
func (o Off) HasRegion(r gemm.Region) bool {
	return slices.ContainsFunc(o[offPrefix(r.Centre)], r.Contains)
}
