package backend

import (
	"path/filepath"
	"strings"
	"testing"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
)

func TestReadManifest(t *testing.T) {
	type files = map[string]string
	for _, tc := range []struct {
		name       string
		files      files
		want, fail string
	}{
		{"the manifest wins over the files", files{"manifest.json": `{"format":1,"backend":"cpu"}`, "libgemmtune.so": ""}, "cpu", ""},
		{"an old CPU library", files{"libgemmtune.so": "", "gemmtune.h": "", "TensileLibrary.dat": ""}, "cpu", ""},
		{"an old CUDA library", files{"libgemmtune.so": "", "TensileLibrary.dat": ""}, "cuda", ""},
		{"an old Tensile library", files{"TensileLibrary.dat": ""}, "rocm", ""},
		{"an old CPU library that lost its code", files{"gemmtune.h": "", "TensileLibrary.dat": ""}, "", ""},
		{"no library", nil, "", ""},
		{"a damaged manifest", files{"manifest.json": "{"}, "", "writes it anew"},
		{"a later format", files{"manifest.json": `{"format":2}`}, "", "upgrade gemmtune"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			work := layout.Work(t.TempDir())
			for name, text := range tc.files {
				if err := fileio.Write(filepath.Join(work.Library(), name), []byte(text)); err != nil {
					t.Fatal(err)
				}
			}
			m, err := ReadManifest(work)
			if m.Backend != tc.want || (err != nil) != (tc.fail != "") || err != nil && !strings.Contains(err.Error(), tc.fail) {
				t.Errorf("got %+v, %v; want %q, %q", m, err, tc.want, tc.fail)
			}
		})
	}
}
