package bench

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aclements/go-moremath/stats"

	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// peer is another library behind the BLAS's names.
type peer struct {
	name, path string
	// serves is nil for a whole BLAS. Otherwise the peer is behind an adapter, whose results are checked.
	serves func(gemm.Problem) bool
}

// peerPath is a library under -peers. Without that flag the benchmark is skipped.
func peerPath(b *testing.B, file string) string {
	if *peerPrefix == "" {
		b.Skip("it needs -peers")
	}
	return filepath.Join(*peerPrefix, "lib", file)
}

func buildAdapter(b *testing.B, name string, flags ...string) string {
	return compile(b, filepath.Join(b.TempDir(), name+".so"), name+".c", append(flags, "-shared", "-fPIC")...)
}

func buildOneDNN(b *testing.B) string {
	lib := peerPath(b, "")
	return buildAdapter(b, "onednn", "-I"+filepath.Join(*peerPrefix, "include"), "-L"+lib, "-Wl,-rpath,"+lib, "-ldnnl")
}

// findPeers takes the libraries under -peers, and the system's LIBXSMM. The first is OpenBLAS. BLIS may be absent.
func findPeers(b *testing.B) []peer {
	peers := []peer{
		{"OpenBLAS", peerPath(b, openBLAS), nil},
		{"MKL", peerPath(b, mkl), nil},
		{"oneDNN", buildOneDNN(b), func(p gemm.Problem) bool { return p.AType == gemm.F32 }},
		// It has no transposed A, and neither blocks nor threads for a large product.
		{"LIBXSMM", buildAdapter(b, "libxsmm", "-lxsmm", "-lxsmmnoblas", "-lm", "-ldl", "-pthread"), func(p gemm.Problem) bool {
			return p.TransA == gemm.NoTrans && p.M*p.N*p.K < 1<<26
		}},
	}
	blis := peerPath(b, "libblis.so")
	if _, err := os.Stat(blis); err == nil {
		peers = append(peers, peer{"BLIS", blis, nil})
	}
	// A BLAS on the kernels of a lesser CPU would flatter us, so each says which it runs.
	for _, p := range peers {
		if p.serves == nil {
			blas, why, err := worker.FindBLAS(b.Context(), testenv.Compiler(b), []string{p.path})
			testenv.Must(b, err)
			fmt.Printf("%s: %s\n", p.name, cmp.Or(blas.Description, why))
		}
	}
	return peers
}

// printPeers times our own kernels, with no BLAS to fall back on, against each peer.
func printPeers(b *testing.B, t tuned, peers []peer) {
	var table strings.Builder
	// Speed-ups by peer, and under "" over the best peer of each shape.
	all := map[string][]float64{}
	line := func(name string, speedups map[string][]float64) {
		fmt.Fprintf(&table, "| %s (%d) |", name, len(speedups[""]))
		for _, p := range append(peers, peer{}) {
			if s := speedups[p.name]; len(s) > 0 {
				fmt.Fprintf(&table, " %.2f |", stats.GeoMean(s))
			} else {
				fmt.Fprint(&table, " |")
			}
		}
		fmt.Fprintln(&table)
	}
	wanted := must(regexp.Compile(*only))(b)
	for _, g := range groups {
		if !wanted.MatchString(g.name) {
			continue
		}
		some := map[string][]float64{}
		for _, j := range g.jobs() {
			plan, least := t.chosen(b, j.Problem), math.Inf(1)
			fmt.Printf("%-32s", j.Problem)
			for _, p := range peers {
				if p.serves != nil && !p.serves(j.Problem) {
					continue
				}
				speedup := timePair(b, j, p.path, 1, func(s *worker.Session) (_, _ *worker.Kernel) {
					other := s.BLAS()
					if p.serves != nil {
						must(0, other.Check(b.Context()))(b)
					}
					return other, s.Plan(plan)
				})
				some[p.name], least = append(some[p.name], speedup), min(least, speedup)
				fmt.Printf(" %s %.2f", p.name, speedup)
			}
			if t.results[j.Problem].Winner == nil {
				fmt.Print(" (not a winner)")
			}
			fmt.Println()
			some[""] = append(some[""], least)
		}
		line(g.name, some)
		for name, speedups := range some {
			all[name] = append(all[name], speedups...)
		}
	}
	line("all", all)
	fmt.Print("\n| group (shapes) |")
	for _, p := range peers {
		fmt.Printf(" %s |", p.name)
	}
	fmt.Printf(" best of them |\n|%s\n%s\n", strings.Repeat(" --- |", len(peers)+2), table.String())
	b.ReportMetric(stats.GeoMean(all[peers[0].name]), "over-openblas")
	b.ReportMetric(stats.GeoMean(all[""]), "over-best")
}
