package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/command/bench/plan"
	"gemmtune/internal/gemm/blas"
	"gemmtune/internal/report"
	"gemmtune/internal/tuning/measure"
)

// caseColumns state a case, and have the names of its flags.
var caseColumns = strings.Fields("function precision transa transb side uplo diag m n k lda ldb ldc offa offb offc batch alpha beta")

// conditions are what the rows of one sweep share.
type conditions struct {
	backend, device, transfer string
	threads                   int
}

// baseline is an earlier sweep, read from its CSV file.
type baseline struct {
	conditions
	path          string
	distributions [3]string
	seed          uint64
	// cases and libraries are in the file's order. Where a case stands twice for a library, the later row counts.
	cases     []blas.Case
	libraries []string
	rows      map[blas.Case]map[string]result
	// version is that of the first library.
	version string
	gate
}

func readBaseline(path string) (*baseline, error) {
	b := &baseline{path: path, rows: map[blas.Case]map[string]result{}}
	return b, report.ReadRows(path, "a file that `gemmtune bench --output` wrote", b.add)
}

func (b *baseline) add(row *report.Sheet) error {
	r, err := readResult(row)
	if err != nil {
		return err
	}
	threads, errThreads := strconv.Atoi(cmp.Or(integerCell(row, "threads"), "0"))
	seed, errSeed := strconv.ParseUint(integerCell(row, "seed"), 10, 64)
	if errThreads != nil || errSeed != nil {
		return errors.New("threads and seed must be whole numbers in plain digits")
	}
	c := conditions{row.OneOf("backend", registry.Names()...), row.Text("device"), row.OneOf("memalloc", append([]string{""}, hostMemories...)...), threads}
	if b.cases != nil && c != b.conditions {
		return errors.New("the device, the threads or the copies are not those of the rows above, so no one sweep can repeat them all")
	}
	b.conditions = c
	b.seed = seed
	for i, name := range distributionColumns {
		b.distributions[i] = row.Text(name)
		if _, err := blas.ParseDistribution(b.distributions[i]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	name := cmp.Or(row.Text("library"), referenceName)
	if !slices.Contains(b.libraries, name) {
		b.libraries = append(b.libraries, name)
	}
	if version := row.Text("version"); name == b.libraries[0] && version != backend.DefaultSolution {
		b.version = version
	}
	if b.rows[r.Case] == nil {
		b.cases = append(b.cases, r.Case)
		b.rows[r.Case] = map[string]result{}
	}
	b.rows[r.Case][name] = r
	return nil
}

// integerCell undoes what a data frame makes of a column of integers with gaps.
func integerCell(row *report.Sheet, column string) string {
	return strings.TrimSuffix(row.Decimal(column), ".0")
}

func readResult(row *report.Sheet) (r result, err error) {
	lists := plan.Lists{}
	for _, name := range caseColumns {
		lists[name] = []string{integerCell(row, name)}
	}
	if r.Case, err = lists.Only(); err != nil {
		return r, err
	}
	// A flag that is left out has a default, but a cell that is lost must not become one.
	for _, name := range caseColumns {
		if row.Text(name) == "" && (r.Routine.Takes(name) || slices.Contains([]string{"function", "precision", "batch"}, name)) {
			return r, fmt.Errorf("%s is empty", name)
		}
	}
	r.status = status(row.OneOf("status", string(passed), string(wrong), string(hung), string(crashed), string(unsupported)))
	r.reason = row.Text("reason")
	interval := func(name string) (x measure.Interval) {
		x.Median = row.Measure(name)
		if row.Text(name+"_low") != "" {
			x.Low, x.High = row.Measure(name+"_low"), row.Measure(name+"_high")
		}
		return x
	}
	if row.OneOf("execution_mode", modeProfile, modeVerify, modeSingle) == modeProfile && r.status == passed {
		us := interval("us")
		r.samples = 1
		r.seconds = measure.Interval{Median: us.Median / 1e6, Low: us.Low / 1e6, High: us.High / 1e6}
		if row.Text("speedup") != "" {
			r.speedup = interval("speedup")
		}
	}
	return r, nil
}

// complete takes from the file what the flags leave open.
func (b *baseline) complete(o Options) Options {
	if o.Libraries == nil {
		o.Libraries = b.libraries
	}
	if o.Backend == "" || strings.EqualFold(o.Backend, registry.Auto) {
		o.Backend = b.backend
	}
	if b.transfer != "" {
		o.Roundtrip = true
		o.Memalloc = cmp.Or(o.Memalloc, b.transfer)
	}
	o.Threads = cmp.Or(o.Threads, b.threads)
	o.Seed = cmp.Or(o.Seed, b.seed)
	for i := range o.Distributions {
		o.Distributions[i] = cmp.Or(o.Distributions[i], b.distributions[i])
	}
	return o
}
