// Package timing reads and judges what AMD's benchmark programs print, and sets how long they time a problem.
//
// Running each program is left to its own package.
package timing

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/cmplx"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/csvfile"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// Row is one result, by the lower-case names of its columns.
type Row map[string]string

var (
	// Old releases print a complex number with a comma inside.
	complexComma = regexp.MustCompile(`\(([^(),]*),([^(),]*)\)`)
	// synonyms are the names that old releases and hipblaslt-bench use.
	synonyms = map[string]string{"norm-error": ErrorColumn, "norm_error": ErrorColumn, "batch": "batch_count"}
)

// Table gives the lines that fit a header with the given column.
func Table(output, known string) []Row {
	var rows []Row
	var header []string
	for line := range strings.Lines(strings.TrimPrefix(output, "\ufeff")) {
		line = complexComma.ReplaceAllString(strings.ToLower(line), "($1:$2)")
		fields := csvfile.Split(line, ',')
		if slices.Contains(fields, known) {
			header = fields
			continue
		}
		if len(fields) != len(header) {
			continue
		}
		row := Row{}
		// Backwards, since old releases have "us" twice, and the second is the CPU's.
		for i, column := range slices.Backward(header) {
			row[cmp.Or(synonyms[column], column)] = fields[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// Number is the value of a column, or NaN.
func (r Row) Number(column string) float64 { return number(r[column]) }

// HasTime reports whether the row has a time that can be used.
func (r Row) HasTime() bool { return r.Number("us") > 0 && !math.IsInf(r.Number("us"), 0) }

func number(text string) float64 {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

// Is reports whether the row has a problem's transpositions and size.
func (r Row) Is(p gemm.Problem) bool {
	return strings.EqualFold(r["transa"]+r["transb"], string(p.TransA+p.TransB)) &&
		r.Number("m") == float64(p.M) && r.Number("n") == float64(p.N) && r.Number("k") == float64(p.K)
}

// States reports whether every column that the row has agrees with a job.
func (r Row) States(j gemm.Job) bool {
	column, _ := r.mismatch(j)
	return r.Is(j.Problem) && column == ""
}

// peakMargin allows for a clock that is boosted past the one that was read.
const peakMargin = 1.05

// Flaw says why a program's row is not a believable timing of the job, or gives "". peak is in GFLOP/s, and may be 0.
func (r Row) Flaw(program string, j gemm.Job, peak float64) string {
	if column, asked := r.mismatch(j); column != "" {
		return fmt.Sprintf("%s ran with %s %s, but %s was asked for", program, column, r[column], asked)
	}
	if !r.HasTime() {
		return fmt.Sprintf("%s gave the time %q", program, r["us"])
	}
	rate := j.Flops() / r.Number("us") / 1e3
	if printed := r.Number("rocblas-gflops"); printed > rate {
		rate = printed
	}
	if peak > 0 && rate > peakMargin*peak {
		return fmt.Sprintf("%s gave %.0f GFLOP/s, above the device's peak of %.0f (if that is too low, give --sclk)", program, rate, peak)
	}
	return ""
}

// mismatch finds a column that states another problem than the job's. Releases differ in which they print.
func (r Row) mismatch(j gemm.Job) (column, asked string) {
	numbers := map[string]int64{"lda": j.LDA, "ldb": j.LDB, "ldc": j.LDC, "ldd": j.LDD, "batch_count": j.Batch}
	if j.Batch > 1 && !j.Pointers {
		maps.Copy(numbers, map[string]int64{"stride_a": j.StrideA, "stride_b": j.StrideB, "stride_c": j.StrideC, "stride_d": j.StrideD})
	}
	for _, column := range slices.Sorted(maps.Keys(numbers)) {
		if _, printed := r[column]; printed && r.Number(column) != float64(numbers[column]) {
			return column, strconv.FormatInt(numbers[column], 10)
		}
	}
	for _, t := range [][2]string{{"a_type", string(j.AType)}, {"c_type", string(j.CType)}} {
		if printed, known := gemm.ParseDType(r[t[0]]); known && string(printed) != t[1] {
			return t[0], t[1]
		}
	}
	alpha, beta := workload.BenchScalars(j)
	scalars := map[string]complex128{"alpha": alpha, "beta": beta}
	for _, column := range []string{"alpha", "beta"} {
		if text, printed := r[column]; printed && !isRounded(text, scalars[column], j.CType) {
			return column, strconv.FormatFloat(real(scalars[column]), 'g', -1, 64)
		}
	}
	return "", ""
}

// isRounded reports whether text is a scalar after rounding to the type of the result and to the digits that are printed.
func isRounded(text string, asked complex128, result gemm.DType) bool {
	re, im, _ := strings.Cut(strings.Trim(text, "()"), ":")
	if result.Integer() {
		asked = complex(math.Trunc(real(asked)), 0)
	}
	return cmplx.Abs(complex(number(re), number(cmp.Or(im, "0")))-asked) <= (1e-4+result.Info().Roundoff)*cmplx.Abs(asked)+1e-7
}
