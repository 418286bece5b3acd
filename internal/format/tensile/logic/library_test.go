package logic

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tunedAs is a file with one solution and one size.
func tunedAs(s sample, name string, m, speed int) string {
	s.solutions, s.rows = []string{"Name: " + name}, []string{fmt.Sprintf("[%d, 8, 1, 8, 8, 8, 8, 8], [0, %d]", m, speed)}
	return s.String()
}

// holdings gives each file of a tree with the names of its solutions.
func holdings(t *testing.T, root string) []string {
	t.Helper()
	var all []string
	for _, e := range must(listFolder(root))(t).entries {
		if isYAML(e.name) {
			e.name += " " + names(must(Read(e.path))(t))
		}
		all = append(all, e.name)
	}
	return all
}

func TestFilesMeetByWhatTheyHold(t *testing.T) {
	generic, cu104 := sample{architecture: "gfx90a"}, sample{architecture: "{Architecture: gfx90a, CUCount: 104}"}
	equality, double := cu104, cu104
	equality.tail, double.problemType = "- null\n- null\n- null\n- null\n- Equality\n", "{DataType: 1, Batched: true}"
	root := writeTree(t, map[string]string{
		"base/any/f.yaml": tunedAs(generic, "a", 1, 500), "base/cu/f.yaml": tunedAs(cu104, "b", 1, 500),
		"base/cu/equality/f.yaml": tunedAs(equality, "c", 1, 500), "base/README": "words",
		"new/deep/g.YML": tunedAs(cu104, "x", 2, 500), "new/f.yaml": tunedAs(double, "y", 2, 500),
	})
	in := func(name string) string { return filepath.Join(root, name) }
	report := must(Merge(t.Context(), in("base"), in("new"), in("out/logic"), MergeOptions{}))(t)
	wantList(t, "library", holdings(t, in("out/logic")),
		[]string{"README", "any/f.yaml a", "cu/equality/f.yaml c", "cu/f.yaml bx", "cu/vega20_Cijk_Ailk_Bjlk_DB.yaml y"})
	wantList(t, "changed", report.Changed, []string{in("out/logic/cu/f.yaml"), in("out/logic/cu/vega20_Cijk_Ailk_Bjlk_DB.yaml")})
	if got := string(must(os.ReadFile(in("out/logic/any/f.yaml")))(t)); got != tunedAs(generic, "a", 1, 500) || len(report.Paths) != 5 {
		t.Errorf("paths are %v, and an untouched file became\n%s", report.Paths, got)
	}
}

func TestRefusedMergeWritesNothing(t *testing.T) {
	good := tunedAs(sample{}, "a", 1, 500)
	for _, tc := range []struct{ name, file, text, out, want string }{
		{"another architecture", "new/z.yaml", tunedAs(sample{architecture: "gfx908"}, "x", 1, 500), "out", "same architecture"},
		{"a damaged file after a good one", "new/z.yaml", sample{problemType: "{DataType: 1}", rows: []string{"1"}}.String(), "out", "z.yaml:8:"},
		{"a config among the logic", "new/z.yaml", "GlobalParameters: {}\n", "out", "not Tensile library logic"},
		{"a base that was emptied", "base/a/f.yaml", "", "out", "not Tensile library logic"},
		{"two bases that fit", "base/b/f.yaml", good, "out", "fits both"},
		{"output inside the base", "note", "", "base/out", "is in the input"},
		{"output inside the base by a link", "note", "", "link/out", "is in the input"},
		{"output over the new logic", "note", "", "new", "is in the input"},
		{"output that reaches into an input", "base/new/f.txt", "", ".", "into an input"},
		{"output that is a file", "out", "", "out", "not a folder"},
		{"a folder in a file's place", "out/a/f.yaml/x", "", "out", "is a folder"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Chdir(writeTree(t, map[string]string{"base/a/f.yaml": good, "new/f.yaml": tunedAs(sample{}, "x", 2, 500), tc.file: tc.text}))
			if err := os.Symlink("base", "link"); err != nil {
				t.Fatal(err)
			}
			listing := func() []string { return append(must(filepath.Glob("*"))(t), must(filepath.Glob("*/*"))(t)...) }
			before := listing()
			_, err := Merge(t.Context(), "base", "new", tc.out, MergeOptions{})
			wantInputError(t, err, tc.want)
			wantList(t, "files", listing(), before)
		})
	}
}

func TestMergeInPlaceAndIntoAnOldResult(t *testing.T) {
	t.Chdir(writeTree(t, map[string]string{"base/f.yaml": tunedAs(sample{}, "a", 1, 500), "new/f.yaml": tunedAs(sample{}, "x", 2, 500),
		"out/stale.yaml": tunedAs(sample{}, "s", 3, 500)}))
	if report := must(Merge(t.Context(), "base", "new", "out", MergeOptions{}))(t); !strings.Contains(fmt.Sprint(report.Warnings), "stale.yaml") {
		t.Errorf("warnings are %v", report.Warnings)
	}
	wantList(t, "out", holdings(t, "out"), []string{"f.yaml ax", "stale.yaml s"})
	for _, changed := range []int{1, 0} {
		if report := must(Merge(t.Context(), "base", "new", "base/", MergeOptions{}))(t); len(report.Changed) != changed {
			t.Errorf("changed %v, want %d", report.Changed, changed)
		}
		wantList(t, "base", holdings(t, "base"), []string{"f.yaml ax"})
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Merge(stopped, "base", "new", "other", MergeOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted merge gave %v", err)
	}
}

func TestCombineThenFilter(t *testing.T) {
	t.Chdir(writeTree(t, map[string]string{"1/f.yaml": tunedAs(sample{}, "a", 1, 5), "2/f.yaml": tunedAs(sample{}, "b", 2, 900),
		"3/f.yaml": tunedAs(sample{}, "c", 1, 700), "4/f.yaml": tunedAs(sample{}, "d", 2, 800)}))
	report := must(Combine(t.Context(), []string{"1", "2/f.yaml", "3", "4"}, "all"))(t)
	wantList(t, "paths", report.Paths, []string{"all/f.yaml"})
	wantList(t, "rows", table(must(Read("all/f.yaml"))(t)), []string{"[1, 8, 1, 8, 8, 8, 8, 8] c 700", "[2, 8, 1, 8, 8, 8, 8, 8] b 900"})
	removed := must(filterFile("all/f.yaml", "all/f.yaml", func(row Row) bool { return row.Size[0] == 1 }))(t)
	if len(removed.Rows) != 1 || removed.Solutions != 1 || removed.Left != 1 {
		t.Errorf("removed %+v", removed)
	}
	wantList(t, "filtered", holdings(t, "all"), []string{"f.yaml c"})
}

func TestMassageOnlyChosenFiles(t *testing.T) {
	t.Chdir(writeTree(t, map[string]string{"in/vega.yaml": tunedAs(sample{}, "a", 1, 5), "in/sub/mi.yaml": tunedAs(sample{architecture: "gfx908"}, "b", 1, 5)}))
	must(Massage(t.Context(), "in", "out", func(_ string, h Header) bool { return h.NeedsMassage() }))(t)
	wantList(t, "out", holdings(t, "out"), []string{"sub/mi.yaml b", "vega.yaml aa"})
}
