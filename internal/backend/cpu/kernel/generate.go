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

// The ways that a micro-kernel finds x, numbered as in strip.h.
const (
	xPacked = iota
	xInPlace
	xCopying
	roles
)

type constants map[string]int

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
	v := ViewOf(problem, p.Swap)
	if p.Form == Baked {
		return g.baked(problem, p, v)
	}
	code := g.driver(problem.AType, p, v)
	// Blocks and tasks hold whole tiles, so only the last row and column of tiles are smaller.
	for _, rows := range extents(v.Rows, p.TileRows(v)) {
		for _, cols := range extents(v.Cols, p.ThreadTile[1]) {
			height := intmath.CeilDiv(rows, p.RowUnit(v))
			sliver := rows < p.RowUnit(v)
			if p.PackX != InPlace || sliver {
				g.tile(&code, problem.AType, p, v, xPacked, height, cols)
			}
			if p.PackX == InPlace && !sliver {
				g.tile(&code, problem.AType, p, v, xInPlace, height, cols)
			}
			if p.PackX == Fused && !sliver && cols == p.ThreadTile[1] {
				g.tile(&code, problem.AType, p, v, xCopying, height, cols)
			}
		}
	}
	return code
}

// GenerateDefault gives the code that runs any problem of a kind by its Default plan.
func (g Generator) GenerateDefault(kind gemm.Kind, threads int) Code {
	p, v := Default(g.ISA, kind, threads), ViewOf(gemm.Problem{Kind: kind}, false)
	code := g.driver(kind.AType, p, v)
	for height := range p.ThreadTile[0] {
		for cols := range p.ThreadTile[1] {
			g.tile(&code, kind.AType, p, v, xPacked, height+1, cols+1)
		}
	}
	return code
}

// GeneratePeak gives a kernel that does only multiply-adds on the accumulators of a type. It stands as the driver.
func (g Generator) GeneratePeak(t gemm.DType) (code Code) {
	code.Driver = g.add(&code, "peak.c", constants{"TYPE": intmath.BoolToInt(t == gemm.F64), "VECTOR_BYTES": g.ISA.VectorBits / 8, "CHAINS": g.ISA.Registers * 3 / 4})
	return code
}

// extents lists the sizes of the pieces that total is cut into.
func extents(total, piece int) []int {
	if total < piece || total%piece == 0 {
		return []int{min(total, piece)}
	}
	return []int{piece, total % piece}
}

func (g Generator) driver(t gemm.DType, p Plan, v View) (code Code) {
	// Packing gains nothing from vectors past 256 bits.
	code.Driver = g.add(&code, "driver.c", constants{"TYPE": shim.TypeCode(t), "VECTOR_BYTES": min(g.ISA.VectorBits, 256) / 8})
	code.Tiles = make([]string, roles*p.ThreadTile[0]*p.ThreadTile[1])
	code.Params = []int{ // in the order of struct gt_params
		intmath.BoolToInt(p.Form == Dot), intmath.BoolToInt(p.Swap), p.Lanes(v), p.TileRows(v), p.ThreadTile[1],
		p.BlockRows, p.BlockCols, p.DepthU, slices.Index([]Packing{InPlace, Packed, Fused}, p.PackX), intmath.BoolToInt(p.PackY == Packed),
		intmath.BoolToInt(p.LoopOrder == RowsOuter), p.Threads, p.Tasks[0], p.Tasks[1], p.Tasks[2], p.PrefetchX, p.PrefetchY,
	}
	return code
}

func (g Generator) tile(code *Code, t gemm.DType, p Plan, v View, role, height, cols int) {
	narrow := v.Narrow && role != xPacked
	if v.Narrow && !narrow {
		t = gemm.F32 // Packed operands are f32, so those kernels serve.
	}
	template := "tile.c"
	if p.Form == Outer && g.ISA.Assembly != "" {
		template = g.ISA.Assembly
	}
	code.Tiles[(role*p.ThreadTile[0]+height-1)*p.ThreadTile[1]+cols-1] = g.add(code, template, constants{
		"TYPE": shim.TypeCode(t), "VECTOR_BYTES": p.VectorBits / 8, "DOT": intmath.BoolToInt(p.Form == Dot), "ROWS": height, "COLS": cols,
		"X_NARROW": intmath.BoolToInt(narrow), "Y_ALONG_K": intmath.BoolToInt(v.YAlongK || p.Form == Dot), "COPY": intmath.BoolToInt(role == xCopying),
		"FETCH_X": intmath.BoolToInt(p.PrefetchX != 0 && (role != xPacked || p.PackX == Packed)), "FETCH_Y": intmath.BoolToInt(p.PrefetchY != 0),
	})
}

func (g Generator) baked(problem gemm.Problem, p Plan, v View) (code Code) {
	code.Params = g.driver(problem.AType, p, v).Params
	code.Driver = g.add(&code, "baked.c", constants{
		"TYPE": shim.TypeCode(problem.AType), "VECTOR_BYTES": p.VectorBits / 8, "ROWS": p.ThreadTile[0], "COLS": p.ThreadTile[1],
		"M": v.Rows, "N": v.Cols, "K": v.Depth, "LDA": int(problem.LDA), "LDB": int(problem.LDB), "LDC": int(problem.LDC),
		"TRANS_A": intmath.BoolToInt(v.XAlongK), "Y_ALONG_K": intmath.BoolToInt(v.YAlongK), "BETA": slices.Index([]gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther}, problem.BetaClass),
		"X_NARROW": 0, "COPY": 0, "FETCH_X": 0, "FETCH_Y": 0,
	})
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
