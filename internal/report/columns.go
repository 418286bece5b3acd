package report

import (
	"strconv"

	"gemmtune/internal/gemm"
)

// cell is one value of the CSV file or the workbook. The zero cell is empty.
type cell struct {
	text string
	// number is set where text spells a number.
	number *float64
}

func text[T ~string](s T) cell { return cell{text: string(s)} }

func boolean(b bool) cell { return text(strconv.FormatBool(b)) }

func integer(n int64) cell { return cell{strconv.FormatInt(n, 10), new(float64(n))} }

func number(x *float64) cell {
	if x == nil {
		return cell{}
	}
	return cell{strconv.FormatFloat(*x, 'f', -1, 64), x}
}

func scalar(s gemm.Scalar) cell {
	if !s.Finite() {
		return cell{}
	}
	return number(new(float64(s)))
}

// The workbook's number formats.
const (
	asIs      = "General"
	asWhole   = "#,##0"
	asTenths  = "#,##0.0"
	asMicros  = "#,##0.00"
	asRatio   = `0.00"×"`
	asPercent = "0%"
)

// column is a key of summary.json and the CSV file, with its title, width and number format in the workbook.
type column struct {
	key, title string
	width      float64
	format     string
	of         func(*entry) cell
}

const speedupKey = "speedup"

var columns = []column{
	{"problem", "Problem", 46, asIs, func(e *entry) cell { return text(e.Label) }},
	{"status", "Status", 13, asIs, func(e *entry) cell { return text(e.Status) }},
	{"calls", "Calls", 13, asWhole, func(e *entry) cell { return integer(e.Calls) }},
	{"reference_us", "Before, µs", 16, asMicros, func(e *entry) cell { return number(e.ReferenceUS) }},
	{"tuned_us", "After, µs", 16, asMicros, func(e *entry) cell { return number(e.TunedUS) }},
	{speedupKey, "Speed-up", 12, asRatio, func(e *entry) cell { return number(e.Speedup) }},
	{"speedup_low", "95% low", 11, asRatio, func(e *entry) cell { return number(e.SpeedupLow) }},
	{"speedup_high", "95% high", 11, asRatio, func(e *entry) cell { return number(e.SpeedupHigh) }},
	{"saved_us", "Saved over all calls, µs", 20, asTenths, func(e *entry) cell { return number(e.SavedUS) }},
	{"reference_gflops", "GFLOP/s before", 12, asTenths, func(e *entry) cell { return number(e.ReferenceGFlops) }},
	{"tuned_gflops", "GFLOP/s after", 12, asTenths, func(e *entry) cell { return number(e.TunedGFlops) }},
	{"peak_gflops", "GFLOP/s peak", 12, asTenths, func(e *entry) cell { return number(e.PeakGFlops) }},
	{"reference_peak_share", "Share of peak before", 15, asPercent, func(e *entry) cell { return number(e.ReferenceShare) }},
	{"tuned_peak_share", "Share of peak after", 14, asPercent, func(e *entry) cell { return number(e.TunedShare) }},
	{"against_default", "Against default solution", 18, asIs, func(e *entry) cell { return boolean(e.AgainstDefault) }},
	{"verified", "Verified", 11, asIs, func(e *entry) cell { return boolean(e.Verified) }},
	{"wrong_result", "Wrong result", 10, asIs, func(e *entry) cell { return boolean(e.Wrong) }},
	{"reason", "Reason", 50, asIs, func(e *entry) cell { return text(e.Reason) }},
	keyColumn("a_type", func(e *entry) cell { return text(e.AType) }),
	keyColumn("b_type", func(e *entry) cell { return text(e.BType) }),
	keyColumn("c_type", func(e *entry) cell { return text(e.CType) }),
	keyColumn("compute_type", func(e *entry) cell { return text(e.ComputeType) }),
	keyColumn("trans_a", func(e *entry) cell { return text(e.TransA) }),
	keyColumn("trans_b", func(e *entry) cell { return text(e.TransB) }),
	keyColumn("m", func(e *entry) cell { return integer(e.M) }),
	keyColumn("n", func(e *entry) cell { return integer(e.N) }),
	keyColumn("k", func(e *entry) cell { return integer(e.K) }),
	keyColumn("batch", func(e *entry) cell { return integer(e.Batch) }),
	keyColumn("lda", func(e *entry) cell { return integer(e.LDA) }),
	keyColumn("ldb", func(e *entry) cell { return integer(e.LDB) }),
	keyColumn("ldc", func(e *entry) cell { return integer(e.LDC) }),
	keyColumn("ldd", func(e *entry) cell { return integer(e.LDD) }),
	keyColumn("stride_a", func(e *entry) cell { return integer(e.StrideA) }),
	keyColumn("stride_b", func(e *entry) cell { return integer(e.StrideB) }),
	keyColumn("stride_c", func(e *entry) cell { return integer(e.StrideC) }),
	keyColumn("stride_d", func(e *entry) cell { return integer(e.StrideD) }),
	keyColumn("alpha", func(e *entry) cell { return scalar(e.Alpha) }),
	keyColumn("beta", func(e *entry) cell { return scalar(e.Beta) }),
	keyColumn("alpha_imag", func(e *entry) cell { return scalar(e.AlphaImag) }),
	keyColumn("beta_imag", func(e *entry) cell { return scalar(e.BetaImag) }),
	keyColumn("beta_class", func(e *entry) cell { return text(e.BetaClass) }),
	keyColumn("pointer_batch", func(e *entry) cell { return boolean(e.Pointers) }),
	keyColumn("math_mode", func(e *entry) cell { return text(e.MathMode) }),
	keyColumn("epilogue", func(e *entry) cell { return text(e.Epilogue) }),
	keyColumn("routine", func(e *entry) cell { return text(e.Routine) }),
	keyColumn("options", func(e *entry) cell { return text(e.Words()) }),
	{"solution", "Solution", 70, asIs, func(e *entry) cell { return text(e.Solution) }},
}

// keyColumn is a column whose title is its key, since BLAS users know it by that.
func keyColumn(key string, of func(*entry) cell) column {
	return column{key, key, float64(max(len(key)+4, 9)), asIs, of}
}
