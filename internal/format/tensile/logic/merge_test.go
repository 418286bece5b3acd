package logic

import (
	"strings"
	"testing"
)

func TestMergeRows(t *testing.T) {
	ab, xy := []string{"Name: a", "Name: b"}, []string{"Name: x", "Name: y"}
	twins := func(name string) []string {
		return []string{"Name: " + name + ", LdcEqualsLdd: true", "Name: " + name + ", LdcEqualsLdd: false"}
	}
	for _, tc := range []struct {
		name        string
		base, tuned sample
		opts        MergeOptions
		rows        []string
		solutions   string
	}{
		{name: "the new row wins by default, and its loser's kernel goes",
			base:  sample{solutions: ab, rows: []string{"[8,8,1,8], [0, 900]", "[9,9,1,9], [1, 900]"}},
			tuned: sample{solutions: xy, rows: []string{"[8,8,1,8,8,8,8,8], [1, 200]"}},
			rows:  []string{"[8, 8, 1, 8] y 200", "[9, 9, 1, 9] b 900"}, solutions: "by"},
		{name: "on arcturus only a faster row wins",
			base:  sample{architecture: "gfx908", solutions: ab, rows: []string{"[8,8,1,8], [0, 900]", "[9,9,1,9], [1, 900]"}},
			tuned: sample{architecture: "gfx908", solutions: xy, rows: []string{"[8,8,1,8], [0, 900]", "[9,9,1,9], [1, 901]"}},
			rows:  []string{"[8, 8, 1, 8] a 900", "[9, 9, 1, 9] y 901"}, solutions: "ay"},
		{name: "of new rows for one size the fastest stays",
			tuned: sample{solutions: xy, rows: []string{"[8,8,1,8,8,8,8,8], [0, 10]", "[8,8,1,8,9,9,9,9], [1, 99]", "[8,8,1,8], [0, 50]"}},
			rows:  []string{"[8, 8, 1, 8] y 99"}, solutions: "y"},
		{name: "base rows are trimmed but not folded",
			base: sample{solutions: ab, rows: []string{"[8,8,1,8,8,8,8,8], [0, 10]", "[8,8,1,8,9,9,9,9], [1, 99]"}},
			rows: []string{"[8, 8, 1, 8] a 10", "[8, 8, 1, 8] b 99"}, solutions: "ab"},
		{name: "base rows can keep their leading dimensions", opts: MergeOptions{KeepBaseSizes: true},
			base:  sample{solutions: ab, rows: []string{"[8,8,1,8,8,8,8,8], [0, 10]", "[9,9,1,9,9,9,9,9], [1, 99]"}},
			tuned: sample{solutions: xy, rows: []string{"[9,9,1,9,16,16,16,16], [0, 20]"}},
			rows:  []string{"[8, 8, 1, 8, 8, 8, 8, 8] a 10", "[9, 9, 1, 9] x 20"}, solutions: "ax"},
		{name: "a new row must beat every base row of its size", opts: MergeOptions{Policy: FasterWins},
			base:  sample{solutions: ab, rows: []string{"[8,8,1,8], [0, 900]", "[8,8,1,8], [1, 200]"}},
			tuned: sample{solutions: xy, rows: []string{"[8,8,1,8], [0, 500]"}},
			rows:  []string{"[8, 8, 1, 8] a 900", "[8, 8, 1, 8] b 200"}, solutions: "ab"},
		{name: "massaged twins replace both old twins",
			base:  sample{solutions: twins("a"), rows: []string{"[8,8,1,8], [0, 900]", "[8,8,1,8], [1, 900]"}},
			tuned: sample{solutions: twins("x"), rows: []string{"[8,8,1,8], [0, 500]", "[8,8,1,8], [1, 500]"}},
			rows:  []string{"[8, 8, 1, 8] x 500", "[8, 8, 1, 8] x 500"}, solutions: "xx"},
		{name: "a kernel from a later Tensile is the same kernel",
			base: sample{solutions: []string{"Name: a, PrefetchLocalRead: true, DirectToVgprA: false, SourceSwap: true, LSCA: 8"}, rows: []string{"[8,8,1,8], [0, 1]"}},
			tuned: sample{problemType: "{DataType: s, DestDataType: 0, Batched: 1, TransposeB: false, StridedBatched: true, TLUA: true}",
				solutions: []string{"SourceSwap: 1, Name: a, StreamK: 0, LSCA: 16, _DepthULds: 8, SolutionNameMin: other"}, rows: []string{"[9,9,1,9], [0, 2]"}},
			rows: []string{"[8, 8, 1, 8] a 1", "[9, 9, 1, 9] a 2"}, solutions: "a"},
		{name: "a key that we don't know tells kernels apart",
			base:  sample{solutions: []string{"Name: a"}, rows: []string{"[8,8,1,8], [0, 1]"}},
			tuned: sample{solutions: []string{"Name: a, Future: 0"}, rows: []string{"[9,9,1,9], [0, 2]"}},
			rows:  []string{"[8, 8, 1, 8] a 1", "[9, 9, 1, 9] a 2"}, solutions: "aa"},
		{name: "tags keep a special kernel only where it beats the general one", opts: MergeOptions{SolutionTags: true},
			base:  sample{solutions: []string{"Name: a, AssertBetaValue: false"}, rows: []string{"[8,8,1,8], [0, 500]", "[9,9,1,9], [0, 500]"}},
			tuned: sample{solutions: []string{"Name: x, AssertBetaValue: 1"}, rows: []string{"[8,8,1,8], [0, 600]", "[9,9,1,9], [0, 400]"}},
			rows:  []string{"[8, 8, 1, 8] a 500", "[9, 9, 1, 9] a 500", "[8, 8, 1, 8] x 600"}, solutions: "ax"},
		{name: "range logic keeps every solution and number",
			base:  sample{solutions: ab, tail: "- [[-1, 1]]\n"},
			tuned: sample{solutions: xy, rows: []string{"[8,8,1,8], [1, 5]"}},
			rows:  []string{"[8, 8, 1, 8] y 5"}, solutions: "aby"},
		{name: "the rest of a problem is part of the key, and no parameter is taken for Tensile's",
			base: sample{architecture: "x86-64-avx2", solutions: []string{"Name: a, NumThreads: 1"},
				rows: []string{`[512,512,1,512,8,8,8,8], [0, 50], {Beta: "0", Strides: [0, 0]}`, `[512,512,1,512,8,8,8,8], [0, 40], {Beta: "1"}`}},
			tuned: sample{architecture: "x86-64-avx2", solutions: []string{"Name: a, NumThreads: 8"},
				rows: []string{`[512,512,1,512,8,8,8,8], [0, 400], {Strides: [0, 0], Beta: "0"}`}},
			rows: []string{`[512, 512, 1, 512, 8, 8, 8, 8]{"Beta":0,"Strides":[0,0]} a 400`, `[512, 512, 1, 512, 8, 8, 8, 8]{"Beta":1} a 40`}, solutions: "aa"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := parse(t, tc.base.String())
			must(f.Merge(parse(t, tc.tuned.String()), tc.opts))(t)
			f = reread(t, f)
			wantList(t, "rows", table(f), tc.rows)
			if names(f) != tc.solutions {
				t.Errorf("solutions are %s, want %s", names(f), tc.solutions)
			}
		})
	}
}

