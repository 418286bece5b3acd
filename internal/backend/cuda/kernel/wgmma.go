package kernel

import (
	"fmt"
	"slices"

	"gemmtune/internal/backend/cuda/gpu"
	"gemmtune/internal/backend/native"
	"gemmtune/internal/base/intmath"
	"gemmtune/internal/gemm"
)

// The families built on wgmma.cu, which needs Hopper's own instructions.
const (
	// WGMMA multiplies 16-bit and 8-bit floats.
	WGMMA Family = "wgmma"
	// TF32x3 makes an f32 product of three TF32 ones.
	TF32x3 Family = "tf32x3"
)

// Emulates reports whether the plan builds f32 from narrower pieces.
func (p Plan) Emulates() bool { return p.Family == TF32x3 }

type warpgroups struct{ family Family }

func (f warpgroups) name() Family   { return f.family }
func (warpgroups) template() string { return wgmmaTemplate }

const wgmmaTemplate = "wgmma.cu"

// offers agrees with GT_WGMMA_INPUT of arguments.h. TMA needs addresses that the host knows, so there are no batches of pointers.
func (f warpgroups) offers(p gemm.Problem, g gpu.GPU) bool {
	switch {
	case g.Capability != hopper || p.Pointers:
		return false
	case f.family == TF32x3:
		return p.AType == gemm.F32 && p.MathMode == ""
	case p.AType.Float8(): // wgmma cannot transpose these.
		return p.TransA != gemm.NoTrans && p.TransB == gemm.NoTrans
	}
	return p.AType == gemm.F16 || p.AType == gemm.BF16
}

// Warpgroups is a configuration of wgmma.cu. Rows and columns are the instruction's: m and n, or with Swap n and m.
type Warpgroups struct {
	Swap bool `yaml:"Swap"`
	// Each of the Consumers computes RowBlocks times 64 rows, by Columns.
	Consumers int `yaml:"Consumers"`
	RowBlocks int `yaml:"RowBlocks"`
	Columns   int `yaml:"Columns"`
	Stages    int `yaml:"Stages"`
	// A cluster is ClusterRows by ClusterColumns tiles, which share their loads, by SplitK blocks for each tile.
	ClusterRows    int `yaml:"ClusterRows"`
	ClusterColumns int `yaml:"ClusterColumns"`
	SplitK         int `yaml:"SplitK"`
	// Resident blocks share a processor.
	Resident int `yaml:"Resident"`
	// The rest is chosen at the launch, and needs no other build.
	Band     int     `yaml:"Band"`
	Overlap  Overlap `yaml:"Overlap"`
	Prefetch int     `yaml:"Prefetch"`
}

func (w *Warpgroups) fields() fields {
	return fields{
		"WgConsumers": &w.Consumers, "WgRowBlocks": &w.RowBlocks, "WgColumns": &w.Columns, "WgStages": &w.Stages,
		"WgClusterRows": &w.ClusterRows, "WgClusterColumns": &w.ClusterColumns, "WgSplitK": &w.SplitK, "WgResident": &w.Resident,
		"WgBand": &w.Band, "Prefetch": &w.Prefetch,
	}
}

// Limits of the parameters.
const (
	maxConsumers, maxRowBlocks, maxColumns = 4, 4, 256
	maxStages, maxSharers, maxResident     = 32, 4, 2
	maxBand                                = 1024
	// portableCluster is the most blocks that every Hopper GPU can put into a cluster.
	portableCluster = 8
)

// parameters leaves Overlap and Prefetch to the tiled families, which list them first.
func (warpgroups) parameters() []native.Parameter {
	return []native.Parameter{
		native.Words("WgSwap", 0.7, "false", "true"),
		native.Numbers("WgConsumers", 0.8, 2, 1, maxConsumers),
		native.Numbers("WgRowBlocks", 0.6, 1, 1, maxRowBlocks),
		native.Numbers("WgColumns", 1, 128, 8, maxColumns),
		native.Numbers("WgStages", 0.8, 0, 0, maxStages),
		native.Numbers("WgClusterRows", 1.5, 1, 1, maxSharers),
		native.Numbers("WgClusterColumns", 1.5, 1, 1, maxSharers),
		native.Numbers("WgSplitK", 1.5, 1, 1, portableCluster),
		native.Numbers("WgResident", 0.8, 1, 1, maxResident),
		native.Numbers("WgBand", 6, 8, 1, maxBand),
	}
}

func (warpgroups) describe(p Plan) (code, launch string) {
	w := p.Warpgroups
	code = fmt.Sprintf("%dx%d by %d stages %d cluster %dx%d split %d resident %d",
		wgmmaRows*w.RowBlocks, w.Columns, w.Consumers, w.Stages, w.ClusterRows, w.ClusterColumns, w.SplitK, w.Resident)
	if w.Swap {
		code = "swapped " + code
	}
	return code, fmt.Sprintf("band %d overlap %s prefetch %d", w.Band, w.Overlap, w.Prefetch)
}

