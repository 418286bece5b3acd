package space

import (
	"fmt"
	"slices"
	"strings"

	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

func axis[T int | [2]int | [3]int | [9]int](name string, values []T) tensile.Parameter {
	p := tensile.Parameter{Name: name}
	for _, v := range values {
		p.Values = append(p.Values, strings.ReplaceAll(fmt.Sprint(v), " ", ", "))
	}
	return p
}

// accumulatorBytes is what one element of the result takes in registers.
func accumulatorBytes(k gemm.Kind) int { return int(max(k.ComputeType.Size(), 4)) }

// threadTiles are those of a class that fit in the registers, and that hold whole vectors of the given width.
func threadTiles(c class, k gemm.Kind, width int) [][2]int {
	return slices.DeleteFunc(slices.Clone(c.ThreadTiles), func(t [2]int) bool {
		return t[0]*t[1]*accumulatorBytes(k) > spaces().Limits.ThreadBytes || t[0]%width != 0 || t[1]%width != 0
	})
}

// instructions spells each macro tile of a class with each instruction that divides it, in Tensile's nine numbers:
// the instruction, its blocks along m, the instructions of one wave along m and n, and the waves along m and n.
func instructions(shapes [][4]int, u unit, c class, k gemm.Kind) [][9]int {
	layouts := spaces().Waves[u]
	var all [][9]int
	for _, s := range shapes {
		for _, tile := range c.Tiles {
			i := slices.IndexFunc(layouts, func(w [2]int) bool { return tile[0]%(s[0]*w[0]) == 0 && tile[1]%(s[1]*w[1]) == 0 })
			if i >= 0 && tile[0]*tile[1]*accumulatorBytes(k) <= spaces().Limits.TileBytes[u] {
				w := layouts[i]
				all = append(all, [9]int{s[0], s[1], s[2], s[3], 1, tile[0] / (s[0] * w[0]), tile[1] / (s[1] * w[1]), w[0], w[1]})
			}
		}
	}
	return all
}

// Candidates is the number of solutions that Tensile tries for a group, before it drops the invalid ones.
func Candidates(g tensile.Group) float64 {
	n := 1.0
	for _, p := range g.Parameters() {
		if p.Name != "Groups" {
			n *= float64(len(p.Values))
			continue
		}
		for _, linked := range p.Values { // Each is an axis, written as a list of mappings.
			n *= float64(strings.Count(linked, "}, {") + 1)
		}
	}
	return n
}
