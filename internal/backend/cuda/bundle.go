package cuda

import (
	"context"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cuda/library"
	"gemmtune/internal/base/cc"
)

// SourceDigest implements backend.SourceDigester.
func (Driver) SourceDigest() string { return library.SourceDigest() }

// Relink implements backend.Relinker.
func (Driver) Relink(ctx context.Context, compiler cc.Compiler, libraries []backend.BuiltLibrary) ([]string, []backend.Contents, error) {
	return library.Relink(ctx, compiler, libraries)
}

// Fits implements backend.Fitter.
func (b *Backend) Fits(tuned []backend.Machine) (fits []bool) {
	here := b.Machine()
	for _, m := range tuned {
		fits = append(fits, m.Device == here.Device && m.Reference == here.Reference)
	}
	return fits
}