func (w Warpgroups) blockRows() int { return wgmmaRows * w.RowBlocks * w.Consumers }

func (w Warpgroups) clusterSize() int { return w.ClusterRows * w.ClusterColumns * w.SplitK }

// inRange takes any Stages up to the limit, since fit counts them from a layout that has none.
func (w Warpgroups) inRange() bool {
	within := func(n, low, high int) bool { return low <= n && n <= high }
	sharers := []int{1, 2, maxSharers}
	return within(w.Consumers, 1, maxConsumers) && within(w.RowBlocks, 1, maxRowBlocks) && within(w.Columns, 8, maxColumns) && w.Columns%8 == 0 &&
		within(w.Stages, 0, maxStages) && slices.Contains(sharers, w.ClusterRows) && slices.Contains(sharers, w.ClusterColumns) &&
		within(w.SplitK, 1, portableCluster) && w.clusterSize() <= portableCluster && within(w.Resident, 1, maxResident) &&
		within(w.Band, 1, maxBand) && within(w.Prefetch, 0, maxThreads) && slices.Contains(overlaps, w.Overlap)
}

func (f warpgroups) check(p Plan, problem gemm.Problem, g gpu.GPU) error {
	w := p.Warpgroups
	if !w.inRange() || w.Stages < 2 || p != (Plan{Family: p.Family, Pad: p.Pad, Warpgroups: w}) {
		return errRange
	}
	const maxTiles = 1 << 26 // A region's sizes must leave the count within an int.
	switch l := f.layout(p, problem); {
	case p.Pad && !l.canPad(problem):
		return errPad
	case !l.TMA.Left.canLoad(problem) || !l.TMA.Right.canLoad(problem):
		return errBoxes
	case l.Registers > l.TMA.registerLimit, l.Shared > sharedPerBlock(g, w.Resident), p.Emulates() && w.Columns > warpgroupThreads:
		return errResources
	case max(problem.M, problem.N, problem.K) > maxSize, Guide{Problem: problem}.blocks(l.BlockM, l.BlockN, w.SplitK) > maxTiles,
		int64((w.SplitK-1)*l.BlockK) >= problem.K:
		return errGrid
	}
	return nil
}

func sharedPerBlock(g gpu.GPU, resident int) int {
	return min(g.BlockShared, g.Shared/resident-reservedShared)
}

var ptxTypes = map[gemm.DType]string{gemm.F32: "tf32", gemm.F16: "f16", gemm.BF16: "bf16", gemm.F8: "e4m3", gemm.BF8: "e5m2"}

func (warpgroups) defines(p Plan, problem gemm.Problem) []string {
	w, l, bit := p.Warpgroups, p.Layout(problem), intmath.BoolToInt
	t := l.TMA
	flags := defines(map[string]int{
		"SWAP": bit(w.Swap), "CONSUMERS": w.Consumers, "ROW_BLOCKS": w.RowBlocks, "COLUMNS": w.Columns, "STEP_K": l.BlockK / 4, "STAGES": w.Stages,
		"CLUSTER_ROWS": w.ClusterRows, "CLUSTER_COLUMNS": w.ClusterColumns, "SPLIT_K": w.SplitK, "RESIDENT": w.Resident,
		"LEFT_ALONG_K": bit(t.Left.alongK), "LEFT_RAW": bit(t.Left.Raw), "LEFT_BOX": t.Left.BoxLines,
		"RIGHT_ALONG_K": bit(t.Right.alongK), "RIGHT_RAW": bit(t.Right.Raw), "RIGHT_BOX": t.Right.BoxLines,
		"TENSOR_MAPS": 1 + t.Left.maps + t.Right.maps, "LOADING_WARPS": t.loadingWarps(),
		"STAGE_BYTES": l.StageBytes, "RIGHT_OFFSET": t.Left.bytes, "LOWS_OFFSET": t.Left.bytes + t.Right.bytes, "BARRIERS_OFFSET": t.barriersOffset,
		"CONSUMER_REGISTERS": t.consumerRegisters, "PRODUCER_REGISTERS": producerRegisters, "CONVERTER_REGISTERS": converterRegisters,
		"EMULATES": bit(p.Emulates()), "PROMOTES": bit(t.promotes), "SCALING": bit(problem.Scales != "") + bit(problem.RowScales),
		"READS_C": bit(problem.BetaClass != gemm.BetaZero), "BYTES_D": l.BytesD, "STORE_LINES": t.StoreLines,
	})
	return append(flags, "-DLEFT_TYPE="+ptxTypes[t.Left.element], "-DRIGHT_TYPE="+ptxTypes[t.Right.element])
}
