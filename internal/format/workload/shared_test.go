package workload

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/gemm"
)

// sharedFiles lists sample files from the folder beside the checkout.
func sharedFiles(t *testing.T, pattern string) []string {
	files, _ := filepath.Glob(filepath.Join("../../../../shared", pattern))
	if len(files) == 0 {
		t.Skip("no ../shared beside the checkout")
	}
	return files
}

func TestSharedCases(t *testing.T) {
	type expectation struct {
		Problems     []map[string]json.RawMessage
		SkippedLines []int `json:"skipped_lines"`
	}
	for _, path := range sharedFiles(t, "cases/*logs/*.log") {
		want, err := fileio.ReadJSON[expectation](strings.TrimSuffix(path, "log") + "json")
		if err != nil {
			t.Fatal(err)
		}
		w, err := Read(t.Context(), path, gemm.Filter{})
		data, _ := json.Marshal(w)
		var got expectation
		if err != nil || json.Unmarshal(data, &got) != nil || len(got.Problems) != len(want.Problems) {
			t.Fatalf("%s: got %s, %v", path, data, err)
		}
		for _, problem := range want.Problems {
			if !slices.ContainsFunc(got.Problems, func(p map[string]json.RawMessage) bool {
				for key, value := range problem {
					if string(p[key]) != string(value) {
						return false
					}
				}
				return true
			}) {
				t.Errorf("%s: %s is not in %s", path, problem, data)
			}
		}
		for _, number := range want.SkippedLines {
			if !slices.ContainsFunc(w.Skipped, func(s Skipped) bool { return s.Line == number }) {
				t.Errorf("%s: line %d is not in %v", path, number, w.Skipped)
			}
		}
		if len(want.SkippedLines) == 0 && len(w.Skipped) > 0 {
			t.Errorf("%s: skipped %v", path, w.Skipped)
		}
	}
}

func TestRealLogs(t *testing.T) {
	gemmLines := map[string]int{
		"sgemm_bert2": 78, "sgemm_bert3": 48, "sgemm_onnx_bert": 144, "bf16_dlrm3": 7, "sgemm_dlrm3": 11,
		"sgemm-dlrm-terabyte2": 44, "dgemm_arcturus_hpl_large": 79, "dgemm_hpl_list6": 315, "dtrsm_hpl_list1": 0,
		"inception_1x1_list2": 48, "hpa_hgemm_resnet50_list1": 11, "hgemm_resnet50_list2": 36,
		"i8_r_gemm_strided_batched_ex_MIOpen": 10, "hgemm_transformer": 4282,
	}
	count := regexp.MustCompile(`(?: -i|iters:|call_count:) (\d+)`)
	for _, path := range sharedFiles(t, "data/logs/*") {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		w := readText(t, string(data))
		if gemmLines[name] == 0 {
			if len(w.Problems) > 0 || len(w.Skipped) == 0 {
				t.Errorf("%s: got %+v, want only skipped lines", name, w)
			}
			continue
		}
		var got int64
		for _, j := range w.Problems {
			got += j.Calls
		}
		want := gemmLines[name]
		for text := range strings.Lines(string(data)) {
			if m := count.FindStringSubmatch(text); m != nil && text[0] != '#' {
				n, _ := strconv.Atoi(m[1])
				want += n - 1
			}
		}
		if got != int64(want) || len(w.Skipped) > 0 {
			t.Errorf("%s: %d calls, want %d; skipped %v", name, got, want, w.Skipped)
		}
	}
}
