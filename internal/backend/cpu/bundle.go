package cpu

import (
	"context"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/library"
	"gemmtune/internal/base/cc"
)

// SourceDigest implements backend.SourceDigester.
func (Driver) SourceDigest() string { return cc.Unit{Tree: kernel.Templates}.Key() }

// Relink implements backend.Relinker.
func (Driver) Relink(ctx context.Context, compiler cc.Compiler, libraries []backend.BuiltLibrary) ([]string, []backend.Contents, error) {
	return library.Relink(ctx, compiler, libraries)
}

// Fits implements backend.Fitter, by the rule of gt_choose_targets.
func (b *Backend) Fits(tuned []backend.Machine) []bool {
	fits, onThisModel := make([]bool, len(tuned)), make([]bool, len(tuned))
	for i, m := range tuned {
		_, err := kernel.FindISA(m.Fact("instruction set"))
		fits[i] = err == nil
		onThisModel[i] = fits[i] && m.Fact("CPU model") == b.Machine().Fact("CPU model")
	}
	if slices.Contains(onThisModel, true) {
		return onThisModel
	}
	return fits
}
