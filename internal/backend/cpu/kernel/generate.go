package kernel

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

//go:embed c
var embedded embed.FS

// Templates are the kernels' sources, with the run time's headers.
var Templates = shim.Sources.With(cc.Embedded(embedded))

// Generator makes kernels for one instruction set.
type Generator struct {
	Compiler cc.Compiler
	ISA      ISA
}

// Code is a plan as the run time takes it, with the unit that defines each of its symbols.
type Code struct {
	shim.Plan
	Units map[string]cc.Unit
}

type constants map[string]int

var bit = intmath.BoolToInt

// add gives a template its constants, and returns the symbol that it then defines.
func (g Generator) add(code *Code, file string, values constants) string {
	u := cc.Unit{Tree: Templates, File: file, Flags: slices.Clone(g.ISA.Flags)}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		u.Flags = append(u.Flags, fmt.Sprintf("-D%s=%d", name, values[name]))
	}
	symbol := "gt_" + g.Compiler.Key(u.Key())
	u.Flags = append(u.Flags, "-DNAME="+symbol)
	if code.Units == nil {
		code.Units = map[string]cc.Unit{}
	}
	code.Units[symbol] = u
	return symbol
}

// Generate gives the code that runs one problem by a plan that passed Check.
func (g Generator) Generate(problem gemm.Problem, p Plan) Code {
	return p.Form.find().generate(g, problem, p)
}

// GeneratePeak gives a kernel that does only multiply-adds on the accumulators of a type. It stands as the driver.
func (g Generator) GeneratePeak(t gemm.DType) (code Code) {
	code.Driver = g.add(&code, "peak.c", constants{
		"TYPE": t.Info().Accumulator.Info().Code, "VECTOR_BYTES": g.ISA.VectorBits / 8, "CHAINS": g.ISA.Registers * 3 / 4,
	})
	return code
}

// params is struct gt_params.
func (p Plan) params(v View) []int {
	return []int{
		bit(p.Form.find().alongK()), bit(p.Swap), p.lanes(v), p.TileRows(v), p.ThreadTile[1],
		p.BlockRows, p.BlockCols, p.DepthU, slices.Index(packings, p.PackX), bit(p.PackY == Packed), bit(p.LoopOrder == RowsOuter),
		p.Threads, p.Tasks[0], p.Tasks[1], p.Tasks[2], p.PrefetchX, p.PrefetchY,
	}
}

// The ways that a micro-kernel finds x, numbered as in strip.h.
const (
	xPacked = iota
	xInPlace
	xCopying
	roles
)

// driver gives the driver of a plan, with no micro-kernels yet.
func (g Generator) driver(kind gemm.Kind, p Plan, v View) (code Code) {
	routine := gemm.GEMM // Only a triangle needs a driver of its own.
	if v.Triangle {
		routine = kind.Routine
	}
	inPairs := p.Form.find().takesPairs()
	if inPairs {
		g.ISA.Flags = append(slices.Clone(g.ISA.Flags), "-mavx512bw")
	}
	// Packing gains nothing from vectors past 256 bits.
	code.Driver = g.add(&code, "driver.c", constants{
		"TYPE": kind.AType.Info().Real.Info().Code, "VECTOR_BYTES": min(g.ISA.VectorBits, 256) / 8, "ROUTINE": routine.Info().Code,
		"COMPLEX": bit(v.Complex), "IN_PAIRS": bit(inPairs), "AMX": bit(p.Form == AMX),
		"MAX_DIRECT_BYTES": maxDirectBytes, "MIN_THREADED_WORK": minThreadedWork,
	})
	code.Params = p.params(v)
	code.Tiles = make([]string, roles*p.ThreadTile[0]*p.ThreadTile[1])
	return code
}

// onDriver gives the driver, with a template's micro-kernel for each size of tile and each way that it will find x.
func (g Generator) onDriver(template string, kind gemm.Kind, p Plan, v View, tiling []tiles) Code {
	code, t, f := g.driver(kind, p, v), kind.AType.Info().Real, p.Form.find()
	add := func(role int, tile tiles) {
		x := t
		if role == xPacked {
			x = t.Info().Accumulator
		}
		slot := (role*p.ThreadTile[0]+tile.height-1)*p.ThreadTile[1] + tile.cols - 1
		code.Tiles[slot] = g.add(&code, template, constants{
			"TYPE": x.Info().Code, "VECTOR_BYTES": p.VectorBits / 8, "ROWS": tile.height, "COLS": tile.cols,
			"X_NARROW": bit(v.Narrow && role != xPacked), "Y_ALONG_K": bit(v.YAlongK || f.alongK() || f.takesPairs()),
			"COPY": bit(role == xCopying), "IN_PAIRS": bit(f.takesPairs()),
			"FETCH_X": bit(p.PrefetchX != 0 && (role != xPacked || p.PackX == Packed)), "FETCH_Y": bit(p.PrefetchY != 0),
			"FETCH_X_END": bit(p.PrefetchX < 0 && role != xPacked && !f.alongK()),
		})
	}
	for _, tile := range tiling {
		sliver := tile.rows < p.rowUnit(v) // Fewer rows than one vector are always packed.
		if p.PackX == InPlace && !sliver {
			add(xInPlace, tile)
		} else {
			add(xPacked, tile)
		}
		if p.PackX == Fused && !sliver && tile.cols == p.ThreadTile[1] {
			add(xCopying, tile)
		}
	}
	return code
}

// Loadable builds each unit into a shared object in the cache, named after its symbol.
func (g Generator) Loadable(ctx context.Context, units map[string]cc.Unit) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for symbol, u := range units {
		group.Go(func() error {
			object, err := g.Compiler.Object(ctx, u)
			if err == nil {
				// Without start files or libraries the link takes half the time; the worker has the C library.
				_, err = g.Compiler.Link(ctx, symbol+".so", []string{object}, "-shared", "-nostdlib")
			}
			return err
		})
	}
	return group.Wait()
}
