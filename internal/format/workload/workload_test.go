package workload

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

var mixed = lines(logged(64), logged(64)+"0", "./rocblas-bench -f gemm -r d -m 8 -n 8 -k 8", "loss 0.5",
	"./rocblas-bench -f gemm_strided_batched -m 16 -n 8 -k 8 --batch 4 -i 3")

func TestOptions(t *testing.T) {
	for _, tc := range []struct {
		opt            gemm.Filter
		want, filtered string
	}{
		{gemm.Filter{Definition: "both"}, "16*3 64*1 64*1 8*1", "[]"},
		{gemm.Filter{DataType: gemm.F64}, "8*1", "[--data-type f64_r left out 3 problems with 5 calls]"},
		{gemm.Filter{Definition: "batch"}, "16*3", "[--problem-definition batch left out 3 problems with 3 calls]"},
		{gemm.Filter{Definition: "gemm"}, "64*1 64*1 8*1", "[--problem-definition gemm left out 1 problem with 3 calls]"},
		{gemm.Filter{DisableStrides: true, CountOneAsTen: true}, "16*3 64*2 8*10", "[]"},
	} {
		w, err := Read(t.Context(), logFile(t, mixed), tc.opt)
		if err != nil || digest(w) != tc.want || fmt.Sprint(w.Filtered) != tc.filtered {
			t.Errorf("%+v: got %q, %v, %v; want %q, %s", tc.opt, digest(w), w.Filtered, err, tc.want, tc.filtered)
		}
	}
}

func TestRefusals(t *testing.T) {
	var many strings.Builder
	for m := range MaxProblems + 1 {
		fmt.Fprintf(&many, "rocblas-bench -f gemm -m %d -n 1 -k 1\n", m+1)
	}
	corrupt := []byte(gzipped(mixed))
	corrupt[len(corrupt)-6]++
	for _, tc := range []struct {
		text string
		opt  gemm.Filter
		want string
	}{
		{"", gemm.Filter{}, "ROCBLAS_LAYER=2"},
		{lines("", "./rocblas-bench -f trsm"), gemm.Filter{}, "app.log:2: trsm is not a GEMM"},
		{mixed, gemm.Filter{DataType: gemm.F16}, "--data-type f16_r left out 4 problems"},
		{mixed, gemm.Filter{Definition: "all"}, "use gemm, batch or both"},
		{"PK\x03\x04", gemm.Filter{}, "zip file"},
		{string(corrupt), gemm.Filter{}, "checksum"},
		{lines(logged(8), logged(1<<31)), gemm.Filter{}, "app.log:2: a size"},
		{lines("rocblas-bench -f gemm -m 99999999999999999999 -n 1 -k 1"), gemm.Filter{}, "limit of 2147483647"},
		{lines("rocblas-bench -f gemm_strided_batched -m 1 -n 1 -k 1 --batch 2 --bsa 9000000000000000000"), gemm.Filter{}, "batch stride"},
		{many.String(), gemm.Filter{}, "app.log:100001: more than the limit"},
	} {
		_, err := Read(t.Context(), logFile(t, tc.text), tc.opt)
		if fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want an input error with %q", err, tc.want)
		}
	}
}

func TestSkippedLinesAreBoundedAndCounted(t *testing.T) {
	const n = 20_000
	for format, most := range map[string]int{
		"[%d] ./rocblas-bench -f trsm -m 1\n": maxListedRepeats,
		"./rocblas-bench -f trsm -m %d\n":     maxListedLines,
		"./rocblas-bench -f routine%d -m 1\n": maxListed + 1,
	} {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		if w := readText(t, text.String()); len(w.Skipped) != most || w.SkippedLines() != n {
			t.Errorf("%q: %d entries for %d lines, want %d for %d", format, len(w.Skipped), w.SkippedLines(), most, n)
		}
	}
}

func TestMemoIsBounded(t *testing.T) {
	m, same := newMemo(), &entry{}
	m.put(logged(1), same)
	if m.get(strings.Replace(logged(1), "alpha 1", "alpha -0.25", 1)) != same {
		t.Error("another alpha missed the memo")
	}
	for i := range 50_000 {
		m.put(logged(i), &entry{})
	}
	if most := memoBytes / entryBytes; len(m.entries) > most {
		t.Errorf("%d entries, want at most %d", len(m.entries), most)
	}
}

func TestJSON(t *testing.T) {
	for _, text := range []string{"", mixed + "./rocblas-bench -f trsm\n"} {
		w := readText(t, text)
		data, err := json.Marshal(w)
		if err != nil || strings.Contains(string(data), "null") {
			t.Fatalf("%s, %v", data, err)
		}
		var back Workload
		if err := json.Unmarshal(data, &back); err != nil || !reflect.DeepEqual(back, w) {
			t.Errorf("got %+v, %v; want %+v", back, err, w)
		}
	}
}

func TestWriteTable(t *testing.T) {
	t.Chdir(folder(t, map[string]string{"a.log": lines("   5000 "+logged(64), logged(8)+"0", "ready") +
		strings.Repeat("./rocblas-bench -f trsm\n", 20)}))
	w, err := Read(t.Context(), "a.log", gemm.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	want := lines(
		"      kind   m   n   k  batch  beta  calls  GFLOP/call   share  layout",
		"  sgemm_nn  64  32  16      1     0   5000      0.0001  100.0%  packed",
		"  sgemm_nn   8  32  16      1     0      1      0.0000    0.0%  ld 8 16 80 80",
		"", "2 problems, 5,001 calls, 327.6 MFLOP; 1 line of other text",
		"", "skipped 20 lines:", "      20  trsm is not a GEMM (a.log:4, a.log:5, a.log:6, ...)")
	if err := w.WriteTable(&got); err != nil || got.String() != want {
		t.Errorf("got\n%s%v\nwant\n%s", &got, err, want)
	}
}

func TestExamples(t *testing.T) {
	for _, name := range []string{"bert-base.log", "resnet50.log", "llama-decode.log", "demo.log"} {
		w, err := Read(t.Context(), filepath.Join("../../../examples", name), gemm.Filter{})
		if err != nil || len(w.Skipped) > 0 {
			t.Errorf("%s: %v, skipped %v", name, err, w.Skipped)
		}
		for _, j := range w.Problems {
			if name == "demo.log" && (j.Flops() > 1e9 || j.AType != gemm.F32 && j.AType != gemm.F64) {
				t.Errorf("%v does not suit a quick demo", j)
			}
		}
	}
}
