package workload

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

// logged is the bench line of a packed sgemm with n = 32 and k = 16.
func logged(m int) string {
	return fmt.Sprintf("./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m %d -n 32 -k 16 "+
		"--alpha 1 --lda %[1]d --ldb 16 --beta 0 --ldc %[1]d", m)
}

// profiled is the profile line of the same problem.
func profiled(m, calls int) string {
	return fmt.Sprintf(`- { rocblas_function: "rocblas_sgemm", atomics_mode: atomics_allowed, transA: 'N', transB: 'N', `+
		"M: %d, N: 32, K: 16, alpha: 1.0, lda: %[1]d, ldb: 16, beta: 0.0, ldc: %[1]d, call_count: %d }", m, calls)
}

func lines(texts ...string) string { return strings.Join(texts, "\n") + "\n" }

func gzipped(text string) string { return compressed("gzip", text) }

func compressed(kind, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch kind {
	case "xz":
		w, _ = xz.WriterConfig{BlockSize: 4 << 10, DictCap: 4 << 10}.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out, zstd.WithWindowSize(4<<10))
	default:
		w = gzip.NewWriter(&out)
	}
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func logFile(t testing.TB, text string) string {
	return filepath.Join(folder(t, map[string]string{"app.log": text}), "app.log")
}

// readText lets only the error of an empty workload pass.
func readText(t *testing.T, text string) Workload {
	t.Helper()
	w, err := Read(t.Context(), logFile(t, text), gemm.Filter{})
	if err != nil && (fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), "no GEMM")) {
		t.Fatal(err)
	}
	return w
}

// digest writes a workload as "m*calls" for each problem, then "!line" for each skipped entry.
func digest(w Workload) string {
	var parts []string
	for _, j := range w.Problems {
		parts = append(parts, fmt.Sprintf("%d*%d", j.M, j.Calls))
	}
	slices.Sort(parts)
	for _, s := range w.Skipped {
		parts = append(parts, fmt.Sprintf("!%d", s.Line))
	}
	return strings.Join(parts, " ")
}

type textCase struct{ name, text, want string }

func checkTexts(t *testing.T, cases []textCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			if w := readText(t, tc.text); digest(w) != tc.want {
				t.Errorf("got %q, want %q; skipped %v", digest(w), tc.want, w.Skipped)
			}
		})
	}
}
