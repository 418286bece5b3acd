package logic

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gemmtune/internal/testenv"
)

func TestAnInfiniteSpeedIsKeptAndHasNoUnit(t *testing.T) {
	one := []string{"{SolutionIndex: 0, DepthU: 4}"}
	dir := t.TempDir()
	read := func(name string, rows ...string) *File {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(sample{solutions: one, rows: rows}.String()), 0o666))
		f, err := Read(filepath.Join(dir, name))
		testenv.Must(t, err)
		return f
	}
	base := read("base.yaml", "[8, 8, 1, 8, 8, 8, 8, 8], [0, .inf]", "[512, 512, 1, 512], [0, 80.0]")
	if !math.IsInf(base.Rows[0].Speed, 1) || base.Unit() != Efficiency {
		t.Errorf("the speed is %v, in %s", base.Rows[0].Speed, base.Unit())
	}
	_, err := base.Merge(read("new.yaml", "[1024, 512, 1, 512], [0, 85.0]"), MergeOptions{})
	testenv.Must(t, err)
	testenv.Must(t, base.Write(base.Path))
	if text, _ := os.ReadFile(base.Path); !strings.Contains(string(text), "[0, .inf]") || len(base.Rows) != 3 {
		t.Errorf("the merge gave\n%s", text)
	}
}

// TestShippedLogic takes minutes on rocBLAS's Logic folder, so it runs only where SHIPPED_LOGIC names one.
func TestShippedLogic(t *testing.T) {
	dir := os.Getenv("SHIPPED_LOGIC")
	if dir == "" {
		t.Skip("SHIPPED_LOGIC names no folder")
	}
	paths, err := Find(dir)
	testenv.Must(t, err)
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, dir), func(t *testing.T) { removeAndMergeBack(t, path) })
	}
}

// removeAndMergeBack checks that a file is written as it was read, and that a size which is taken out comes back by a merge.
func removeAndMergeBack(t *testing.T, path string) {
	out := filepath.Join(t.TempDir(), "out.yaml")
	read := func(path string) *File {
		f, err := Read(path)
		testenv.Must(t, err)
		return f
	}
	shipped := read(path)
	testenv.Must(t, shipped.Write(out))
	before, _ := os.ReadFile(path)
	if after, _ := os.ReadFile(out); !bytes.Equal(before, after) {
		t.Error("it changes when it is written")
	}
	if header, err := ReadHeader(path); err != nil || header.Identity != shipped.Identity {
		t.Errorf("its header alone reads as %+v, %v", header, err)
	}
	if len(shipped.Rows) == 0 {
		return
	}
	size := shipped.Rows[0].Size.Trimmed()
	edited := read(path)
	_, err := edited.Remove([]Size{size})
	testenv.Must(t, err)
	merged, err := edited.Merge(shipped, MergeOptions{Policy: NewWins})
	testenv.Must(t, err)
	testenv.Must(t, edited.Write(out))
	if rows := read(out).Rows; merged.Count(Added) == 0 || len(rows) != len(edited.Rows) {
		t.Errorf("%d sizes came back, and %d of %d rows were written", merged.Count(Added), len(rows), len(edited.Rows))
	}
}
