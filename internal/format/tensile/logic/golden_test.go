package logic

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gopkg.in/yaml.v3"
)

// plain is a list-form file as a YAML reader sees it, with none of this package in between.
type plain []any

func readPlain(t testing.TB, path string) plain {
	t.Helper()
	var p plain
	if err := yaml.Unmarshal(must(os.ReadFile(path))(t), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p plain) rows() []any { return p[7].([]any) }

func wantPlain(t testing.TB, got, want plain) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d elements, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("element %d is\n%.600s\nwant\n%.600s", i, fmt.Sprint(got[i]), fmt.Sprint(want[i]))
		}
	}
}

func TestMergeAgreesWithTensile(t *testing.T) {
	for _, tc := range []struct {
		name string
		opts MergeOptions
		// mend turns Tensile's result into the right one.
		mend  func(plain)
		files int
	}{
		{name: "forced", files: 1},
		{name: "winner", files: 1},
		{name: "notrim", opts: MergeOptions{Policy: FasterWins, NoTrim: true}, files: 1},
		{name: "trim", opts: MergeOptions{Policy: FasterWins}, files: 1, mend: func(p plain) {
			// Tensile loses the faster of two base rows that trim to one size.
			p[7] = slices.Insert(p.rows(), 6, any([]any{[]any{32, 32, 8, 128}, []any{2, 94.0}}))
		}},
		{name: "duplicates", opts: MergeOptions{Policy: NewWins}, files: 3, mend: func(p plain) {
			// Tensile adds both rows of a repeated size, and loses the two files that have no partner.
			p[7] = slices.Delete(p.rows(), len(p.rows())-2, len(p.rows())-1)
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			dir, out := reference(t, "golden/merge/"+tc.name), t.TempDir()
			report := must(Merge(t.Context(), dir+"/base", dir+"/incremental", out, tc.opts))(t)
			if len(report.Paths) != tc.files {
				t.Errorf("wrote %v, want %d files", report.Paths, tc.files)
			}
			expected := must(Find(dir + "/expected"))(t)[0]
			want := readPlain(t, expected)
			if tc.mend != nil {
				tc.mend(want)
			}
			wantPlain(t, readPlain(t, filepath.Join(out, filepath.Base(expected))), want)
		})
	}
}

func TestMassageAgreesWithTheScript(t *testing.T) {
	const half, single = "/vega20_Cijk_Ailk_Bljk_HB.yaml", "/vega10_Cijk_Ailk_Bjlk_SB.yaml"
	for in, expected := range map[string]string{
		"golden/massage/input" + half: "golden/massage/expected" + half, "data/logic/archive" + single: "data/logic/asm_full" + single,
	} {
		in, expected, out := reference(t, in), reference(t, expected), t.TempDir()
		once := must(Massage(t.Context(), in, out, nil))(t).Paths[0]
		// The script loses the elements after the ninth.
		wantPlain(t, readPlain(t, once), append(readPlain(t, expected), readPlain(t, in)[9:]...))
		for _, done := range []string{once, expected} {
			if twice := must(Massage(t.Context(), done, t.TempDir(), nil))(t); len(twice.Changed) > 0 {
				t.Errorf("%s changed in a second massage", done)
			}
		}
	}
}

func TestShippedLogicMergedWithItselfKeepsItsMeaning(t *testing.T) {
	for _, path := range must(Find(reference(t, "data/logic")))(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := must(os.ReadFile(path))(t)
			f, same := must(Parse(path, data))(t), must(Parse(path, data))(t)
			if h := must(ReadHeader(path))(t); h.Identity != f.Identity || h.FileName() != filepath.Base(path) {
				t.Errorf("the header says %s, %s", h.FileName(), h.Identity)
			}
			for _, policy := range []Policy{NewWins, FasterWins} {
				for _, tags := range []bool{false, true} {
					must(f.Merge(same, MergeOptions{Policy: policy, NoTrim: true, SolutionTags: tags}))(t)
					if !bytes.Equal(must(f.Bytes())(t), data) {
						t.Fatalf("%s, tags %v: the file changed", policy, tags)
					}
				}
			}
			must(f.Merge(same, MergeOptions{}))(t)
			if bytes.Equal(must(f.Bytes())(t), data) {
				return
			}
			want, out := readPlain(t, path), filepath.Join(t.TempDir(), "out.yaml")
			for _, row := range want.rows() {
				row.([]any)[0] = row.([]any)[0].([]any)[:4]
			}
			if err := f.Write(out); err != nil {
				t.Fatal(err)
			}
			wantPlain(t, readPlain(t, out), want)
		})
	}
}
