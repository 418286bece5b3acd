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
	var run Run
	lineOf := map[gemm.Problem]int{}
	err := ReadRows(path, "a "+CSVFile+" that gemmtune wrote, or its work folder", func(s *Sheet) error {
		row, conditions := s.row(), s.conditions()
		if first, repeated := lineOf[row.Problem]; repeated {
			return fmt.Errorf("%s is in line %d too", row.Problem, first)
		}
		if run.Rows == nil {
			run = conditions
			run.Tags = s.tags()
		} else if !slices.Equal(conditions.Conditions(), run.Conditions()) {
			return errors.New("the device, the reference or the settings are not those of the rows above, so the file holds several runs")
		}
		run.Tags = slices.DeleteFunc(run.Tags, func(tag Fact) bool { return s.Text(factKey(tag.Name)) != tag.Value })
		run.Rows = append(run.Rows, row)
		lineOf[row.Problem] = s.line
		return nil
	})
	return run, err
}

// conditions is a run with nothing but the conditions that the row states.
func (s *Sheet) conditions() Run {
	r := Run{Backend: s.Text("backend"), Device: s.Text("device"), Reference: s.Text(LibraryKey)}
	_, hasTiming := s.columnOf[TimingKey]
	_, r.EmulateF32 = s.columnOf[emulatedErrorKey]
	for _, name := range conditionFacts {
		if name == TimingFact && !hasTiming { // The file is from before that column.
			continue
		}
		r.Facts = append(r.Facts, Fact{name, s.Text(factKey(name))})
	}
	return r
}

// tags are the row's cells in columns that gemmtune does not write.
func (s *Sheet) tags() []Fact {
	var r Run
	for _, name := range s.header {
		if name != "" && !r.hasColumn(name) {
			r.Tags = append(r.Tags, Fact{name, s.Text(factKey(name))})
		}
	}
	return r.Tags
}

func (s *Sheet) row() Row {
	r := Row{
		Status:         gemm.Status(s.OneOf("status", string(gemm.Tuned), string(gemm.Reference), string(gemm.Skipped))),
		Reason:         s.Text("reason"),
		Verified:       s.boolean("verified"),
		AgainstDefault: s.boolean("against_default"),
	}
	r.Calls = s.integer("calls")
	r.Problem = gemm.Problem{
		Kind: gemm.Kind{
			Routine: s.routine("routine"), AType: s.dtype("a_type"), BType: s.dtype("b_type"), CType: s.dtype("c_type"), ComputeType: s.dtype("compute_type"),
			TransA: gemm.Op(s.OneOf("trans_a", "N", "T", "C")), TransB: gemm.Op(s.OneOf("trans_b", "N", "T", "C")),
			Pointers: s.boolean("pointer_batch"), MathMode: strings.ToLower(s.Text("math_mode")),
		},
		M: s.integer("m"), N: s.integer("n"), K: s.integer("k"), Batch: s.integer("batch"),
		LDA: s.integer("lda"), LDB: s.integer("ldb"), LDC: s.integer("ldc"), LDD: s.integer("ldd"),
		StrideA: s.integer("stride_a"), StrideB: s.integer("stride_b"), StrideC: s.integer("stride_c"), StrideD: s.integer("stride_d"),
		BetaClass: gemm.BetaClass(s.OneOf("beta_class", string(gemm.BetaZero), string(gemm.BetaOne), string(gemm.BetaOther))),
		Epilogue:  s.epilogue("epilogue"),
		Options:   s.options("options"),
	}
	if !r.Verified {
		return r
	}
	r.ReferenceUS, r.TunedUS = s.Measure("reference_us"), s.Measure("tuned_us")
	r.Speedup = s.Measure(speedupKey)
	if s.Text("speedup_low")+s.Text("speedup_high") != "" {
		r.SpeedupLow, r.SpeedupHigh = s.Measure("speedup_low"), s.Measure("speedup_high")
	}
	return r
}

func (s *Sheet) boolean(key string) bool { return s.OneOf(key, "true", "false") == "true" }

func (s *Sheet) dtype(key string) gemm.DType {
	dtype, known := gemm.ParseDType(strings.ToLower(s.Text(key)))
	s.expect(known, key, "a data type that gemmtune knows")
	return dtype
}

func (s *Sheet) epilogue(key string) string {
	e, known := gemm.EpilogueNamed(strings.ToLower(s.Text(key)))
	s.expect(known, key, "an epilogue that gemmtune knows")
	return e.Name
}

// routine takes a file from before that column to hold GEMMs.
func (s *Sheet) routine(key string) gemm.Routine {
	if _, present := s.columnOf[key]; !present {
		return gemm.GEMM
	}
	r := gemm.Routine(strings.ToLower(s.Text(key)))
	s.expect(r.Info().Code >= 0, key, "a routine that gemmtune knows")
	return r
}

// options takes a file from before that column to have none.
func (s *Sheet) options(key string) gemm.Options {
	if _, present := s.columnOf[key]; !present {
		return gemm.Options{}
	}
	o, known := gemm.ParseOptions(s.Text(key))
	s.expect(known, key, "a list of options that gemmtune knows")
	return o
}

func (s *Sheet) integer(key string) int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(s.Text(key), ".0"), 10, 64)
	s.expect(err == nil, key, "a whole number in plain digits")
	return n
}
