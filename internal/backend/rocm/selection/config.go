package selection

import (
	"slices"
	"strings"

	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

const (
	comment = `Written by gemmtune for --method select, which searches the shipped solutions. A later run rewrites only the sizes.
A size is [m, n, batch, k, ldd, ldc, lda, ldb]. Delete this file to have it written anew.`
	// libraryParameter says which library the program calls for a group's problems.
	libraryParameter, asLogged = "Library", "logged"
)

// ConfigName is the file name of a kind's config.
func ConfigName(k gemm.Kind) string { return "select_" + k.Name() + ".yaml" }

// Config is the config for jobs of one kind. Counts are left to the log, so the file stays as it is when only they change.
func Config(k gemm.Kind, jobs []gemm.Job) tensile.Config {
	jobs = slices.Clone(jobs)
	for i := range jobs {
		jobs[i].Calls = 1
	}
	slices.SortFunc(jobs, gemm.HeavierFirst)
	library := tensile.Parameter{Name: libraryParameter, Values: []string{asLogged}, Comment: "# or the one that the program calls: rocBLAS, hipBLASLt"}
	return tensile.Config{
		Comment: comment,
		Groups:  []tensile.Group{{Kind: k, Fork: []tensile.Parameter{library}, Jobs: jobs}},
	}
}

// namedCaller is the library that a group names, or 0 where it leaves that to the log.
func namedCaller(c tensile.Config, g tensile.Group) (caller gemm.Callers, err error) {
	for _, p := range g.Parameters() {
		switch value := strings.Join(p.Values, ", "); {
		case p.Name != libraryParameter:
			return 0, fault.Input("%s:%d: --method select builds no kernels, so %s has no meaning; remove it", c.Path, p.Line, p.Name)
		case strings.EqualFold(value, string(override.RocBLAS)):
			caller = gemm.ViaRocBLAS
		case strings.EqualFold(value, string(override.HipBLASLt)):
			caller = gemm.ViaHipBLASLt
		case !strings.EqualFold(value, asLogged):
			return 0, fault.Input("%s:%d: %s is [%s]; use one of logged, rocBLAS, hipBLASLt", c.Path, p.Line, p.Name, value)
		}
	}
	return caller, nil
}
