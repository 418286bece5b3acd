package tried

import (
	"path/filepath"
	"testing"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/report"
	"gemmtune/internal/testenv"
)

func TestWhatOutlastsAChangeOfTheLibrary(t *testing.T) {
	native := []string{"libgemmtune.so", "TensileLibrary.dat", "manifest.json"}
	overrides := []string{"rocblas_overrides.csv", "manifest.json"}
	for _, tc := range []struct {
		files        []string
		changed      string
		figures, off bool
	}{
		{native, "manifest.json", true, true},
		{native, "libgemmtune.so", false, true},
		{native, "TensileLibrary.dat", false, false},
		{overrides, "manifest.json", true, true},
		{overrides, "rocblas_overrides.csv", false, false},
	} {
		work := layout.Work(t.TempDir())
		for _, name := range tc.files {
			testenv.Must(t, fileio.Write(filepath.Join(work.Library(), name), []byte(name)))
		}
		testenv.Must(t, Write(work, BuildOf(work), report.Program{Verdict: report.Faster, EntriesOff: []string{"nn_8x8x8"}}))
		testenv.Must(t, fileio.Write(filepath.Join(work.Library(), tc.changed), []byte("other")))
		if off, _ := TurnedOff(work); (Read(work) != nil) != tc.figures || (len(off) == 1) != tc.off {
			t.Errorf("after a change of %s among %v: the result is %v, and %v are off", tc.changed, tc.files, Read(work), off)
		}
	}
}
