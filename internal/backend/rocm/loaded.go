package rocm

import (
	"context"
	"io/fs"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/gemm"
)

// OpenLibrary implements backend.VendorLoaded.
func (d Driver) OpenLibrary(dir string) (backend.VendorLibrary, error) {
	if files, _ := layout.Files(dir); !slices.ContainsFunc(files, catalog.IsMain) {
		return backend.VendorLibrary{}, fs.ErrNotExist
	}
	key := func(j gemm.Job) gemm.Problem { return tensile.SelectionKey(j.Problem) }
	return backend.VendorLibrary{Variables: d.LibraryVariables(dir), EntryKey: key}, nil
}

// CheckLibrary implements backend.VendorLoaded.
func (Driver) CheckLibrary(context.Context, string) []backend.LibraryWarning { return nil }
