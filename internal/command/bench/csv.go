package bench

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/csvfile"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm/blas"
)

var distributionColumns = []string{"dist_a", "dist_b", "dist_c"}

// row is the cells of one result, with the names of their columns.
type row struct{ names, cells []csvfile.Field }

func (r *row) put(name string, cell csvfile.Field) {
	r.names = append(r.names, csvfile.Field{Text: name})
	r.cells = append(r.cells, cell)
}

func (r *row) text(name, text string) { r.put(name, csvfile.Field{Text: text}) }

// number leaves the cell empty unless the value is known and finite.
func (r *row) number(name string, known bool, x float64, digits int) {
	if !known || math.IsNaN(x) || math.IsInf(x, 0) {
		r.text(name, "")
		return
	}
	r.put(name, csvfile.Field{Text: strconv.FormatFloat(x, 'g', digits, 64), Number: true})
}

func (r *row) integer(name string, known bool, n int64) { r.number(name, known, float64(n), 16) }

func (r *row) scalar(name string, known bool, x complex128) {
	if imag(x) == 0 {
		r.number(name, known, real(x), -1)
	} else {
		r.text(name, blas.FormatScalar(x))
	}
}

// describe adds the columns that state a case. They have the names of its flags.
func (r *row) describe(c blas.Case) {
	takes := c.Routine.Takes
	r.text("function", c.Routine.Name)
	r.text("precision", blas.TypeName(c.Type))
	for _, name := range blas.LetterNames {
		r.text(name, strings.Trim(string(*c.Letter(name)), "\x00"))
	}
	for _, name := range []string{"m", "n", "k", "lda", "ldb", "ldc"} {
		r.integer(name, takes(name), *c.Number(name))
	}
	for which, name := range []string{"offa", "offb", "offc"} {
		r.integer(name, c.Operand(which).Rows > 0, c.Offset[which])
	}
	r.integer("batch", true, c.Batch)
	r.scalar("alpha", takes("alpha"), c.Alpha)
	r.scalar("beta", takes("beta"), c.Beta)
}

func (s settings) row(m *machine, x result) (r row) {
	const digits = 6
	r.text("label", s.Label)
	r.text("library", x.library.Name)
	r.describe(x.Case)
	r.text("status", string(x.status))
	timed, compared := x.samples > 0, x.speedup.Median > 0
	bounded := !math.IsInf(x.seconds.High, 0)
	r.number("us", timed, 1e6*x.seconds.Median, digits)
	r.number("us_low", timed && bounded, 1e6*x.seconds.Low, digits)
	r.number("us_high", timed, 1e6*x.seconds.High, digits)
	r.number("gflops", timed, x.gflops(), digits)
	r.number("gbytes_per_s", timed, x.Traffic()/x.seconds.Median/1e9, digits)
	r.number("share_of_peak", timed, x.gflops()/m.Peak(x.Case), 4)
	r.number("speedup", compared, x.speedup.Median, digits)
	r.number("speedup_low", compared && !math.IsInf(x.speedup.High, 0), x.speedup.Low, digits)
	r.number("speedup_high", compared, x.speedup.High, digits)
	r.integer("samples", true, int64(x.samples))
	r.text("verified", strconv.FormatBool(!math.IsNaN(x.share)))
	r.number("error_share", true, x.share, 3)
	r.text("reason", x.reason)
	r.text("backend", m.backend)
	r.text("device", m.Device)
	r.text("version", x.library.versionFor(x.Case))
	r.integer("threads", m.Threads > 0, int64(m.Threads))
	r.text("memalloc", s.transfer)
	r.text("execution_mode", s.Mode)
	for i, name := range distributionColumns {
		r.text(name, s.data.Distributions[i].String())
	}
	r.text("seed", strconv.FormatUint(s.Seed, 10))
	for _, tag := range s.tags {
		r.text(tag.Name, tag.Value)
	}
	return r
}

func (s settings) header() []csvfile.Field {
	m := &machine{}
	m.Peak = func(blas.Case) float64 { return 0 }
	return s.row(m, result{Case: blas.Case{Routine: blas.GEMM}, library: &library{}}).names
}

func isColumn(name string) bool {
	return slices.Contains(settings{}.header(), csvfile.Field{Text: name})
}

// csvFile takes each case's rows as soon as it is done, so that a stopped sweep keeps them.
type csvFile struct {
	settings
	// header is what comes before the next rows. It replaces the file, unless that is kept.
	header []byte
	kept   bool
}

// openCSV finds out whether the rows can go to the file. It changes nothing yet.
func (s settings) openCSV() (*csvFile, error) {
	header, err := csvfile.Encode(s.header())
	file := &csvFile{settings: s, header: header}
	if err != nil || !s.Append {
		return file, err
	}
	f, err := os.Open(s.Output)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return nil, fault.Input("--output: %w", err)
	}
	defer f.Close()
	first, err := bufio.NewReader(io.LimitReader(f, 1<<20)).ReadString('\n')
	if first == "" && errors.Is(err, io.EOF) {
		return file, nil
	}
	if strings.TrimSpace(strings.TrimPrefix(first, "\ufeff")) != strings.TrimSpace(string(header)) {
		return nil, fault.Input("%s:1: these are not the columns of this sweep; give --tags the same keys as before, or --append to another file", s.Output)
	}
	last := []byte{0}
	size, err := f.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = f.ReadAt(last, size-1)
	}
	file.header = nil
	file.kept = true
	if last[0] != '\n' {
		file.header = []byte("\n")
	}
	return file, err
}

func (f *csvFile) add(m *machine, results []result) error {
	if f.Output == "" {
		return nil
	}
	var rows [][]csvfile.Field
	for _, r := range results {
		rows = append(rows, f.row(m, r).cells)
	}
	data, err := csvfile.Encode(rows...)
	if err != nil {
		return err
	}
	data = append(f.header, data...)
	f.header = nil
	if !f.kept {
		f.kept = true
		return fileio.Write(f.Output, data)
	}
	file, err := os.OpenFile(f.Output, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Close())
}
