// Package space is what the CPU back end knows before anything is timed: the parameters of a search space,
// how a candidate becomes a plan for one problem, and which plans are worth starting with.
package space

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/tuning/search"
)

func parseTile(text string) (tile [2]int, ok bool) {
	rows, cols, _ := strings.Cut(strings.Trim(text, "[]"), ", ")
	tile[0], _ = strconv.Atoi(rows)
	tile[1], _ = strconv.Atoi(cols)
	return tile, min(tile[0], tile[1]) >= 1 && max(tile[0], tile[1]) <= kernel.MaxTile
}

func tileText(tile [2]int) string { return fmt.Sprintf("[%d, %d]", tile[0], tile[1]) }

var parameters = []native.Parameter{
	native.Words("Form", 1, "outer", "dot", "baked"),
	native.Words("Swap", 1, "false", "true"),
	native.Words("VectorBits", 0.5, "512", "256", "128"),
	{Name: "ThreadTile", Fallback: "[2, 6]", Weight: 2.5, Allowed: fmt.Sprintf("[rows, columns], each from 1 to %d", kernel.MaxTile), Parse: func(text string) (string, bool) {
		tile, ok := parseTile(text)
		return tileText(tile), ok
	}},
	native.Numbers("DepthU", 2.5, 256, 1, 1<<20),
	native.Numbers("BlockRows", 1, 192, 1, 1<<20),
	native.Numbers("BlockCols", 0.7, 4096, 1, 1<<20),
	native.Words("PackX", 2, "packed", "fused", "none"),
	native.Words("PackY", 2, "packed", "none"),
	native.Words("LoopOrder", 2, "cols", "rows"),
	native.Words("Split", 2, "rows", "cols", "k", "grid", "none"),
	native.Numbers("ThreadDivisor", 1, 1, 1, 512),
	native.Numbers("TasksPerThread", 0.7, 1, 1, 64),
	native.Numbers("PrefetchX", 1.5, 0, -1024, 64),
	native.Numbers("PrefetchY", 1, 0, -1024, 64),
}

// Parse checks the parameters of a config's group, and gives the space that they span.
func Parse(path string, given []tensile.Parameter) (search.Space, error) {
	return native.ParseSpace("CPU", parameters, path, given)
}

// General is a space without the baked form, which takes a kernel for each size.
func General(s search.Space) search.Space {
	s = slices.Clone(s)
	form := &s[slices.IndexFunc(s, func(a search.Axis) bool { return a.Name == "Form" })]
	if others := slices.DeleteFunc(slices.Clone(form.Values), func(v string) bool { return v == string(kernel.Baked) }); len(others) > 0 {
		form.Values = others
	} else {
		form.Values = []string{string(kernel.Outer)}
	}
	return s
}
