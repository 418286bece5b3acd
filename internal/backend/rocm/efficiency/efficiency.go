// Package efficiency writes the tables of AMD's tuning script, which show each problem's share of the GPU's peak.
package efficiency

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"gemmtune/internal/base/csvfile"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/report"
)

const (
	// A problem is bad below this percentage of the peak, and large where m and n both exceed largeSide.
	badPercent = 70
	largeSide  = 1000
)

var header = []string{
	"a_type", "c_type", "compute_type", "transA", "transB", "M", "N", "K", "batch_count", "lda", "ldb", "ldc", "ldd",
	"stride_a", "stride_b", "stride_c", "beta", "call_count", "us", "rocblas-Gflops", "eff", "us_w",
}

// line is a problem with the reference's or the tuned time.
type line struct {
	report.Row
	us float64
}

func (l line) gflops() float64  { return l.Flops() / l.us / 1e3 }
func (l line) percent() float64 { return 100 * l.gflops() / l.PeakGFlops }
func (l line) totalUS() float64 { return l.us * float64(l.Calls) }
func (l line) bad() bool        { return l.PeakGFlops > 0 && l.percent() < badPercent }
func (l line) large() bool      { return l.M > largeSide && l.N > largeSide }

func (l line) record() []string {
	record := []string{string(l.AType), string(l.CType), string(l.ComputeType), string(l.TransA), string(l.TransB)}
	for _, n := range []int64{l.M, l.N, l.K, l.Batch, l.LDA, l.LDB, l.LDC, l.LDD, l.StrideA, l.StrideB, l.StrideC} {
		record = append(record, strconv.FormatInt(n, 10))
	}
	decimal := func(x float64) string { return strconv.FormatFloat(x, 'f', 3, 64) }
	percent := ""
	if l.PeakGFlops > 0 {
		percent = decimal(l.percent())
	}
	_, beta := l.TimingScalars()
	return append(record, strconv.FormatFloat(beta, 'g', -1, 64), strconv.FormatInt(l.Calls, 10),
		decimal(l.us), decimal(l.gflops()), percent, decimal(l.totalUS()))
}

// unescaped is for cells that hold no user's text.
func unescaped(cells []string) (fields []csvfile.Field) {
	for _, cell := range cells {
		fields = append(fields, csvfile.Field{Text: cell, Number: true})
	}
	return fields
}

func mostTimeFirst(a, b line) int { return cmp.Compare(b.totalUS(), a.totalUS()) }
func worstFirst(a, b line) int    { return cmp.Compare(a.percent(), b.percent()) }

var tables = []struct {
	suffix string
	keep   func(line) bool
	order  func(a, b line) int
}{
	{"aggregated", func(line) bool { return true }, mostTimeFirst},
	{"bad", line.bad, mostTimeFirst},
	{"large", line.large, mostTimeFirst},
	{"bad-large", func(l line) bool { return l.bad() && l.large() }, worstFirst},
}

// Write puts the tables of the verified rows in dir/reference and dir/tuned, and returns their paths.
func Write(dir, name string, rows []report.Row) (paths []string, err error) {
	lines := map[string][]line{}
	for _, r := range rows {
		if r.Verified && r.ReferenceData == r.TunedData {
			lines["reference"] = append(lines["reference"], line{r, r.ReferenceUS})
			lines["tuned"] = append(lines["tuned"], line{r, r.TunedUS})
		}
	}
	for _, side := range []string{"reference", "tuned"} {
		for _, table := range tables {
			slices.SortStableFunc(lines[side], table.order)
			records := [][]csvfile.Field{unescaped(header)}
			for _, l := range lines[side] {
				if table.keep(l) {
					records = append(records, unescaped(l.record()))
				}
			}
			text, err := csvfile.Encode(records...)
			if err != nil {
				return paths, err
			}
			path := filepath.Join(dir, side, name+"-"+table.suffix+".csv")
			if err := fileio.Write(path, text); err != nil {
				return paths, err
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}
