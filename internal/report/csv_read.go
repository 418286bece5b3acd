package report

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gemmtune/internal/fault"
	"gemmtune/internal/gemm"
)

// maxCSVBytes is about a hundred thousand problems.
const maxCSVBytes = 64 << 20

var (
	// headerMark finds the header, and the separator, at one of its keys.
	headerMark = regexp.MustCompile(`(?i)\bspeedup[_ ]low[" ]*([,;\t|])|([,;\t|])[" ]*speedup[_ ]low\b`)
	// quotedFormula is what formulaStart left.
	quotedFormula = regexp.MustCompile(`(^|;)'([\s"]*[=+\-@])`)
)

// ReadCSV reads a run from its CSV file, also after a spreadsheet has saved it. The run has no notes, no scalars,
// and of its facts only the conditions. Columns that gemmtune does not write are tags, where every row has the same value.
func ReadCSV(path string) (Run, error) {
	f, err := os.Open(path)
	if err != nil {
		return Run{}, fault.Input("%w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxCSVBytes+1))
	if err != nil {
		return Run{}, fault.Input("%w", err)
	} else if len(data) > maxCSVBytes {
		return Run{}, fault.Input("%s is larger than the limit of %d MiB for a run's CSV; name its work folder", path, maxCSVBytes>>20)
	}
	return parseCSV(path, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
}

func parseCSV(path, content string) (Run, error) {
	mark := headerMark.FindStringSubmatch(content)
	if mark == nil {
		return Run{}, fault.Input("%s is no CSV of gemmtune's: it has no column speedup_low; name a %s or a work folder", path, CSVFile)
	}
	in := csv.NewReader(strings.NewReader(content))
	in.Comma, in.FieldsPerRecord, in.LazyQuotes = rune((mark[1] + mark[2])[0]), -1, true
	in.TrimLeadingSpace = in.Comma != '\t'
	t := csvTable{decimalComma: in.Comma != ',', lines: map[gemm.Problem]int{}}
	for {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Run{}, fault.Input("%s: %w; save the sheet as CSV again", path, err)
		}
		line, _ := in.FieldPos(0)
		if err := t.add(cells, line); err != nil {
			return Run{}, fault.Input("%s:%d: %w; use the %s that gemmtune wrote, or its work folder", path, line, err, CSVFile)
		}
	}
	if len(t.run.Rows) == 0 {
		return Run{}, fault.Input("%s has no problems below its header", path)
	}
	return t.run, nil
}

// csvTable gathers a run from the rows of a file.
type csvTable struct {
	decimalComma bool
	header       []string
	// index gives the column of each key, and lines the row of each problem.
	index map[string]int
	lines map[gemm.Problem]int
	run   Run

	// cells are the row at hand, and err is its first fault.
	cells []string
	err   error
}

func (t *csvTable) add(cells []string, line int) error {
	for i := range cells {
		cells[i] = quotedFormula.ReplaceAllString(oneLine(cells[i]), "$1$2")
	}
	switch t.cells = cells; {
	case slices.ContainsFunc(cells, func(cell string) bool { return factKey(cell) == "speedup_low" }):
		t.header, t.index = cells, map[string]int{}
		for i, name := range slices.Backward(cells) {
			t.index[factKey(name)] = i
		}
		return nil
	case t.header == nil || strings.Join(cells, "") == "": // A title, or a blank row.
		return nil
	}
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
	t.run.Tags = slices.DeleteFunc(t.run.Tags, func(tag Fact) bool { return t.text(factKey(tag.Name)) != tag.Value })
	t.run.Rows, t.lines[row.Problem] = append(t.run.Rows, row), line
	return nil
}

func (t *csvTable) conditions() Run {
	r := Run{Backend: t.text("backend"), Device: t.text("device"), Reference: t.text(LibraryKey)}
	for _, name := range conditionFacts {
		r.Facts = append(r.Facts, Fact{name, t.text(factKey(name))})
	}
	for _, name := range t.header {
		if t.run.Rows == nil && name != "" && !r.hasColumn(name) {
			r.Tags = append(r.Tags, Fact{name, t.text(factKey(name))})
		}
	}
	return r
}

func (t *csvTable) row() Row {
	r := Row{
		Status: Status(t.oneOf("status", string(Tuned), string(Reference), string(Skipped))), Reason: t.text("reason"),
		Verified: t.truth("verified"), AgainstDefault: t.truth("against_default"),
	}
	r.Calls = t.whole("calls")
	r.Problem = gemm.Problem{
		Kind: gemm.Kind{
			AType: t.dtype("a_type"), BType: t.dtype("b_type"), CType: t.dtype("c_type"), ComputeType: t.dtype("compute_type"),
			TransA: gemm.Op(t.oneOf("trans_a", "N", "T", "C")), TransB: gemm.Op(t.oneOf("trans_b", "N", "T", "C")),
			Pointers: t.truth("pointer_batch"), MathMode: strings.ToLower(t.text("math_mode")),
		},
		M: t.whole("m"), N: t.whole("n"), K: t.whole("k"), Batch: t.whole("batch"),
		LDA: t.whole("lda"), LDB: t.whole("ldb"), LDC: t.whole("ldc"), LDD: t.whole("ldd"),
		StrideA: t.whole("stride_a"), StrideB: t.whole("stride_b"), StrideC: t.whole("stride_c"), StrideD: t.whole("stride_d"),
		BetaClass: gemm.BetaClass(t.oneOf("beta_class", string(gemm.BetaZero), string(gemm.BetaOne), string(gemm.BetaOther))),
		Epilogue:  strings.ToLower(t.text("epilogue")),
	}
	if r.Verified {
		r.ReferenceUS, r.TunedUS, r.Speedup = t.measure("reference_us"), t.measure("tuned_us"), t.measure(speedupKey)
	}
	if r.Verified && t.text("speedup_low")+t.text("speedup_high") != "" {
		r.SpeedupLow, r.SpeedupHigh = t.measure("speedup_low"), t.measure("speedup_high")
	}
	return r
}

func (t *csvTable) text(key string) string {
	i, known := t.index[key]
	if !known && t.err == nil {
		t.err = fmt.Errorf("the header has no column %s", key)
	}
	if !known || i >= len(t.cells) {
		return ""
	}
	return t.cells[i]
}

func (t *csvTable) expect(ok bool, key, what string) {
	if !ok && t.err == nil {
		t.err = fmt.Errorf("%s is %q, which is not %s", key, t.text(key), what)
	}
}

func (t *csvTable) oneOf(key string, words ...string) string {
	at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, t.text(key)) })
	t.expect(at >= 0, key, strings.Join(words, " or "))
	return words[max(at, 0)]
}

func (t *csvTable) truth(key string) bool { return t.oneOf(key, "true", "false") == "true" }

func (t *csvTable) dtype(key string) gemm.DType {
	dtype, known := gemm.ParseDType(strings.ToLower(t.text(key)))
	t.expect(known, key, "a data type")
	return dtype
}

func (t *csvTable) whole(key string) int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(t.text(key), ".0"), 10, 64)
	t.expect(err == nil, key, "a whole number in plain digits")
	return n
}

func (t *csvTable) measure(key string) float64 {
	cell := t.text(key)
	if t.decimalComma {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(cell, 64)
	t.expect(err == nil && plausible(x), key, "a positive number without thousands marks")
	return x
}
