package logic

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

const vega20 = "vega20_Cijk_Ailk_Bjlk_SB.yaml"

func tensilePath(t testing.TB) string {
	t.Helper()
	path := os.Getenv("TENSILE_PATH")
	if path == "" {
		t.Skip("TENSILE_PATH names no checkout of Tensile")
	}
	return path
}

// folderWith is a folder with a copy of one file.
func folderWith(t testing.TB, path string) string {
	t.Helper()
	return writeTree(t, map[string]string{filepath.Base(path): string(must(os.ReadFile(reference(t, path)))(t))})
}

func TestTensileReadsWhatWeWrite(t *testing.T) {
	tensilePath(t)
	const arcturus = "arcturus_Cijk_Alik_Bljk_SB.yaml"
	merge := func(base, tuned string, opts MergeOptions) string {
		return must(Merge(t.Context(), reference(t, base), reference(t, tuned), t.TempDir(), opts))(t).Changed[0]
	}
	peak := func(*File) (float64, error) { return 46100, nil }
	cut := filepath.Join(t.TempDir(), vega20)
	paths := []string{
		merge("data/logic/archive/"+vega20, "data/logic/tuned/"+vega20, MergeOptions{}),
		merge("data/logic/asm_full", "data/logic/tuned/"+arcturus, MergeOptions{Peak: peak}),
		merge("golden/merge/forced/base", "golden/merge/forced/incremental", MergeOptions{}),
	}
	// The first solutions hold the anchors that later ones use.
	must(filterFile(paths[0], cut, func(row Row) bool { return row.Solution > 10 && row.Solution < 60 }))(t)
	paths = append(paths, must(Massage(t.Context(), cut, t.TempDir(), nil))(t).Changed[0])

	out, err := exec.CommandContext(t.Context(), reference(t, "tools/tensile-check"), append([]string{"logic"}, paths...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, path := range paths {
		f := must(Read(path))(t)
		if want := fmt.Sprintf("%s: %s solutions=%d sizes=%d", path, f.Type.Name, len(f.Solutions), len(f.Rows)); !bytes.Contains(out, []byte(want)) {
			t.Errorf("Tensile did not say %q:\n%s", want, out)
		}
	}
}

// BenchmarkMergeBesideTensile runs the built command and merge.py in turn, as whole processes.
func BenchmarkMergeBesideTensile(b *testing.B) {
	tensile := tensilePath(b)
	base, tuned := folderWith(b, "data/logic/archive/"+vega20), folderWith(b, "data/logic/tuned/"+vega20)
	binary, ours, theirs := filepath.Join(b.TempDir(), "gemmtune"), b.TempDir(), b.TempDir()
	if out, err := exec.Command("go", "build", "-o", binary, "gemmtune/cmd/gemmtune").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	b.Setenv("PYTHONPATH", tensile)
	b.Setenv("PYTHONPYCACHEPREFIX", b.TempDir())
	var gemmtune, peer usage
	for b.Loop() {
		gemmtune.run(b, binary, "logic", "merge", base, tuned, ours)
		peer.run(b, "/usr/bin/python3", filepath.Join(tensile, "Tensile/Utilities/merge.py"), base, tuned, theirs)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(gemmtune.seconds), "gemmtune-s")
	b.ReportMetric(median(peer.seconds), "merge.py-s")
	b.ReportMetric(median(peer.seconds)/median(gemmtune.seconds), "times-as-fast")
	b.ReportMetric(slices.Max(gemmtune.mebibytes), "gemmtune-MiB")
	b.ReportMetric(slices.Max(peer.mebibytes), "merge.py-MiB")
	if got, want := readPlain(b, filepath.Join(ours, vega20)), readPlain(b, filepath.Join(theirs, vega20)); fmt.Sprint(got.rows()) != fmt.Sprint(want.rows()) {
		b.Error("the two programs wrote different rows")
	}
}

type usage struct{ seconds, mebibytes []float64 }

func (u *usage) run(b *testing.B, command ...string) {
	b.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	u.seconds = append(u.seconds, time.Since(start).Seconds())
	u.mebibytes = append(u.mebibytes, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