func TestTileSelectionFollowsItsSolutions(t *testing.T) {
	f := parse(t, sample{solutions: []string{"Name: a", "Name: b", "Name: c"}, rows: []string{"[8,8,1,8], [1, 5]"},
		tail: "- null\n- {TileSelectionIndices: [2, 1]}\n- DeviceEfficiency\n- null\n- null\n- null\n- from the future\n"}.String())
	must(f.Merge(parse(t, sample{}.String()), MergeOptions{}))(t)
	got := string(must(f.Bytes())(t))
	if names(f) != "bc" || !strings.Contains(got, "{TileSelectionIndices: [1, 0]}") || !strings.HasSuffix(got, "- from the future\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestUnits(t *testing.T) {
	file := func(rows ...string) *File {
		return parse(t, sample{solutions: []string{"Name: a"}, rows: rows}.String())
	}
	const percent, fast = "[4096,4096,1,4096], [0, 80.5]", "[4096,4096,1,4096], [0, 9000]"
	for row, want := range map[string]Unit{percent: Efficiency, fast: GFlops, "[8,8,1,8], [0, 3.5]": UnknownUnit,
		"[4096,4096,1,4096], [0, 0.0]": UnknownUnit, "[4096,4096,1,4096], [0, 103]": Efficiency} {
		if got := file(row).Unit(); got != want {
			t.Errorf("%s: unit is %s, want %s", row, got, want)
		}
	}
	for _, pair := range [][2]string{{percent, fast}, {fast, percent}, {"[64,64,1,64], [0, 3]", "[64,64,1,64], [0, 400]"}} {
		for _, policy := range []Policy{DefaultPolicy, NewWins, FasterWins} {
			_, err := file(pair[0]).Merge(file(pair[1]), MergeOptions{Policy: policy})
			wantInputError(t, err, "cannot be compared")
		}
	}

	peak := func(gflops float64) MergeOptions {
		return MergeOptions{Peak: func(*File) (float64, error) { return gflops, nil }}
	}
	f := file(percent)
	must(f.Merge(file("[8,8,1,8], [0, 0.1]", "[9,9,1,9], [0, 30]"), peak(9000)))(t)
	wantList(t, "tiny sizes are converted too", table(f), []string{"[4096, 4096, 1, 4096] a 80.5", "[8, 8, 1, 8] a 0.001", "[9, 9, 1, 9] a 0.333"})
	f = file(fast)
	must(f.Merge(file("[9,9,1,9], [0, 1e-05]"), peak(9000)))(t)
	if got := string(must(f.Bytes())(t)); !strings.Contains(got, "[0, 0.00001]") {
		t.Errorf("a base in GFLOP/s needs no conversion, and Tensile no exponent:\n%s", got)
	}
	_, err := file(percent).Merge(file(fast), peak(9))
	wantInputError(t, err, "peak is too low")
}
