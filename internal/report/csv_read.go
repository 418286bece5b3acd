package report

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

// ReadCSV reads a run from its CSV file, also after a spreadsheet has saved it. The run has no notes, no scalars,
// and of its facts only the conditions. Columns that gemmtune does not write are tags, where every row has the same value.
func ReadCSV(path string) (Run, error) {
	content, err := readSheet(path)
	if err != nil {
		return Run{}, err
	}
	return parseCSV(path, content)
}

func parseCSV(path, content string) (Run, error) {
	t := csvTable{lines: map[gemm.Problem]int{}}
	err := t.walk(path, content, "a "+CSVFile+" that gemmtune wrote, or its work folder", t.add)
	return t.run, err
}

// csvTable gathers a run from the rows of a file.
type csvTable struct {
	Sheet
	// lines gives the row of each problem.
	lines map[gemm.Problem]int
	run   Run
}

func (t *csvTable) add(line int) error {
	row, run := t.row(), t.conditions()
	if first, twice := t.lines[row.Problem]; t.err != nil {
		return t.err
	} else if twice {
		return fmt.Errorf("%s is in line %d too", row.Problem, first)
	}
	if t.run.Rows == nil {
		t.run = run
	} else if !slices.Equal(run.Conditions(), t.run.Conditions()) {
		return errors.New("the device, the reference or the settings are not those of the rows above, so the file holds several runs")
	}
	t.run.Tags = slices.DeleteFunc(t.run.Tags, func(tag Fact) bool { return t.Text(factKey(tag.Name)) != tag.Value })
	t.run.Rows, t.lines[row.Problem] = append(t.run.Rows, row), line
	return nil
}

func (t *csvTable) conditions() Run {
	r := Run{Backend: t.Text("backend"), Device: t.Text("device"), Reference: t.Text(LibraryKey)}
	for _, name := range conditionFacts {
		r.Facts = append(r.Facts, Fact{name, t.Text(factKey(name))})
	}
	for _, name := range t.header {
		if t.run.Rows == nil && name != "" && !r.hasColumn(name) {
			r.Tags = append(r.Tags, Fact{name, t.Text(factKey(name))})
		}
	}
	return r
}

func (t *csvTable) row() Row {
	r := Row{
		Status: gemm.Status(t.OneOf("status", string(gemm.Tuned), string(gemm.Reference), string(gemm.Skipped))), Reason: t.Text("reason"),
		Verified: t.truth("verified"), AgainstDefault: t.truth("against_default"),
	}
	r.Calls = t.whole("calls")
	r.Problem = gemm.Problem{
		Kind: gemm.Kind{
			AType: t.dtype("a_type"), BType: t.dtype("b_type"), CType: t.dtype("c_type"), ComputeType: t.dtype("compute_type"),
			TransA: gemm.Op(t.OneOf("trans_a", "N", "T", "C")), TransB: gemm.Op(t.OneOf("trans_b", "N", "T", "C")),
			Pointers: t.truth("pointer_batch"), MathMode: strings.ToLower(t.Text("math_mode")),
		},
		M: t.whole("m"), N: t.whole("n"), K: t.whole("k"), Batch: t.whole("batch"),
		LDA: t.whole("lda"), LDB: t.whole("ldb"), LDC: t.whole("ldc"), LDD: t.whole("ldd"),
		StrideA: t.whole("stride_a"), StrideB: t.whole("stride_b"), StrideC: t.whole("stride_c"), StrideD: t.whole("stride_d"),
		BetaClass: gemm.BetaClass(t.OneOf("beta_class", string(gemm.BetaZero), string(gemm.BetaOne), string(gemm.BetaOther))),
		Epilogue:  strings.ToLower(t.Text("epilogue")),
	}
	if r.Verified {
		r.ReferenceUS, r.TunedUS, r.Speedup = t.Measure("reference_us"), t.Measure("tuned_us"), t.Measure(speedupKey)
	}
	if r.Verified && t.Text("speedup_low")+t.Text("speedup_high") != "" {
		r.SpeedupLow, r.SpeedupHigh = t.Measure("speedup_low"), t.Measure("speedup_high")
	}
	return r
}

func (t *csvTable) truth(key string) bool { return t.OneOf(key, "true", "false") == "true" }

func (t *csvTable) dtype(key string) gemm.DType {
	dtype, known := gemm.ParseDType(strings.ToLower(t.Text(key)))
	t.expect(known, key, "a data type")
	return dtype
}

func (t *csvTable) whole(key string) int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(t.Text(key), ".0"), 10, 64)
	t.expect(err == nil, key, "a whole number in plain digits")
	return n
}
