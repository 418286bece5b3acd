package logic

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/base/fault"
)

const sgemmNN = "{OperationType: GEMM, DataType: 0, Batched: true, TransposeB: false}"

// sample is a small list-form file.
type sample struct {
	architecture, problemType string
	// solutions are the keys of each, in flow style. Name is what tests know them by.
	solutions []string
	// rows are the inside of each, such as "[8, 8, 1, 8], [0, 200.0]".
	rows []string
	// tail is the text from range logic on.
	tail string
}

func (s sample) String() string {
	list := func(format string, members []string) string {
		var lines []string
		for i, member := range members {
			lines = append(lines, fmt.Sprintf(format, member, i))
		}
		return "- " + cmp.Or(strings.Join(lines, "\n  "), "[]") + "\n"
	}
	return "- {MinimumRequiredVersion: 4.33.0}\n- vega20\n- " + cmp.Or(s.architecture, "gfx906") + "\n- [Device 66a0]\n- " +
		cmp.Or(s.problemType, sgemmNN) + "\n" + list("- {%s, SolutionIndex: %d}", s.solutions) + "- [2, 3, 0, 1]\n" +
		list("- [%[1]s]", s.rows) + cmp.Or(s.tail, "- null\n")
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) func(failer) T {
	return func(t failer) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return value
	}
}

func parse(t failer, text string) *File {
	t.Helper()
	f, err := Parse("logic.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return f
}

// reread is the file as it would be after saving.
func reread(t failer, f *File) *File {
	t.Helper()
	return parse(t, string(must(f.Bytes())(t)))
}

// table gives each row as "size solution speed".
func table(f *File) []string {
	var rows []string
	for _, row := range f.Rows {
		rows = append(rows, fmt.Sprintf("%s %s %g", row.key(), f.Solutions[row.Solution].Get("Name"), row.Speed))
	}
	return rows
}

func names(f *File) (all string) {
	for _, s := range f.Solutions {
		all += s.Get("Name")
	}
	return all
}

func wantList(t failer, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n  %s\nwant:\n  %s", what, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func wantInputError(t failer, err error, part string) {
	t.Helper()
	if fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want bad input with %q", err, part)
	}
}

// writeTree makes files in a new folder.
func writeTree(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// reference is a path in the reference data beside the checkout.
func reference(t testing.TB, path string) string {
	t.Helper()
	path = filepath.Join("../../../../../shared", path)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no reference data: %v", err)
	}
	return path
}

// filterFile writes the logic file in to out with only the rows that keep accepts.
func filterFile(in, out string, keep func(Row) bool) (Removed, error) {
	f, err := Read(in)
	if err != nil {
		return Removed{}, err
	}
	removed, err := f.Filter(keep)
	if err != nil {
		return removed, err
	}
	return removed, f.Write(out)
}
